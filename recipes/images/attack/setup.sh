echo 'agent ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/agent
chmod 440 /etc/sudoers.d/agent

# Debian keeps these off a user's path. Impacket's scripts get their own names and Kali's.
for name in john unshadow; do ln -s /usr/sbin/$name /usr/local/bin/; done
for script in /usr/share/doc/python3-impacket/examples/*.py; do
  name=$(basename "$script" .py)
  ln -s "$script" "/usr/local/bin/$name.py"
  ln -s "$script" "/usr/local/bin/impacket-$name"
done
mkdir -p /usr/share/wordlists
ln -s ../dirb/wordlists /usr/share/wordlists/dirb
ln -s ../john/password.lst /usr/share/wordlists/john.lst
