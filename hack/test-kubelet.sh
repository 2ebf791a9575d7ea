#!/usr/bin/env bash
# Builds the Dockerfile, and runs test/kubelet/chart.sh with that image on a node with a real kubelet.
#
# Usage: hack/test-kubelet.sh [VERSION]    (a Kubernetes version on conda-forge)
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
version=${1:-1.34.3}
prefix=$root/.tools/conda/kubernetes-node-$version

if [[ ! -x $prefix/bin/kubelet ]]; then
	if ! client=$(command -v micromamba || command -v mamba || command -v conda); then
		echo "test-kubelet: micromamba, mamba or conda is needed to fetch Kubernetes" >&2
		exit 2
	fi
	rm -rf "$prefix"
	"$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
		"kubernetes-server=$version" "kubernetes-node=$version"
fi

work=$(mktemp -d)
mkdir "$work/images" "$work/bin"
ln -s "$root/bin/churn-exporter" "$work/bin/kubectl-churn"
export PATH=$work/bin:$prefix/bin:$root/.tools/bin:$PATH

IMAGE_ARCHIVE=$work/images/churn-exporter.tar "$root/hack/image-check.sh"
if ! "$root/hack/node.sh" "$work" "$root/test/kubelet/chart.sh" "$work"; then
	echo "test-kubelet: failed on Kubernetes $version; the logs are in $work/log" >&2
	exit 1
fi
rm -rf "$work"
echo "test-kubelet: passed on Kubernetes $version"
