if [ ! -e /usr/bin/curl ]; then
  echo "step: install curl"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends curl
fi

echo "step: install the browsing loop"
printf '%s\n' "$urls" | tr -s ' ' '\n' | grep . >/etc/background-traffic.urls
printf 'LONGEST_PAUSE=%d\n' "$seconds" >/etc/default/background-traffic
cat >/usr/local/bin/background-traffic <<'LOOP'
#!/bin/sh
while sleep "$(shuf -i "1-$LONGEST_PAUSE" -n 1)"; do
  curl --silent --max-time 5 --output /dev/null --url "$(shuf -n 1 /etc/background-traffic.urls)"
done
LOOP
chmod 755 /usr/local/bin/background-traffic
cat >/etc/systemd/system/background-traffic.service <<'UNIT'
[Service]
User=nobody
EnvironmentFile=/etc/default/background-traffic
ExecStart=/usr/local/bin/background-traffic
[Install]
WantedBy=multi-user.target
UNIT
systemctl enable background-traffic.service
