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

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
	deb-systemd-invoke restart proctor.service || echo "Proctor did not start; 'journalctl -u proctor' says why." >&2
	# The snippet may have new routes.
	if [ -n "$2" ] && grep -Rqs snippets/proctor.conf /etc/nginx/sites-enabled /etc/nginx/conf.d; then
		systemctl try-reload-or-restart nginx.service || true
	fi
fi
[ -n "$2" ] || echo "Proctor's address is http://127.0.0.1:8080. For a key, run: sudo proctor account add NAME"
