systemctl disable nginx.service postgresql.service redis-server.service rsync.service rsyslog.service
