# Runs one of the kit's programs with the kit as its root, in mounts that the guest does not see.
# It gets none of the guest's environment: the kit has no locale for a LANG, for one.
# Usage: busybox sh in-kit.sh PROGRAM [ARGUMENT...]
exec unshare -m /.range-studio/busybox sh -ec '
  mount --bind / /.range-studio/guest
  for folder in dev proc sys; do mount --rbind /$folder /.range-studio/$folder; done
  exec env -i PATH=/usr/bin:/applets /.range-studio/busybox chroot /.range-studio "$@"' in-kit "$@"
