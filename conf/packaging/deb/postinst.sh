#!/bin/sh
set -e
case $1 in
configure | abort-upgrade | abort-remove | abort-deconfigure) ;;
*) exit 0 ;;
esac

getent passwd proctor >/dev/null ||
	useradd --system --user-group --home-dir /nonexistent --shell /usr/sbin/nologin proctor

# was-enabled is true on a first installation too; an operator's `systemctl disable` survives upgrades.
if deb-systemd-helper --quiet was-enabled proctor.service; then
	deb-systemd-helper enable proctor.service >/dev/null || true
else
	deb-systemd-helper update-state proctor.service >/dev/null || true
fi

# 3 is `proctor upgrade`'s status when no service runs, or one that is too old to be upgraded while it runs.
status=3
[ ! -d /run/systemd/system ] || systemctl daemon-reload || true
if [ -n "$2" ]; then
	status=0
	proctor upgrade ${PROCTOR_UPGRADE_WAIT:+"--wait=$PROCTOR_UPGRADE_WAIT"} || status=$?
fi
if [ $status != 0 ] && [ $status != 3 ]; then
	echo "Proctor was not upgraded. Correct the cause and run 'dpkg --configure proctor', or install the previous package." >&2
	echo "To give running work more time: PROCTOR_UPGRADE_WAIT=SECONDS dpkg --configure proctor" >&2
	[ "$1" != configure ] || exit 1
fi

if [ -d /run/systemd/system ]; then
	if [ $status = 3 ]; then
		[ -z "$2" ] || echo "Starting Proctor afresh."
		deb-systemd-invoke restart proctor.service || echo "Proctor did not start; 'journalctl -u proctor' says why." >&2
	fi
	# A reload closes clients' idle connections, so it is only for a snippet that dpkg has just replaced.
	if [ -n "$2" ] && grep -Rqs snippets/proctor.conf /etc/nginx/sites-enabled /etc/nginx/conf.d &&
		find /etc/nginx/snippets/proctor.conf -newercc /usr/bin/proctor | grep -q .; then
		systemctl try-reload-or-restart nginx.service || true
	fi
fi
[ -n "$2" ] || echo "Proctor's address is http://127.0.0.1:8080. For a key, run: sudo proctor account add NAME"
