# The first process of a VM that was made from a container image. It does what an engine would.
boot=/.range-studio/boot
. $boot/settings.sh
mkdir -p /run /tmp /etc /dev/pts /dev/shm /lib/modules
mount -t devpts -o gid=5,mode=620,ptmxmode=666 devpts /dev/pts
mount -t tmpfs -o mode=1777,nosuid,nodev shm /dev/shm
# systemd would give it a fifth of a small guest's memory, and then find that too little to reload in.
mount -t tmpfs -o mode=755,nosuid,nodev,size=128m run /run
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin; ln -s fd/1 /dev/stdout; ln -s fd/2 /dev/stderr
mount --bind /.range-studio/usr/lib/modules /lib/modules
echo /.range-studio/applets/modprobe >/proc/sys/kernel/modprobe
modprobe -a $modules
hostname "$name"
if ! /.range-studio/busybox sh $boot/start.sh; then
  echo 'This guest could not be configured.'
  poweroff -f
fi
[ -z "$systemd" ] || exec "$systemd"

/.range-studio/busybox sh $boot/in-kit.sh /boot/enter.pl -c "hex $program" </dev/console &
# The signals that `poweroff` and `reboot` send to an init.
ending=poweroff
trap : USR2
trap ending=reboot TERM
wait $!
kill -TERM -1
sleep 1
kill -KILL -1
sync
mount -o remount,ro /
$ending -f
