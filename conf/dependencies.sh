#!/bin/sh
# Usage: dependencies.sh GROUP_OR_PACKAGE...
# Installs the Debian packages that are missing. Elsewhere it names them and lets the build try.
set -eu

packages() {
	case $1 in
	build) echo gcc libc6-dev libfcgi-dev libjson-c-dev libsqlite3-dev libseccomp-dev libcgroup-dev \
		libsodium-dev libinih-dev libpcre2-dev libcurl4-openssl-dev zlib1g-dev ;;
	run) echo nginx curl python3 python3-numpy python3-pytest g++ libssl-dev ;;
	test) echo libcmocka-dev python3-requests python3-pytest-xdist openssl ;;
	bench) echo bubblewrap ;;
	lint) echo clang-format clang-tidy flake8 mypy shellcheck libcmocka-dev ;;
	qemu) echo qemu-system-x86 busybox-static cpio kmod xz-utils zstd ;;
	*) echo "$1" ;;
	esac
}

wanted=$(for group; do packages "$group"; done)
if ! command -v dpkg-query >/dev/null; then
	echo "Not a Debian or Ubuntu system. Proctor needs your distribution's equivalents of: $wanted" >&2
	exit 0
fi

missing=
for package in $wanted; do
	dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
		missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
echo "Installing:$missing"
$sudo apt-get update -qq
# shellcheck disable=SC2086 # one word per package
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
	-o DPkg::Lock::Timeout=600 $missing >/dev/null
