systemctl disable nginx.service postgresql.service redis-server.service rsync.service rsyslog.service

# Debian's wrapper sleeps for two seconds at each start. The server itself tells systemd when it is ready.
mkdir /etc/systemd/system/postgresql@15-main.service.d
cat >/etc/systemd/system/postgresql@15-main.service.d/notify.conf <<'UNIT'
[Service]
Type=notify
User=postgres
PIDFile=
StandardOutput=append:/var/log/postgresql/postgresql-%i.log
ExecStart=
ExecStart=/usr/lib/postgresql/15/bin/postgres -c config_file=/etc/postgresql/%I/postgresql.conf
UNIT
