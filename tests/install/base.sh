#!/bin/sh
# Usage: base.sh TARBALL
# Makes a minimal system of this machine's release, from the mirror that its apt uses, with debootstrap.
set -eu

# shellcheck source=/dev/null
suite=$(. /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016 # apt's own variables
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $suite" 'Component: main' | sed -n 1p)
[ -n "$mirror" ] || { echo "apt knows no mirror of $suite; run apt-get update" >&2; exit 1; }

tree=$(mktemp -d "$1.XXXXXX")
trap 'rm -rf --one-file-system "$tree"' EXIT
chmod 755 "$tree"
unshare --mount debootstrap --variant=minbase "$suite" "$tree" "$mirror" >"$1.log"
rm -f "$tree"/var/cache/apt/archives/*.deb
# The trees are thrown away, so dpkg need not wait for the disk.
echo force-unsafe-io >"$tree/etc/dpkg/dpkg.cfg.d/unsafe-io"
tar -C "$tree" --numeric-owner -cf "$1.part" .
mv "$1.part" "$1"
