#!/bin/bash
# Installs the package in a fresh tree that runs systemd, and takes it through jobs, TLS, an upgrade and removal.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/common.sh"

inside() {
	nsenter --target "$init" --all env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive "$@"
}

# This machine's curl, since one in the tree would hide a missing dependency on libcurl.
request() {
	nsenter --target "$init" --net curl -sS --noproxy '*' --cacert "$work/cert.pem" "$@"
}

job() {
	request "$1/run_code" -H "Authorization: Bearer $key" -d "{\"code\": \"$2\", \"language\": \"${3:-python}\"}"
}

step "a fresh tree, with systemd"
unpack_tree
cp "$build"/proctor_*.deb "$tree/root/first.deb"
apt_install systemd dbus
apt_install --download-only /root/first.deb g++ libssl-dev
in_tree unshare --net /lib/systemd/systemd &
eventually 60 pgrep -xo systemd
init=$(pgrep -xo systemd)
eventually 120 inside systemctl is-active multi-user.target
trap '[ $? = 0 ] || inside journalctl --no-pager -n 40 -u proctor' EXIT

step "installing starts the service"
expect "proctor account add" inside apt-get install -y --no-install-recommends /root/first.deb
expect enabled inside systemctl is-enabled proctor
expect '"status":"ok"' request http://127.0.0.1:8080/api/sandbox/health
expect 401 request -o /dev/null -w '%{http_code}' http://127.0.0.1:8080/run_code -d '{"code": ""}'
inside systemd-analyze verify --man=no proctor.service 2>&1 | (! grep .) || fail "the unit has warnings"
inside systemd-analyze security proctor.service | tail -n 1

step "jobs"
key=$(inside proctor account add first)
expect proctor inside stat -c %U /var/lib/proctor/data/proctor.db
echo "import numpy; print('warm.so' in open('/proc/self/maps').read(), numpy.prod([6, 7]))" >"$tree/root/warm.py"
expect "True 42" inside proctor run /root/warm.py --key "$key" </dev/null
expect '"reason":"memory_limit"' job http://127.0.0.1:8080 "b'x' * (2 << 30)"
expect '"stdout":"42\n"' job http://127.0.0.1:8080 'echo 42' bash
expect "/system.slice/proctor.service" find /sys/fs/cgroup -type d -name 'proctor-*'
expect "22 of 22" inside proctor dataset check starter --key "$key"
expect "system calls" inside proctor doctor

step "a language that is installed later"
inside apt-get install -y -qq --no-install-recommends g++ libssl-dev >/dev/null
expect '"return_code":7' job http://127.0.0.1:8080 'int main() { return 7; }' cpp

step "TLS, through the system's nginx"
mkdir "$tree/etc/proctor/tls"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
	-addext subjectAltName=IP:127.0.0.1 -keyout "$tree/etc/proctor/tls/key.pem" -out "$work/cert.pem" 2>/dev/null
cp "$work/cert.pem" "$tree/etc/proctor/tls/"
inside ln -s ../sites-available/proctor /etc/nginx/sites-enabled/
inside systemctl reload nginx
eventually 30 request -f https://127.0.0.1/api/sandbox/health
expect '"stdout":"42\n"' job https://127.0.0.1 'print(42)'
expect "Open the console" request -f https://127.0.0.1/
expect "<script" request -f https://127.0.0.1/console/

step "systemd restarts it after a crash"
inside systemctl kill --kill-whom=main --signal=KILL proctor
eventually 60 inside sh -c 'systemctl show -p NRestarts proctor | grep =1 && systemctl is-active proctor'
expect '"stdout":"42\n"' job https://127.0.0.1 'print(42)'

# Usage: next_package NAME    From $work/next, with a version that is higher than the last.
next_package() {
	sed -i 's/^Version: .*/&+next/' "$work/next/DEBIAN/control"
	dpkg-deb -Znone --build "$work/next" "$tree/root/$1.deb" >/dev/null
}

main_program() {
	inside stat -Lc %i "/proc/$(inside systemctl show -P MainPID proctor)/exe"
}

step "an upgrade keeps data, configuration and the main process, and loses no request"
echo 'max_timeout_seconds = 77' >>"$tree/etc/proctor/proctor.conf"
dpkg-deb --raw-extract "$tree/root/first.deb" "$work/next"
next_package second
before=$(inside systemctl show -P MainPID proctor)
job https://127.0.0.1 'import time; time.sleep(8); print(42)' >"$work/during" &
long_job=$!
eventually 30 sh -c "find /sys/fs/cgroup -type d -name 'job-*' | grep ."
while [ ! -e "$work/enough" ]; do
	job https://127.0.0.1 'print(42)' 2>&1 || true
	echo
	sleep 0.1
done >"$work/replies" &
client=$!
expect "now runs /usr/bin/proctor" inside dpkg -i /root/second.deb
wait $long_job
expect '"stdout":"42\n"' cat "$work/during"
eventually 30 sh -c "nsenter --target $init --all journalctl -u proctor | grep 'upgrade is complete'"
expect "$(inside stat -c %i /usr/bin/proctor)" main_program
inside systemctl reload proctor

step "a broken package leaves the old version serving, and a good one mends it"
mv "$work/next/usr/bin/proctor" "$work/good"
LC_ALL=C sed 's/server_tokens off/server_tokenz off/' "$work/good" | install /dev/stdin "$work/next/usr/bin/proctor"
next_package broken
! inside dpkg -i /root/broken.deb >"$work/broken" 2>&1 || fail "dpkg did not report the failure"
expect "nginx refuses" cat "$work/broken"
mv "$work/good" "$work/next/usr/bin/proctor"
next_package third
expect "now runs /usr/bin/proctor" inside dpkg -i /root/third.deb
touch "$work/enough"
wait $client
! grep -vF '"stdout":"42\n"' "$work/replies" || fail "requests failed during the upgrades"
[ "$(inside systemctl show -P MainPID proctor)" = "$before" ] || fail "an upgrade restarted the service"

step "a service that cannot be upgraded while it runs is restarted"
inside sh -c 'rm /run/proctor/upgrade-*.sock'
next_package fourth
expect "Restart it once" inside dpkg -i /root/fourth.deb
[ "$(inside systemctl show -P MainPID proctor)" != "$before" ] || fail "the service was not restarted"
expect "equal to 77" request https://127.0.0.1/run_code -u "verl:$key" -d '{"code": "", "run_timeout": 78}'
expect '"reason":"memory_limit"' request https://127.0.0.1/api/sandbox/executions?limit=1000 -u "verl:$key"

step "backup and restore, as docs/operations.md has them"
inside proctor backup /root/proctor.db
inside proctor key revoke "$key"
inside sh -ec 'systemctl stop proctor; mv /var/lib/proctor/data /var/lib/proctor/data.old
	install -d -m 700 /var/lib/proctor/data; install -m 600 /root/proctor.db /var/lib/proctor/data/proctor.db
	systemctl start proctor'
expect '"stdout":"42\n"' job https://127.0.0.1 'print(42)'

step "purging leaves only the data"
expect "still in /var/lib/proctor" inside dpkg --purge proctor
! pgrep proctor || fail "processes are left"
! find /sys/fs/cgroup -name 'proctor*' | grep . || fail "cgroups are left"
! find "$tree"/{etc,usr} -name '*proctor*' ! -path "$tree/etc/proctor" | grep . || fail "files are left"
inside nginx -qt
test -s "$tree/var/lib/proctor/data/proctor.db"
