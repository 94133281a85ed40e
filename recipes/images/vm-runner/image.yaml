description: QEMU, a kernel and the guest agent, under every VM's disk. No guest boots from it.
from: tools
packages:
  - dropbear-bin
  - e2fsprogs
  - genisoimage
  - kmod
  - netbase
  - ovmf
  - qemu-system-x86
  - qemu-utils
  - swtpm
  - xz-utils
