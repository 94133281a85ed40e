#!/bin/bash
# A Kubernetes control plane and node, as the first process of namespaces of its own. Nothing leads
# out of its network: two sockets in FOLDER carry the API to the tests, and their registry to it.
# Usage: node.sh FOLDER REGISTRY_PORT, or node.sh FOLDER for a control plane alone.
set -euo pipefail
cd "$1"
here=$PWD registry_port=${2:-} address=10.244.0.1

hostname node
mount --make-rprivate /
hierarchies=$(awk '$3 == "cgroup" { print $2, $4 }' /proc/mounts)
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
while read -r path options; do
  mkdir "$path"
  mount -t cgroup -o "$options" cgroup "$path"
done <<<"$hierarchies"
for path in /run /var/lib /var/log /opt; do
  mkdir -p "private$path"
  mount --bind "private$path" "$path"
done

# The kubelet sets these for the whole machine, unless it finds them as it wants them.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
for tunable in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p "$here")
  echo "${tunable#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${tunable%=*}"
done
mount --make-rshared /

ip link set lo up
ip link add pods type bridge
ip address add "$address/16" dev pods
# A stand-in for the Internet, from the block that is kept for documentation.
ip address add 203.0.113.1/32 dev lo
ip link set pods up
ip route add default via 10.244.255.254

start() { "$@" >>"$here/$1.log" 2>&1 & }
openssl genrsa -out accounts.key 2048 2>/dev/null
start etcd --data-dir=etcd --unsafe-no-fsync
simulated=()
if [ -z "$registry_port" ]; then
  # Whatever listens on kubelet.sock gets each exec, as a WebSocket. audit.log has the evaluator's calls.
  start socat TCP-LISTEN:10250,fork,reuseaddr,backlog=256 UNIX:kubelet.sock
  printf '%s\n' 'apiVersion: audit.k8s.io/v1' 'kind: Policy' \
    'rules: [{ level: Metadata, users: [evaluator] }]' >audit.yaml
  simulated=(--feature-gates=TranslateStreamCloseWebsocketRequests=false
    --audit-policy-file=audit.yaml --audit-log-path=audit.log)
fi
start kube-apiserver "${simulated[@]}" --etcd-servers=http://127.0.0.1:2379 --cert-dir=certs \
  --advertise-address=$address --service-cluster-ip-range=10.96.0.0/16 \
  --token-auth-file=tokens.csv --authorization-mode=RBAC --allow-privileged \
  --service-account-issuer=https://node --service-account-key-file=accounts.key \
  --service-account-signing-key-file=accounts.key --kubelet-preferred-address-types=InternalIP
until curl -fsk --noproxy '*' https://127.0.0.1:6443/readyz >/dev/null; do
  kill -0 $!
  sleep 0.5
done
alone=(--kubeconfig=inside.yaml --leader-elect=false --secure-port=0 --kube-api-qps=200)
start kube-controller-manager "${alone[@]}" --root-ca-file=certs/apiserver.crt \
  --controllers=job,ttl-after-finished,garbagecollector,podgc,serviceaccount,resourcequota,namespace
start kube-scheduler "${alone[@]}"

if [ -n "$registry_port" ]; then
  socat "TCP-LISTEN:$registry_port,bind=127.0.0.1,fork,reuseaddr" UNIX:registry.sock &
  mkdir cni
  cat >cni/pods.conflist <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "ipam": {
  "type": "host-local", "routes": [{"dst": "0.0.0.0/0"}],
  "ranges": [[{"subnet": "10.244.0.0/16", "gateway": "$address"}]]}}]}
END
  cat >containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "pause.test/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$here/cni" }
END
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
cgroupDriver: cgroupfs
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
makeIPTablesUtilChains: false
imageGCHighThresholdPercent: 100
evictionHard: { nodefs.available: 100Mi }
END
  start containerd --config containerd.toml
  until ctr -n k8s.io images import pause.tar >/dev/null 2>&1; do
    kill -0 $!
    sleep 0.5
  done
  start kubelet --config=kubelet.yaml --kubeconfig=inside.yaml --node-ip=$address
fi
start socat UNIX-LISTEN:api.sock,fork,backlog=256 TCP:127.0.0.1:6443,nodelay
# Our input ends with the process that started us.
cat <&0 &
wait -n
