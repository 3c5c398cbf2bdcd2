#!/bin/sh
set -e
if [ "$1" = purge ]; then
	deb-systemd-helper purge proctor.service >/dev/null || true
	[ "$(readlink /etc/nginx/sites-enabled/proctor)" = "" ] || rm /etc/nginx/sites-enabled/proctor
	# It holds the accounts and the ledger, so only the operator deletes it.
	[ ! -d /var/lib/proctor ] || echo "Proctor's data is still in /var/lib/proctor."
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
