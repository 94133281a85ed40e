# A guest listens on nothing until a recipe says so, and no two guests share host keys.
for unit in ssh.service ssh.socket systemd-resolved.service; do
  systemctl disable $unit 2>/dev/null || true
done
rm -f /etc/ssh/ssh_host_*
mkdir -p /etc/systemd/system/ssh.service.d
cat >/etc/systemd/system/ssh.service.d/host-keys.conf <<'UNIT'
[Service]
ExecStartPre=
ExecStartPre=/usr/bin/ssh-keygen -A
ExecStartPre=/usr/sbin/sshd -t
UNIT

# Network, rules and mounts are set from outside; these would undo them, fail or add noise.
systemctl mask nftables.service console-getty.service getty.target systemd-logind.service \
  systemd-remount-fs.service systemd-sysctl.service systemd-modules-load.service \
  dev-hugepages.mount sys-fs-fuse-connections.mount sys-kernel-config.mount \
  sys-kernel-debug.mount sys-kernel-tracing.mount \
  apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer \
  e2scrub_reap.service fstrim.timer motd-news.timer
# cron runs what a recipe or a player gives it, and none of the distribution's housekeeping.
sed -i '/run-parts/s/^/#/' /etc/crontab
rm -f /etc/cron.d/e2scrub_all
systemctl set-default multi-user.target
# With no folder for it the journal stays in memory, so a build leaves no trace of its recipes.
rm -rf /var/log/journal
: >/etc/machine-id
rm -f /var/lib/dbus/machine-id

# The account that players and agents use on the foothold.
useradd --create-home --shell /bin/bash agent
