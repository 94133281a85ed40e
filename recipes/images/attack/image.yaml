description: The attack box. Debian with scanners, clients and a password list.
from: debian
packages:
  - bind9-host
  - john-data
  - jq
  - nmap
  - postgresql-client
  - redis-tools
  - rsync
  - socat
  - sshpass
  - tcpdump
  - tmux
  - traceroute
