#!/usr/bin/env bash
# Builds all that a release holds into a folder, and publishes nothing. One commit and one Go version give the same bytes anywhere.
#
# Usage: hack/dist.sh VERSION FOLDER [OS_ARCH...]
# Written for bash 3.2, which is what macOS has.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
export VERSION=${1:?give a version} TZ=UTC
out=${2:?give a folder}
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
commit_time() { git log -1 --date="format-local:$1" --format=%cd; }
COMMIT_DATE=$(commit_time %Y-%m-%dT%H:%M:%SZ)
COMMIT_SECONDS=$(git log -1 --format=%ct)
export COMMIT_DATE COMMIT_SECONDS
mkdir "$work/release"

# GoReleaser has no flag for either setting. Its folder holds logs with the time of the run, and so is not the result.
edits=(-e "s|^dist: .*|dist: $work/goreleaser|")
if [[ $# -gt 0 ]]; then
	edits+=(-e "s|targets: .*|targets: [$(IFS=, && echo "$*")]|")
fi
sed "${edits[@]}" .goreleaser.yaml >"$work/goreleaser.yaml"
# Go uses every core for one build, and six at once only take six times the memory.
.tools/bin/goreleaser release --snapshot --parallelism 1 --timeout 2h --config "$work/goreleaser.yaml"
find "$work/goreleaser" -maxdepth 1 \( -name '*.tar.gz' -o -name '*.zip' \) -exec cp {} "$work/release" \;

# Helm stores each file's time.
cp -R deploy/helm/churn-exporter "$work/chart"
find "$work/chart" -exec touch -t "$(commit_time %Y%m%d%H%M.%S)" {} +
.tools/bin/helm package "$work/chart" --destination "$work/release" >/dev/null
cp deploy/prometheus/rules.yaml dashboards/*.json "$work/release"

(cd "$work/release" && LC_ALL=C && shasum -a 256 -- * >../checksums.txt && mv ../checksums.txt .)
mkdir -p "$out"
cp "$work/release"/* "$out"
cat "$out/checksums.txt"
