if [ ! -e /usr/sbin/winbindd ]; then
  echo "step: install samba"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
    samba winbind libnss-winbind libpam-winbind
fi

eval "$(python3 - <<'PY'
import json, os, shlex
domain = json.loads(os.environ["directory"])["domains"][0]
addresses = json.loads(os.environ["addresses"])
declared = [user.get("password") for user in domain["users"] if user["name"].lower() == "administrator"]
values = {
    "name": domain["name"].lower(), "realm": domain["name"].upper(), "netbios": domain["netbios"].upper(),
    "controller": addresses[domain["dc"]], "address": addresses[os.environ["guest"]],
    "PASSWD": next(filter(None, declared), "Aa-" + os.environ["secret"]),
}
for key, value in values.items():
    print(f"{key}={shlex.quote(value)}")
PY
)"

echo "step: use the domain's DNS"
# Each boot writes resolv.conf anew.
cat >/etc/systemd/system/domain-dns.service <<UNIT
[Unit]
Before=winbind.service smbd.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh -c '{ echo nameserver $controller; cat /etc/resolv.conf; echo search $name; } >/run/resolv.new; cat /run/resolv.new >/etc/resolv.conf'
[Install]
WantedBy=multi-user.target
UNIT
systemctl enable --now domain-dns.service

echo "step: join $name"
printf '[libdefaults]\ndefault_realm = %s\ndns_lookup_kdc = true\nrdns = false\n' "$realm" >/etc/krb5.conf
cat >/etc/samba/smb.conf <<CONF
[global]
security = ads
realm = $realm
workgroup = $netbios
idmap config * : range = 3000-7999
idmap config $netbios : backend = rid
idmap config $netbios : range = 10000-999999
winbind use default domain = yes
# Both ends boot before the controller answers, and from images that hold one password.
winbind reconnect delay = 1
winbind cache time = 5
machine password timeout = 0
template shell = /bin/bash
disable netbios = yes
load printers = no
disable spoolss = yes
CONF
nc -zw 5 "$controller" 389 || {
  echo "The controller at $controller cannot be reached. Allow this host to reach it." >&2
  exit 1
}
export PASSWD
net ads join --no-dns-updates -U Administrator
net ads dns register -P "$(hostname -s).$name" "$address"
sed -i -E '/^(passwd|group):/{/winbind/!s/$/ winbind/}' /etc/nsswitch.conf

# Started before its controller, winbind would take the domain to be offline for a while.
mkdir -p /etc/systemd/system/winbind.service.d
cat >/etc/systemd/system/winbind.service.d/range.conf <<UNIT
[Service]
ExecStartPre=-/usr/bin/timeout 80 sh -c 'until nc -zw 1 $controller 389 && nc -zw 1 $controller 445; do sleep 0.5; done'
UNIT
for unit in winbind smbd; do
  mkdir -p /etc/systemd/system/$unit.service.d
  cat >/etc/systemd/system/$unit.service.d/stop.conf <<UNIT
[Service]
# In a container systemd may miss that its children have ended, and wait out the timeout.
KillMode=mixed
TimeoutStopSec=3
UNIT
done
systemctl enable winbind.service smbd.service
systemctl restart winbind.service smbd.service
