#!/usr/bin/env bash
# Builds the Dockerfile with buildah and runs the result, with no registry and no
# container engine. The local Go toolchain stands in for the Go base image, and
# scratch for the runtime image. Linux only, as root.
#
# Usage: hack/image-check.sh [ARCH...]    (default: this machine's)
# An image for another architecture is built and inspected, but not run.
# With IMAGE_ARCHIVE set, this machine's image is saved there as localhost/churn-exporter:checked.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
native=$(go env GOHOSTARCH)
version=0.0.0-image-check

fail() {
	echo "image-check: $*" >&2
	exit 1
}

# expect WHAT GOT PATTERN
expect() {
	[[ $2 =~ $3 ]] || fail "$1: got '$2', want /$3/"
}

command -v buildah >/dev/null || fail "buildah is not on PATH (apt-get install buildah)"
[[ $EUID -eq 0 ]] || fail "chroot isolation needs root"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

# The stand-in holds only a shell. Go and its caches are mounted, because the vfs
# driver would copy them for every stage. It is always native, but claims the
# target's architecture, because buildah 1.28 lets --platform override FROM's.
make_go_image() {
	local container tree file
	container=$(buildah from scratch)
	tree=$(buildah mount "$container")
	install -d -m 1777 "$tree/tmp"
	for file in /bin/sh $(ldd /bin/sh | grep -o '/[^ ]*'); do
		install -D "$file" "$tree$file"
	done
	buildah config --arch "$1" --env PATH=/goroot/bin:/bin --env GOROOT=/goroot --env GOMODCACHE=/gomod --env GOCACHE=/gocache \
		--env HOME=/tmp --env GOPROXY=off --env GOTOOLCHAIN=local "$container"
	buildah commit --quiet --rm "$container" localhost/go-stand-in >/dev/null
}

check() {
	local arch=$1 image=localhost/churn-exporter:$1 container binary settings
	buildah build --quiet --network host --pull-never --platform "linux/$arch" --tag "$image" \
		--build-arg GO_IMAGE=localhost/go-stand-in --build-arg RUNTIME_IMAGE=scratch --build-arg VERSION=$version \
		--volume "$(go env GOROOT):/goroot:ro" --volume "$(go env GOMODCACHE):/gomod" --volume "$(go env GOCACHE):/gocache" \
		"$root" >/dev/null

	expect "architecture, user and entry point" \
		"$(buildah inspect --type image --format '{{.OCIv1.Architecture}} {{.OCIv1.Config.User}} {{index .OCIv1.Config.Entrypoint 0}}' "$image")" \
		"^$arch 65532:65532 /churn-exporter$"
	container=$(buildah from --pull-never --arch "$arch" "$image")
	binary=$(buildah mount "$container")/churn-exporter
	settings=$(go version -m "$binary")
	expect "the binary's architecture" "$settings" "GOARCH=$arch"
	expect "cgo" "$settings" "CGO_ENABLED=0"

	if [[ $arch == "$native" ]]; then
		# scratch has no loader, so this also shows that the binary is static.
		expect "--version" "$(buildah run --network host "$container" -- /churn-exporter --version)" "$version"
		expect "analyze" "$(buildah run --network host "$container" -- /churn-exporter analyze --writes --output json - <<-'EOF'
			{"type":"ADDED","time":"2024-01-01T00:00:00Z","object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","namespace":"a","uid":"a","resourceVersion":"1"},"data":{"at":"2024-01-01T00:00:00Z"}}}
			{"type":"MODIFIED","time":"2024-01-01T00:00:09Z","object":{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a","namespace":"a","uid":"a","resourceVersion":"2"},"data":{"at":"2024-01-01T00:00:09Z"}}}
		EOF
		)" timestamp-only
		if [[ -n ${IMAGE_ARCHIVE:-} ]]; then
			buildah push --quiet "$image" "docker-archive:$IMAGE_ARCHIVE:localhost/churn-exporter:checked"
		fi
	fi
	echo "image-check: linux/$arch passed, $(($(stat -c %s "$binary") / 1024 / 1024)) MiB"
}

go -C "$root" mod download
for arch in "${@:-$native}"; do
	make_go_image "$arch"
	check "$arch"
done
