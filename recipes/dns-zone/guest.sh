if [ ! -e /usr/sbin/dnsmasq ]; then
  echo "step: install dnsmasq-base"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends dnsmasq-base
fi

echo "step: write the zone $zone"
set -f
{
  printf 'local=/%s/\n' "$zone"
  for record in $records; do
    printf 'host-record=%s.%s,%s\n' "${record%%=*}" "$zone" "${record#*=}"
  done
} >>/etc/dns-zones.conf
dnsmasq --test --conf-file=/etc/dns-zones.conf

cat >/etc/systemd/system/dns-zone.service <<'UNIT'
[Service]
Type=forking
ExecStart=/usr/sbin/dnsmasq --conf-file=/etc/dns-zones.conf --no-resolv --no-hosts --user=nobody
[Install]
WantedBy=multi-user.target
UNIT
systemctl enable dns-zone.service
systemctl restart dns-zone.service
