# shellcheck shell=bash
# Sourced by the installation tests, which take the build directory as their argument. It runs the test again in cgroups
# of its own, beneath the caller's, and in namespaces where those are the root. So systemd and podman can do as they
# like, and no process or mount outlives the test.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$1

step() {
	echo "== $*"
}

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

# Usage: expect TEXT COMMAND...    The command must succeed, and print the text.
expect() {
	local output
	output=$("${@:2}" 2>&1) || fail "${*:2}: $output"
	[[ $output == *"$1"* ]] || fail "no '$1' from ${*:2}: $output"
}

# Usage: eventually SECONDS COMMAND...
eventually() {
	local deadline=$((SECONDS + $1))
	until "${@:2}" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "gave up waiting for: ${*:2}"
		sleep 0.5
	done
}

# Prints "MOUNT_POINT OWN_GROUP" for each hierarchy that is mounted.
hierarchies() {
	local controllers group
	while IFS=: read -r _ controllers group; do
		if [ -n "$controllers" ]; then
			findmnt -nf -o TARGET -t cgroup -O "$controllers"
		else
			findmnt -nf -o TARGET -t cgroup2
		fi | sed "s|\$| $group|" || true
	done </proc/self/cgroup
}

remove_groups() {
	local mount group
	while read -r mount group; do
		find "$mount$group/install-test-$$" -depth -type d -exec rmdir {} +
	done < <(hierarchies)
}

enter_groups() {
	local mount group setting
	while read -r mount group; do
		mkdir "$mount$group/install-test-$$"
		for setting in cpuset.cpus cpuset.mems; do
			[[ $mount != */cpuset ]] || cat "$mount$group/$setting" >"$mount$group/install-test-$$/$setting"
		done
		echo "$BASHPID" >"$mount$group/install-test-$$/cgroup.procs"
	done <<<"$(hierarchies)"
}

# A mount that is made in the new cgroup namespace shows only our own groups.
remount_groups() {
	local mount type options
	while read -r mount type options; do
		umount "$mount"
		mount -t "$type" -o "$(sed -E 's/,(release_agent=[^,]*|nsdelegate|memory_[a-z_]*)//g' <<<"$options")" "$type" "$mount"
	done <<<"$(findmnt -nl -o TARGET,FSTYPE,FS-OPTIONS -t cgroup,cgroup2)"
}

if [ -z "${INSTALL_TEST_WORK-}" ]; then
	INSTALL_TEST_WORK=$(mktemp -d "$build/install-test.XXXXXX")
	export INSTALL_TEST_WORK
	trap 'rm -rf --one-file-system "$INSTALL_TEST_WORK"; remove_groups' EXIT
	(enter_groups && exec unshare --cgroup --mount --pid --fork --kill-child --mount-proc "$0" "$@")
	echo "${0##*/}: passed"
	exit
fi
remount_groups
work=$INSTALL_TEST_WORK
tree=$work/tree

# A fresh system, with this machine's way of reaching its mirrors.
unpack_tree() {
	mkdir "$tree"
	tar -C "$tree" --numeric-owner -xf "$build/base.tar"
	cp /etc/resolv.conf "$tree/etc/"
	echo "127.0.0.1 localhost $(hostname)" >"$tree/etc/hosts"
	apt-config dump | grep -E '^Acquire::(Check-|https?::Proxy)' >"$tree/etc/apt/apt.conf.d/90host" || true
	mkdir -p "$tree/usr/local/share"
	[ ! -d /usr/local/share/ca-certificates ] || cp -r /usr/local/share/ca-certificates "$tree/usr/local/share/"
}

# Runs a command as PID 1 of the tree.
in_tree() {
	unshare --mount --pid --ipc --uts --fork --kill-child "$here/enter.sh" "$tree" "$@"
}

apt_install() {
	in_tree apt-get update -qq
	in_tree apt-get install -y -qq --no-install-recommends "$@" >"$work/apt.log" 2>&1 || fail "$(tail -n 30 "$work/apt.log")"
}
