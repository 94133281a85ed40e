# Configures this boot and starts the agent. Run by init.sh, or in a cloud image by cloud-init.
boot=/.range-studio/boot
/.range-studio/busybox sh $boot/in-kit.sh /bin/sh -e /boot/configure.sh || exit
[ ! -f $boot/files.sh ] || . $boot/files.sh
[ ! -f $boot/agent.sh ] ||
  setsid /.range-studio/busybox sh $boot/in-kit.sh /bin/sh /boot/agent.sh </dev/null >/dev/null 2>&1 &
