#!/usr/bin/env bash
# Runs the end-to-end tests and the chart's install test on older API servers from conda-forge.
#
# Usage: hack/test-older.sh [VERSION...]
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if ! client=$(command -v micromamba || command -v mamba || command -v conda); then
	echo "test-older: micromamba, mamba or conda is needed to fetch the servers" >&2
	exit 2
fi
if [[ $# -eq 0 ]]; then
	set -- 1.29.4 1.30.3 1.31.4 1.32.3 1.33.4
fi

failed=""
for version in "$@"; do
	prefix=$root/.tools/conda/kubernetes-server-$version
	if [[ ! -x $prefix/bin/kube-apiserver ]]; then
		rm -rf "$prefix"
		"$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "kubernetes-server=$version"
	fi
	"$prefix/bin/kube-apiserver" --version
	export CHURN_KUBERNETES_BIN=$prefix/bin
	go test -C "$root/test" -count=1 -timeout 20m ./e2e || failed="$failed $version/e2e"
	go test -C "$root/test" -count=1 -timeout 20m -run '^TestInstall$' ./ship || failed="$failed $version/chart"
done
if [[ -n $failed ]]; then
	echo "test-older: failed:$failed" >&2
	exit 1
fi
