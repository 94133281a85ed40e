# Each run's gate volume is filled from this folder. Only root may read the program, so the kernel
# keeps any other user out of the descriptors and memory of a shell that we start as that user.
install -D -m 711 /bin/busybox /gate/busybox
