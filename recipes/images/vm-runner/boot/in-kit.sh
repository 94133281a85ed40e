# Runs one of the kit's programs with the kit as its root, in mounts that the guest does not see.
# Usage: busybox sh in-kit.sh PROGRAM [ARGUMENT...]
exec unshare -m /.range-studio/busybox sh -ec '
  mount --bind / /.range-studio/guest
  for folder in dev proc sys; do mount --rbind /$folder /.range-studio/$folder; done
  PATH=/usr/bin:/applets exec chroot /.range-studio "$@"' in-kit "$@"
