# Each run's gate volume is filled from this folder.
install -D /bin/busybox /gate/busybox
