#!/usr/bin/env bash
# Sourced by the checks that need a bare Debian 12. It gives them the image `debian-base`, a scratch folder
# `work`, and a buildah that keeps its storage there. They need root, but no container engine or registry.
((EUID == 0)) || { echo "$0 needs root" >&2; exit 1; }
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${BITLATHE_BUILD_DIR:-$root/build}")
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf --one-file-system "$work"' EXIT

export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker  # The OCI format has no health check.
buildah() { command buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" "$@"; }

if [[ ! -f $build/debian-base.tar ]]; then
  mmdebstrap --quiet --variant=apt bookworm "$work/base.tar"
  mv "$work/base.tar" "$build/debian-base.tar"
fi
empty=$(buildah from scratch)
buildah add --quiet "$empty" "$build/debian-base.tar" /
buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin --env LANG=C.UTF-8 "$empty"
buildah commit --quiet --rm "$empty" debian-base >/dev/null
