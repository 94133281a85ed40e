#!/bin/sh
# Starts a pod's own engine, then the run's owner: the command that follows.
set -eu

if [ -f /sys/fs/cgroup/cgroup.controllers ] && [ -z "${HAS_OWN_CGROUPS:-}" ]; then
  # On cgroup v2 a privileged pod sees the node's whole tree, where guests would escape its limits.
  HAS_OWN_CGROUPS=1 exec unshare --cgroup --mount sh "$0" "$@"
elif [ -n "${HAS_OWN_CGROUPS:-}" ]; then
  umount /sys/fs/cgroup
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  # A group that hands its controllers on may hold no process itself, and an exec may arrive meanwhile.
  mkdir /sys/fs/cgroup/own
  until
    for pid in $(cat /sys/fs/cgroup/cgroup.procs); do echo "$pid" >/sys/fs/cgroup/own/cgroup.procs || :; done
    sed 's/[^ ]*/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
  do sleep 0.1; done 2>/dev/null
fi

# The node has unpacked every guest's layers with this image. This tells the engine where they are.
tar -xf /images/store.tar -C /var/lib/docker

network='--bridge=none --iptables=false --ip-forward=false'
if [ -n "${CLOSED_BLOCKS:-}" ]; then
  network="--bip=100.127.255.1/24 --mtu=$(cat /sys/class/net/eth0/mtu)"
  # Not every cluster enforces a NetworkPolicy, and a range's author can name any address.
  resolvers=$(awk '$1 == "nameserver" && $2 !~ /:/ { print "ip daddr " $2 " th dport 53 accept" }' /etc/resolv.conf)
  api=$(printf '%s\n' ${KUBERNETES_SERVICE_HOST:-} ${API_ADDRESSES:-} | awk '/^[0-9.]+$/ { print "ip daddr " $1 " drop" }')
  nft -f - <<END
table inet pod {
  chain leaving {
    meta nfproto ipv6 drop
    $resolvers
    $api
    ip daddr { $CLOSED_BLOCKS } drop
  }
  chain forward {
    type filter hook forward priority -10
    iifname "docker0" jump leaving
  }
  chain input {
    type filter hook input priority -10
    iifname "docker0" drop
  }
}
END
fi

dockerd --log-level=error --storage-driver=overlay2 $network &
until [ -S /var/run/docker.sock ]; do
  kill -0 $!
  sleep 0.02
done

export DOCKER_HOST=unix:///var/run/docker.sock RANGE_STUDIO_HOME=/var/lib/range-studio
# After a crash the owner is started again, to seal its record and hand over the rest.
for _ in 1 2 3 4 5; do "$@" && exit; done
exit 1
