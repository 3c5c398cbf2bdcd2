#!/bin/bash
# Runs the README's two commands from a clone of HEAD, as an ordinary user, in a fresh tree with only git, make and sudo.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
# The tree shares this machine's network, to reach the mirrors.
address=127.0.0.1:$((20000 + RANDOM % 10000))

as_user() {
	in_tree setpriv --reuid reader --regid reader --init-groups env -C /home/reader/proctor HOME=/home/reader \
		PATH=/usr/local/bin:/usr/bin:/bin NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt LISTEN="$address" "$@"
}

step "a fresh tree"
unpack_tree
# Packages start no service of their own.
install /dev/stdin "$tree/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
apt_install ca-certificates git make sudo
in_tree useradd --create-home reader
printf '%s\n' 'reader ALL=NOPASSWD: ALL' 'Defaults env_keep += NODE_EXTRA_CA_CERTS' >"$tree/etc/sudoers.d/reader"
git -c safe.directory='*' clone -q --no-local "$here/../.." "$tree/home/reader/proctor"
in_tree chown -R reader: /home/reader

step "make run"
as_user make run >"$work/run.log" 2>&1 &
until grep -q "is ready" "$work/run.log"; do
	kill -0 $! 2>/dev/null || fail "$(tail -n 40 "$work/run.log")"
	! grep "nothing can run" "$work/run.log" || fail "make run"
	sleep 1
done
expect '"stdout":"42\n"' curl -sS --noproxy '*' "http://$address/run_code" -d '{"code": "print(6*7)", "language": "python"}'
kill "$(pgrep -xo proctor)"
wait $!

step "make test"
as_user make test ARGS="${ARGS-}"
