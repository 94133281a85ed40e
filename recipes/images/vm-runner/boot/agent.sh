# Serves SSH on the hypervisor's serial port, one connection after another. Runs in the kit.
echo -1000 >/proc/self/oom_score_adj
until name=$(grep -lx range-studio.agent /sys/class/virtio-ports/*/name); do sleep 0.2; done
port=${name%/name}
while :; do
  # The first write waits for the other end, and tells it that we are listening.
  { echo && socat -b 65536 -t 0 - 'EXEC:dropbear -i -B -m -j -k -W 1048576 -r /etc/host-key'; } \
    <>"/dev/${port##*/}" >&0
  sleep 0.5
done
