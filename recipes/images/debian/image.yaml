description: Debian 12 with systemd and everyday tools. SSH is installed and off.
from: debian:bookworm-slim
packages:
  - ca-certificates
  - curl
  - dbus
  - iproute2
  - iputils-ping
  - less
  - nano
  - netcat-openbsd
  - nftables
  - openssh-client
  - openssh-server
  - procps
  - sudo
  - systemd
  - systemd-sysv
command: [/sbin/init]
stop_signal: SIGRTMIN+3
