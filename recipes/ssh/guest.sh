if [ ! -e /usr/sbin/sshd ]; then
  echo "step: install openssh-server"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends openssh-server
fi

echo "step: configure sshd on port $port"
answer() { if [ "$1" = true ]; then echo yes; else echo no; fi; }
cat >/etc/ssh/sshd_config.d/00-range.conf <<CONF
Port $port
PasswordAuthentication $(answer "$passwords")
PermitRootLogin $(answer "$root_login")
CONF
systemctl enable ssh.service
systemctl restart ssh.service
