# Makes `disk`, `kernel`, `initrd` and an SSH `key` in the current folder: a Debian 13 whose Docker,
# AppArmor and Node are as their packages set them up. Its engine gets the images in `images.tar`,
# since it has no uplink to make them with. It needs root.
mmdebstrap --variant=minbase --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --include=systemd-sysv,udev,dbus,libpam-systemd,kmod,linux-image-cloud-amd64,openssh-server \
  --include=docker.io,docker-cli,apparmor,nodejs,iproute2,procps trixie root

ssh-keygen -q -t ed25519 -N '' -C '' -f key
chroot root useradd --create-home --groups docker user
install -D -m 644 key.pub root/etc/ssh/keys
echo 'AuthorizedKeysFile /etc/ssh/keys' >root/etc/ssh/sshd_config.d/keys.conf
echo stock >root/etc/hostname
# With none, Docker would hand its containers public ones.
echo 'nameserver 10.0.2.15' >root/etc/resolv.conf
echo '/dev/vda / ext4 defaults 0 0' >root/etc/fstab
printf '[Match]\nName=en*\n[Network]\nAddress=10.0.2.15/24\n' >root/etc/systemd/network/qemu.network
chroot root systemctl enable systemd-networkd.service
# These would only take the one emulated CPU from the test.
chroot root systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer \
  e2scrub_all.timer e2scrub_reap.service fstrim.timer serial-getty@.service getty@.service

# Its own engine loads them, but on this machine's processor: emulated, that takes many minutes.
unshare --mount --net --pid --fork --kill-child sh -ec '
  mount --bind root root
  mount -t proc proc root/proc
  mount -t tmpfs run root/run
  for folder in dev sys; do mount --rbind /$folder root/$folder; done
  cd root
  pivot_root . mnt
  unset DOCKER_HOST DOCKER_CONTEXT TMPDIR
  export HOME=/run PATH=/usr/sbin:/usr/bin
  dockerd --bridge=none --iptables=false --storage-driver=overlay2 --log-level=error </dev/null &
  until docker version >/dev/null 2>&1; do kill -0 $!; sleep 1; done
  docker load
  kill $!
  wait' <images.tar
rm -r root/var/lib/docker/network images.tar

cp root/boot/vmlinuz-* kernel
cp root/boot/initrd.img-* initrd
mke2fs -q -t ext4 -d root disk 8G
rm -rf --one-file-system root
