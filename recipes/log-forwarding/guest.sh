if [ ! -e /usr/sbin/rsyslogd ]; then
  echo "step: install rsyslog"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends rsyslog
fi

echo "step: forward logs to $collector"
cat >/etc/rsyslog.d/forward.conf <<CONF
*.* action(type="omfwd" target="$collector" port="$port" protocol="tcp"
  queue.type="LinkedList" queue.timeoutShutdown="100"
  action.resumeRetryCount="-1" action.resumeInterval="1" action.resumeIntervalMax="2")
CONF
# A container guest has no kernel log of its own.
sed -i '/imklog/d' /etc/rsyslog.conf
rsyslogd -N 1
systemctl enable rsyslog.service
systemctl restart rsyslog.service
