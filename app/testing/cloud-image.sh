# Turns the Debian container that runs it into /tmp/disk.qcow2, which boots by BIOS or UEFI.
mkdir /tmp/root
tar -c --one-file-system --exclude=./tmp/* --exclude=./.dockerenv -C / . | tar -x -C /tmp/root
cd /tmp/root
: >etc/machine-id
echo 'LABEL=cloud / ext4 defaults 0 0' >etc/fstab

# With no seed it is an appliance: it takes a lease, and greets whoever connects to port 7000.
printf '[Match]\nType=ether\n[Network]\nDHCP=ipv4\n' >etc/systemd/network/99-lease.network
printf '[Socket]\nListenStream=7000\nAccept=yes\n[Install]\nWantedBy=sockets.target\n' \
  >etc/systemd/system/greet.socket
printf '[Service]\nExecStart=-/bin/echo appliance\nStandardOutput=socket\n' \
  >etc/systemd/system/greet@.service
systemctl --root . enable systemd-networkd.service greet.socket

cd /tmp
options='root=LABEL=cloud rw console=ttyS0 mitigations=off no_timer_check'
mkfs.vfat -C boot.raw 130048 >/dev/null
syslinux --install boot.raw
mmd -i boot.raw ::EFI ::EFI/BOOT ::loader ::loader/entries
mcopy -i boot.raw /boot/vmlinuz-* ::kernel
mcopy -i boot.raw /boot/initrd.img-* ::initrd
mcopy -i boot.raw /usr/lib/systemd/boot/efi/systemd-bootx64.efi ::EFI/BOOT/BOOTX64.EFI
echo "default kernel initrd=initrd $options" | mcopy -i boot.raw - ::syslinux.cfg
printf 'linux /kernel\ninitrd /initrd\noptions %s\n' "$options" | mcopy -i boot.raw - ::loader/entries/cloud.conf

truncate -s 2G disk.raw
printf '2048,127M,ef,*\n,,83\n' | sfdisk -q disk.raw
dd if=/usr/lib/syslinux/mbr/mbr.bin of=disk.raw conv=notrunc status=none
dd if=boot.raw of=disk.raw bs=1M seek=1 conv=notrunc,sparse status=none
mke2fs -qF -t ext4 -L cloud -E offset=$((128 << 20)),nodiscard -d root disk.raw 1920M
qemu-img convert -O qcow2 disk.raw disk.qcow2
