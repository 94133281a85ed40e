if [ ! -e /usr/sbin/samba ]; then
  echo "step: install samba"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
    samba samba-ad-provision samba-dsdb-modules samba-vfs-modules winbind
  systemctl disable --now smbd.service nmbd.service winbind.service
fi

declared() { python3 -c 'import json, sys; print(json.loads(sys.argv[1])["domains"][0][sys.argv[2]])' "$directory" "$1"; }
address=$(python3 -c 'import json, sys; print(json.loads(sys.argv[1])[sys.argv[2]])' "$addresses" "$(declared dc)")

echo "step: provision $(declared name)"
rm -f /etc/samba/smb.conf
# A container may not write security.* attributes, so NT ACLs go in a database. A forwarder that
# cannot be reached would stall Kerberos.
samba-tool domain provision --quiet --server-role=dc --dns-backend=SAMBA_INTERNAL \
  --realm="$(declared name)" --domain="$(declared netbios)" --host-ip="$address" --adminpass="Aa-$secret" \
  --option='vfs objects = dfs_samba4 acl_xattr xattr_tdb' --option='dns forwarder ='
# Simple binds are allowed, as Windows allows them. Provisioning has written the DNS records already.
sed -i '/^\[global\]/r /dev/stdin' /etc/samba/smb.conf <<'CONF'
	ldap server require strong auth = no
	dns update command = /bin/true
	prefork children = 1
	load printers = no
	disable spoolss = yes
CONF
cp /var/lib/samba/private/krb5.conf /etc/krb5.conf

echo "step: create its users, groups and rights"
python3 -c "$populate"

echo "step: start the controller"
mkdir -p /etc/systemd/system/samba-ad-dc.service.d
cat >/etc/systemd/system/samba-ad-dc.service.d/range.conf <<UNIT
[Service]
# Each boot writes resolv.conf anew.
ExecStartPre=/bin/sh -c '{ echo nameserver $address; cat /etc/resolv.conf; } >/run/resolv.new; cat /run/resolv.new >/etc/resolv.conf'
# NT ACLs are kept by inode, and a captured image has other inodes.
ExecStartPre=/bin/rm -f /var/lib/samba/xattr.tdb
ExecStartPre=/usr/bin/samba-tool ntacl sysvolreset
# In a container systemd may miss that its children have ended, and wait out the timeout.
KillMode=mixed
TimeoutStopSec=3
UNIT
systemctl unmask samba-ad-dc.service
systemctl enable --now samba-ad-dc.service
# Its first start makes TLS keys, and a join fails until LDAP is open.
timeout 300 sh -c 'until nc -z 127.0.0.1 389 && nc -z 127.0.0.1 445; do sleep 0.2; done'
