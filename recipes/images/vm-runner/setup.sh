# Makes /vm: a kernel, an initrd, and the kit, a read-only disk that holds the agent and its tools.
# Only programs go in here. The scripts that use them come with each boot, from recipes/images/vm-runner/boot.
mkdir -p /vm/disks /tmp/kernel /tmp/kit /tmp/initrd

# Unpacked, not installed: that would bring an initramfs generator and 300 MB of drivers.
cd /tmp/kernel
apt-get update -q
package=$(apt-cache depends linux-image-amd64 | sed -n 's/.*Depends: //p' | head -n 1)
version=${package#linux-image-}
apt-get download -q "$package"
modules=lib/modules/$version
set -- "./boot/vmlinuz-$version" "./$modules/modules.*" "./usr/share/doc/$package/copyright"
for part in arch/x86/crypto crypto lib net fs/binfmt_misc.ko fs/mbcache.ko fs/jbd2 fs/ext4 \
  fs/isofs fs/fat fs/nls fs/fuse fs/overlayfs fs/autofs fs/efivarfs \
  drivers/virtio drivers/block/virtio_blk.ko drivers/block/loop.ko drivers/cdrom \
  drivers/char/virtio_console.ko drivers/char/hw_random drivers/misc/pvpanic \
  drivers/ata/libata.ko drivers/ata/ata_piix.ko 'drivers/scsi/scsi_*.ko' drivers/scsi/sd_mod.ko \
  block 'drivers/net/*.ko' drivers/net/ethernet/intel/e1000 arch/x86/kvm virt; do
  set -- "$@" "./$modules/kernel/$part"
done
dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards --no-wildcards-match-slash "$@"
mv "boot/vmlinuz-$version" /vm/kernel
# Unpacking itself would take an emulated kernel a quarter of its whole boot.
perl -0777 -ne 'print substr $_, index $_, "\xfd7zXZ\0"' /vm/kernel | xz -d --single-stream >/vm/kernel.elf
cp "usr/share/doc/$package/copyright" /vm/kernel.copyright
depmod -b . "$version"

cd /tmp/kit
mkdir -p boot dev etc guest proc run sys tmp usr/bin usr/lib usr/lib64 applets
ln -s usr/bin usr/lib usr/lib64 .
mv /tmp/kernel/lib/modules usr/lib/
cp /bin/busybox .
for applet in $(./busybox --list); do ln -s ../busybox "applets/$applet"; done
for name in dash dropbear ip nft perl resize2fs socat ss; do
  program=$(command -v $name)
  cp -L "$program" usr/bin/
  for library in $(ldd "$program" | grep -o '/[^ ]*'); do
    install -D "$library" "usr${library#/usr}"
  done
done
ln -s dash usr/bin/sh
cp -a /usr/lib/x86_64-linux-gnu/perl-base usr/lib/x86_64-linux-gnu/
cp /etc/protocols /etc/services etc/
ln -s ../proc/self/mounts etc/mtab
# The agent's own account, so that nothing a guest does to its users locks us out. SSH only
# multiplexes here: its port is a device that the hypervisor alone can reach.
echo 'root::0:0::/:/boot/enter.pl' >etc/passwd
echo 'root:x:0:' >etc/group
echo /boot/enter.pl >etc/shells
dropbearkey -t ecdsa -f etc/host-key >/dev/null
mke2fs -q -t ext4 -O ^has_journal -m 0 -L range-studio -d . /tmp/kit.raw "$(($(du -sm . | cut -f1) + 24))M"
qemu-img convert -O qcow2 /tmp/kit.raw /vm/kit.qcow2

cd /tmp/initrd
mkdir dev proc root sys modules
cp /bin/busybox .
modprobe -d /tmp/kit -S "$version" --show-depends -a virtio_pci virtio_blk crc32c_generic ext4 isofs |
  sed -n 's/^insmod //p' | awk '!seen[$1]++ { printf "%s modules/%02d.ko\n", $1, NR }' | xargs -L 1 cp
cat >init <<'INIT'
#!/busybox sh
set -e
/busybox mount -t proc proc /proc
mount -t devtmpfs dev /dev
mount -t sysfs sys /sys
for module in /modules/*; do insmod $module 2>/dev/null || true; done
for disk in /sys/block/vd*; do
  read -r serial <$disk/serial || true
  case $serial in root | kit | boot) eval "$serial=/dev/${disk##*/}" ;; esac
done
mount -t ext4 -o noinit_itable $root /root
mkdir -p /root/.range-studio /root/dev /root/proc /root/sys
mount -t ext4 -o ro $kit /root/.range-studio
mount -t iso9660 -o ro $boot /root/.range-studio/boot
mount --move /sys /root/sys
mount --move /dev /root/dev
mount --move /proc /root/proc
exec /busybox switch_root /root /.range-studio/busybox sh /.range-studio/boot/init.sh
INIT
chmod +x init
find . | busybox cpio -o -H newc >/vm/initrd

cd /
chmod -R a+rX /vm
rm -rf /tmp/kernel /tmp/kit /tmp/kit.raw /tmp/initrd /var/lib/apt/lists/*
