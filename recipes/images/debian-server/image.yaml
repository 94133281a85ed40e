description: Debian with the servers that the shipped recipes set up, installed and off.
from: debian
packages: [dnsmasq-base, nginx-light, postgresql, redis-server, rsync, rsyslog, sshpass]
