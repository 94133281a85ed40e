description: The fabric, wiring, capture, DHCP and DNS of every run. No guest boots from it.
from: debian:bookworm-slim
packages: [busybox-static, dnsmasq-base, ethtool, iproute2, nftables, socat, tcpdump]
