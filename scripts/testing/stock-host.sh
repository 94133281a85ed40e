# Makes `disk`, `kernel`, `initrd` and an SSH `key` in the current folder: a Debian 13 whose Docker,
# AppArmor and Node are as their packages set them up. It needs root.
mmdebstrap --variant=minbase --dpkgopt=force-unsafe-io \
  --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --include=systemd-sysv,udev,dbus,libpam-systemd,kmod,linux-image-cloud-amd64,openssh-server \
  --include=docker.io,docker-cli,apparmor,nodejs,iproute2,procps trixie root

ssh-keygen -q -t ed25519 -N '' -C '' -f key
chroot root useradd --create-home --groups docker user
install -D -m 644 key.pub root/etc/ssh/keys
echo 'AuthorizedKeysFile /etc/ssh/keys' >root/etc/ssh/sshd_config.d/keys.conf
echo stock >root/etc/hostname
: >root/etc/resolv.conf
echo '/dev/vda / ext4 defaults 0 0' >root/etc/fstab
printf '[Match]\nName=en*\n[Network]\nAddress=10.0.2.15/24\n' >root/etc/systemd/network/qemu.network
chroot root systemctl enable systemd-networkd.service
# These would only take the one emulated CPU from the test.
chroot root systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer \
  e2scrub_all.timer e2scrub_reap.service fstrim.timer

cp root/boot/vmlinuz-* kernel
cp root/boot/initrd.img-* initrd
mke2fs -q -t ext4 -d root disk 8G
rm -rf --one-file-system root
