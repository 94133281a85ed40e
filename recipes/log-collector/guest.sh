if [ ! -e /usr/sbin/rsyslogd ]; then
  echo "step: install rsyslog"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends rsyslog
fi

echo "step: collect logs on port $port into $log_file"
cat >/etc/rsyslog.d/collect.conf <<CONF
global(net.enableDNS="off")
module(load="imtcp")
input(type="imtcp" port="$port" ruleset="collected")
ruleset(name="collected") { action(type="omfile" file="$log_file") }
CONF
# A container guest has no kernel log of its own.
sed -i '/imklog/d' /etc/rsyslog.conf
rsyslogd -N 1
systemctl enable rsyslog.service
systemctl restart rsyslog.service
