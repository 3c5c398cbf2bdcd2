#!/bin/bash
# Builds the image with podman, on a base made by debootstrap. Runs it as docs/install.md says, and with less.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"
cd "$here/../.."

podman=(podman --cgroup-manager cgroupfs --events-backend none --network-config-dir "$work/networks")
# Containers, their bridge and their published ports are in a network of the test's own.
private() {
	nsenter --net=/run/private-network "$@"
}
docker() {
	private "${podman[@]}" "$@"
}

job() {
	private curl -sS --noproxy '*' http://127.0.0.1:8080/run_code -u "verl:$key" \
		-d "{\"code\": \"$1\", \"language\": \"${2:-python}\", \"run_timeout\": ${3:-30}}"
}

is_ready() {
	docker logs proctor | grep "is ready"
}

# Usage: refused TEXT OPTION...
refused() {
	local status=0
	private timeout 120 "${podman[@]}" run --rm --network none "${@:2}" proctor >"$work/out" 2>&1 || status=$?
	[ "$status" = 1 ] || fail "exit status $status with ${*:2}: $(cat "$work/out")"
	expect "$1" cat "$work/out"
}

unpack_tree
for directory in /run /dev/shm /var/lib/containers /var/lib/cni; do
	mkdir -p "$directory" "$work/host$directory"
	mount --bind "$work/host$directory" "$directory"
done
[ -e /etc/resolv.conf ] || install -D -m 644 "$tree/etc/resolv.conf" "$(readlink -m /etc/resolv.conf)"
touch /run/private-network
unshare --net=/run/private-network ip link set lo up

step "building"
tar -C "$tree" -c . |
	docker import -q --change 'ENV NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt' - localhost/base
"${podman[@]}" build --network host --build-arg BASE=localhost/base -f conf/packaging/Containerfile -t proctor . \
	>"$work/build.log" 2>&1 || fail "$(tail -n 40 "$work/build.log")"
expect "proctor " docker run --rm --network none proctor --version

step "the documented command"
documented=$(sed -n '/^docker run/,/[^\\]$/p' docs/install.md)
eval "$documented"
eventually 120 is_ready
key=$(docker logs proctor 2>&1 | grep -o 'pk_[0-9a-f]*' | sed -n 1p)
expect '"stdout":"True\n"' job "print('warm.so' in open('/proc/self/maps').read())"
expect '"return_code":7' job 'int main() { return 7; }' cpp
expect '"reason":"memory_limit"' job "b'x' * (2 << 30)"
expect '"reason":"time_limit"' job 'while True: pass' python 0.2
expect "22 of 22" docker exec proctor proctor dataset check starter --key "$key"

step "it stops cleanly, and the volume keeps the key"
docker stop -t 60 proctor
expect "exit 0" docker inspect -f 'exit {{.State.ExitCode}}' proctor
docker rm proctor
eval "$documented"
eventually 120 is_ready
expect '"stdout":"42\n"' job 'print(42)'
docker rm -f proctor

step "with less, it explains and exits"
refused "CAP_SYS_ADMIN CAP_NET_ADMIN CAP_SYS_PTRACE"
# shellcheck disable=SC2016 # backquotes of Markdown
needed=$(sed -n 's/^| `\([A-Z_]*\)` |.*/\1/p' docs/install.md)
[ "$(wc -w <<<"$needed")" -ge 4 ] || fail "docs/install.md lists no capabilities"
for capability in $needed; do
	refused "needs CAP_$capability too" --cap-drop ALL --cap-add "$(grep -vx "$capability" <<<"$needed" | paste -sd,)"
done
least=(--cap-drop ALL --cap-add "$(paste -sd, <<<"$needed")" --security-opt no-new-privileges)
echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["pivot_root"], "action": "SCMP_ACT_ERRNO"}]}' >"$work/profile"
refused "container" "${least[@]}" --security-opt "seccomp=$work/profile"

step "the documented capabilities are enough by themselves"
expect "ok       warm Python" docker run --rm --network none "${least[@]}" proctor doctor
