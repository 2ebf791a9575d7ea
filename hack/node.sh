#!/usr/bin/env bash
# Runs a command beside a one-node cluster that has a real kubelet, containerd and kube-proxy.
# All of it lives in network, mount and PID namespaces of its own, with no route out, and ends with the command.
# It needs root and cgroup v1, and etcd and Kubernetes' programs on PATH.
#
# Usage: hack/node.sh DIR COMMAND...
# DIR takes the cluster's state and, in DIR/log, its logs. Each DIR/images/*.tar is imported, as nothing can be pulled.
# The command gets KUBECONFIG. There is no DNS, so it must reach a Service by its address.
set -euo pipefail

readonly node_ip=192.0.2.1 pod_prefix=10.244.0 service_prefix=10.96.0 pause_image=localhost/pause:1

# The kubelet sets these for the whole machine, unless they already have these values.
readonly tunables=(
	vm/overcommit_memory=1
	vm/panic_on_oom=0
	kernel/panic=10
	kernel/panic_on_oops=1
	kernel/keys/root_maxkeys=1000000
	kernel/keys/root_maxbytes=25000000
)

fail() {
	echo "node: $*" >&2
	exit 2
}

check_machine() {
	local tool
	[[ $EUID -eq 0 ]] || fail "a kubelet needs root"
	[[ -d /sys/fs/cgroup/memory ]] || fail "only cgroup v1 is supported, and this machine has no /sys/fs/cgroup/memory"
	for tool in containerd ctr runc buildah catatonit conntrack iptables ip openssl /usr/lib/cni/bridge; do
		command -v "$tool" >/dev/null ||
			fail "$tool is missing: apt-get install containerd runc containernetworking-plugins buildah catatonit conntrack iptables iproute2 openssl"
	done
}

cgroup_mounts() { findmnt --list --noheadings --types cgroup,cgroup2 --output TARGET; }

create_cgroup() {
	local mount setting
	for mount in $(cgroup_mounts); do
		mkdir "$mount/$cgroup"
	done
	# A new cpuset has no CPUs and no memory nodes.
	for setting in cpuset.cpus cpuset.mems; do
		cat "/sys/fs/cgroup/cpuset/$setting" >"/sys/fs/cgroup/cpuset/$cgroup/$setting"
	done
	echo 2G >"/sys/fs/cgroup/memory/$cgroup/memory.limit_in_bytes"
}

remove_cgroup() {
	local mount
	for mount in $(cgroup_mounts); do
		if [[ -d $mount/$cgroup ]]; then
			find "$mount/$cgroup" -depth -type d -delete
		fi
	done
}

# catatonit has a mode in which it only waits, which is all that a Pod's sandbox needs.
build_pause_image() {
	local buildah=(buildah --root "$dir/buildah/storage" --runroot "$dir/buildah/run" --storage-driver vfs) container
	container=$("${buildah[@]}" from scratch)
	"${buildah[@]}" copy --quiet "$container" "$(realpath "$(command -v catatonit)")" /catatonit >/dev/null
	"${buildah[@]}" config --user 65535 --entrypoint '["/catatonit", "-P"]' "$container"
	"${buildah[@]}" commit --quiet --rm "$container" "docker-archive:$dir/images/pause.tar:$pause_image" >/dev/null
}

isolate_files() {
	local path tunable
	mount -t tmpfs tmpfs /run
	for path in /var/lib /var/log /opt; do
		mkdir -p "$dir/root$path"
		mount --bind "$dir/root$path" "$path"
	done
	# Plain files that hold the wanted values cover the real ones.
	for tunable in "${tunables[@]}"; do
		path=$(mktemp -p /run)
		echo "${tunable#*=}" >"$path"
		mount --bind "$path" "/proc/sys/${tunable%=*}"
	done
	# The kubelet needs shared mounts. unshare has already cut them off from the machine's.
	mount --make-rshared /
}

create_network() {
	ip link set lo up
	ip address add "$node_ip/32" dev lo
	ip link add pods type bridge
	ip address add "$pod_prefix.1/24" dev pods
	ip link set pods up
	# Without a route, a connection to a Service fails before kube-proxy's rules see it.
	ip route add "$service_prefix.0/24" dev pods src "$node_ip"
	# Both settings belong to this network namespace.
	sysctl --quiet --write net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
}

# add_user FILE USER [GROUP] writes FILE.kubeconfig.
add_user() {
	local token
	token=$(openssl rand -hex 16)
	echo "$token,$2,$2${3:+,$3}" >>tokens.csv
	cat >"$1.kubeconfig" <<-EOT
		apiVersion: v1
		kind: Config
		clusters: [{name: node, cluster: {server: "https://$node_ip:6443", certificate-authority: "$dir/cluster.crt"}}]
		users: [{name: node, user: {token: "$token"}}]
		contexts: [{name: node, context: {cluster: node, user: node}}]
		current-context: node
	EOT
	chmod 600 "$1.kubeconfig"
}

# One key serves the API, signs its tokens and identifies it to the kubelet.
create_credentials() {
	openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=cluster -keyout cluster.key -out cluster.crt \
		-addext "subjectAltName=IP:$node_ip,IP:$service_prefix.1" 2>log/openssl.log
	add_user admin admin system:masters
	add_user controller-manager system:kube-controller-manager
	add_user scheduler system:kube-scheduler
	add_user proxy system:kube-proxy
	add_user kubelet system:node:node system:nodes
}

