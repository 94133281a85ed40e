echo 'agent ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/agent
chmod 440 /etc/sudoers.d/agent
