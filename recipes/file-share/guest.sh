if [ ! -e /usr/bin/rsync ]; then
  echo "step: install rsync"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends rsync
fi

echo "step: share $folder as $share"
install -d -o nobody -g nogroup -- "$folder"
cat >>/etc/rsyncd.conf <<CONF
[$share]
path = $folder
read only = $(if [ "$writable" = true ]; then echo no; else echo yes; fi)
uid = nobody
gid = nogroup
reverse lookup = no
CONF
systemctl enable rsync.service
systemctl restart rsync.service
