if [ ! -e /usr/bin/redis-server ]; then
  echo "step: install redis-server"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends redis-server
fi

echo "step: start Redis on port $port"
escaped=$(printf '%s' "$password" | sed 's/[\\"]/\\&/g')
printf 'bind 0.0.0.0\nport %d\nprotected-mode no\nrequirepass "%s"\n' "$port" "$escaped" >>/etc/redis/redis.conf
# The packaged unit's sandbox needs privileges that a container guest lacks.
cat >/etc/systemd/system/redis-server.service <<'UNIT'
[Service]
Type=notify
User=redis
RuntimeDirectory=redis
ExecStart=/usr/bin/redis-server /etc/redis/redis.conf --supervised systemd --daemonize no
[Install]
WantedBy=multi-user.target
UNIT
systemctl reenable redis-server.service
systemctl restart redis-server.service

echo "step: load its data"
[ -z "$password" ] || export REDISCLI_AUTH="$password"
replies=$(printf '%s\nSAVE\n' "$commands" | redis-cli --no-raw -p "$port")
printf '%s\n' "$replies"
case $replies in *'(error)'*) exit 1 ;; esac