# start PROGRAM ARGUMENT...
start() { "$@" >"log/$1.log" 2>&1 </dev/null & }

await() {
	local deadline=$((SECONDS + 180))
	until "$@" >log/await.log 2>&1; do
		((SECONDS < deadline)) || fail "'$*' still fails after three minutes; see $dir/log"
		sleep 1
	done
}

start_control_plane() {
	start etcd --data-dir=etcd --unsafe-no-fsync
	start kube-apiserver --etcd-servers=http://127.0.0.1:2379 \
		--bind-address="$node_ip" --advertise-address="$node_ip" --service-cluster-ip-range="$service_prefix.0/24" \
		--tls-cert-file=cluster.crt --tls-private-key-file=cluster.key \
		--token-auth-file=tokens.csv --authorization-mode=Node,RBAC \
		--service-account-issuer=https://kubernetes.default.svc \
		--service-account-key-file=cluster.crt --service-account-signing-key-file=cluster.key \
		--kubelet-client-certificate=cluster.crt --kubelet-client-key=cluster.key --kubelet-preferred-address-types=InternalIP
	await kubectl get --raw /readyz
	# Without an election, a busy machine cannot cost them their Leases.
	start kube-controller-manager --kubeconfig=controller-manager.kubeconfig --leader-elect=false --secure-port=0 \
		--use-service-account-credentials --service-account-private-key-file=cluster.key --root-ca-file=cluster.crt \
		--flex-volume-plugin-dir="$dir/plugins"
	start kube-scheduler --kubeconfig=scheduler.kubeconfig --leader-elect=false --secure-port=0
}

start_runtime() {
	local archive
	mkdir cni
	cat >cni/pods.conflist <<-EOT
		{"cniVersion": "1.0.0", "name": "pods", "plugins": [
		  {"type": "bridge", "bridge": "pods", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "$pod_prefix.0/24"}}
		]}
	EOT
	cat >containerd.toml <<-EOT
		version = 2
		[plugins."io.containerd.grpc.v1.cri"]
		sandbox_image = "$pause_image"
		disable_apparmor = true
		restrict_oom_score_adj = true
		cni.bin_dir = "/usr/lib/cni"
		cni.conf_dir = "$dir/cni"
	EOT
	# Its socket and its state are under /run and /var/lib, which are private by now.
	start containerd --config=containerd.toml
	await ctr version
	for archive in images/*.tar; do
		ctr --namespace=k8s.io images import "$archive" >>log/images.log
	done
}

# Neither program may lower its OOM score or raise its file limit, which a container's root is often denied.
start_node() {
	cat >kubelet.yaml <<-EOT
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		authentication: {x509: {clientCAFile: "$dir/cluster.crt"}}
		authorization: {mode: AlwaysAllow}
		cgroupRoot: /$cgroup
		cgroupDriver: cgroupfs
		enforceNodeAllocatable: []
		failCgroupV1: false
		failSwapOn: false
		oomScoreAdj: 0
		maxOpenFiles: $(ulimit -Hn)
		resolvConf: ""
		volumePluginDir: "$dir/plugins"
		# A full disk must not evict Pods, or remove images that cannot be pulled again.
		evictionHard: {nodefs.available: "0%"}
		imageGCHighThresholdPercent: 100
		# A changed ConfigMap would take a minute to reach its Pod.
		syncFrequency: 5s
	EOT
	cat >proxy.yaml <<-EOT
		apiVersion: kubeproxy.config.k8s.io/v1alpha1
		kind: KubeProxyConfiguration
		clientConnection: {kubeconfig: "$dir/proxy.kubeconfig"}
		clusterCIDR: $pod_prefix.0/24
		mode: iptables
		oomScoreAdj: 0
		# Zero leaves conntrack alone, whose table is sized for the whole machine.
		conntrack: {maxPerCore: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
	EOT
	start kubelet --config=kubelet.yaml --kubeconfig=kubelet.kubeconfig --node-ip="$node_ip"
	start kube-proxy --config=proxy.yaml
	await kubectl wait --for=condition=Ready --timeout=5s node/node
}

[[ $# -ge 2 ]] || fail "usage: hack/node.sh DIR COMMAND..."
dir=$(realpath "$1")

# The script starts itself again as the first process of the new namespaces. When that one ends, the kernel ends all the others.
if [[ $$ -ne 1 || -z ${NODE_CGROUP:-} ]]; then
	check_machine
	mkdir -p "$dir/images" "$dir/log"
	build_pause_image
	cgroup=churn-node-$$
	trap remove_cgroup EXIT
	create_cgroup
	NODE_CGROUP=$cgroup unshare --net --mount --propagation=private --uts --ipc --pid --mount-proc --kill-child "$0" "$@"
	exit
fi

# The first process of a PID namespace gets only the signals that it handles.
trap 'exit 130' INT TERM
cgroup=$NODE_CGROUP
export KUBECONFIG=$dir/admin.kubeconfig KUBECACHEDIR=$dir/kubectl-cache
hostname node
isolate_files
create_network
pushd "$dir" >/dev/null
create_credentials
start_runtime
start_control_plane
start_node
popd >/dev/null
"${@:2}"
