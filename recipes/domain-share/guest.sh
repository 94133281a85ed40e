case $share in '' | *[!A-Za-z0-9._$-]* | .*)
  echo "A share's name is letters, digits, dots, hyphens and underscores." >&2
  exit 1
  ;;
esac
grep -Eq '^\s*realm = ' /etc/samba/smb.conf || {
  echo "Put domain-controller or domain-member before this recipe." >&2
  exit 1
}

echo "step: share /srv/shares/$share with $users"
netbios=$(testparm -s --parameter-name workgroup 2>/dev/null)
allowed=$(printf '%s\n' "$users" | tr , '\n' | while read -r name; do
  sid=$(wbinfo --name-to-sid "$netbios\\$name") || { echo "The domain has no \"$name\"." >&2; exit 1; }
  printf '%s ' "${sid%% *}"
done)
# The folder is closed to the host's own accounts, so the share's list alone decides.
mkdir -p /srv/shares
install -d -m 700 "/srv/shares/$share"
cat >>/etc/samba/smb.conf <<CONF

[$share]
path = /srv/shares/$share
valid users = $allowed
admin users = $allowed
vfs objects =
read only = $(if [ "$writable" = true ]; then echo no; else echo yes; fi)
CONF
smbcontrol smbd reload-config
