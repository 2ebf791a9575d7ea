#!/usr/bin/env bash
# Makes the programs that the demo, tests and benchmarks run reachable in
# .tools/bin. A program in $KUBEBUILDER_ASSETS or on PATH is linked; any other is
# built from its module in hack/tools or installed from conda-forge.
#
# Usage: hack/tools.sh [TOOL...]
# Written for bash 3.2, which is what macOS has.
set -euo pipefail

kubernetes_version=1.34.3
helm_version=4.2.0
golangci_lint_version=2.12.2
goreleaser_version=2.11.2

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools
bin=$tools/bin

say() { echo "tools: $*" >&2; }

# suitable TOOL FILE rejects versions that are known not to work.
suitable() {
	case $1 in
	# Before 3.5.13, etcd cannot serve the API server's streaming lists.
	etcd) [[ $("$2" --version) =~ etcd\ Version:\ 3\.(5\.(1[3-9]|[2-9][0-9])|[6-9]\.) ]] ;;
	# kubectl supports servers within one minor version of its own.
	kubectl) [[ $("$2" version --client) =~ Client\ Version:\ v1\.3[3-5]\. ]] ;;
	# Each release finds other things, so everyone must run the same one.
	golangci-lint) [[ $("$2" version) == *"version $golangci_lint_version "* ]] ;;
	esac
}

link_installed() {
	local found
	for found in "${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS/$1}" "$(command -v "$1" || true)"; do
		if [[ -x $found && ! $found -ef $bin/$1 ]] && suitable "$1" "$found"; then
			ln -sf "$(cd "$(dirname "$found")" && pwd)/$1" "$bin/$1"
			return 0
		fi
	done
	return 1
}

# build TOOL PACKAGE
build() {
	say "building $1"
	go build -C "$root/hack/tools/$1" -o "$bin/$1" "$2"
}

conda_client() {
	command -v micromamba || command -v mamba || command -v conda
}

# from_conda TOOL PACKAGE VERSION
from_conda() {
	local client prefix=$tools/conda/$2-$3
	if ! client=$(conda_client); then
		say "$1 is not on PATH, and there is no micromamba, mamba or conda to fetch it with."
		say "Install micromamba (brew install micromamba) and run this again, or put $1 $3 on PATH."
		if [[ $2 == kubernetes-* ]]; then
			say "This works too: export KUBEBUILDER_ASSETS=\$(setup-envtest use -p path ${kubernetes_version%.*})"
		fi
		return 1
	fi
	if [[ ! -x $prefix/bin/$1 ]]; then
		say "installing $2 $3 from conda-forge"
		rm -rf "$prefix"
		"$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2=$3" >&2
	fi
	ln -sf "../conda/$2-$3/bin/$1" "$bin/$1"
}

fetch() {
	case $1 in
	etcd) build etcd go.etcd.io/etcd/server/v3 ;;
	kube-state-metrics) build kube-state-metrics k8s.io/kube-state-metrics/v2 ;;
	kube-apiserver) from_conda "$1" kubernetes-server "$kubernetes_version" ;;
	kube-controller-manager)
		# setup-envtest does not ship it, and most things run without.
		if conda_client >/dev/null; then
			from_conda "$1" kubernetes-server "$kubernetes_version"
		else
			say "no $1 and no micromamba to fetch it with: the demo runs without it, and tests that need it are skipped"
		fi
		;;
	kubectl) from_conda "$1" kubernetes-client "$kubernetes_version" ;;
	helm) from_conda "$1" kubernetes-helm "$helm_version" ;;
	golangci-lint) from_conda "$1" golangci-lint "$golangci_lint_version" ;;
	goreleaser) from_conda "$1" goreleaser "$goreleaser_version" ;;
	*)
		say "unknown tool '$1': choose from etcd, kube-apiserver, kube-controller-manager, kubectl, helm, golangci-lint, goreleaser, kube-state-metrics"
		return 2
		;;
	esac
}

if [[ $# -eq 0 ]]; then
	set -- etcd kube-apiserver kube-controller-manager kubectl helm goreleaser
fi
mkdir -p "$bin"
for tool in "$@"; do
	if [[ -x $bin/$tool ]] && suitable "$tool" "$bin/$tool"; then
		continue
	fi
	if ! link_installed "$tool"; then
		# A build would otherwise write through a stale link.
		rm -f "$bin/$tool"
		fetch "$tool"
	fi
done
