#!/bin/sh
# Usage: install.sh install|uninstall PROGRAM DESTDIR PREFIX
# Writes only beneath DESTDIR/PREFIX, so never a machine's configuration. Run it from the top of the source tree.
set -eu
umask 022
action=$1 program=$2 prefix=$4 top=$3$4

unit() {
	sed "s|@BINDIR@|$prefix/bin|" conf/packaging/proctor.service
}

conf_manual() {
	awk -v version="$("$program" --version | cut -d' ' -f2)" -f conf/packaging/conf-manual.awk conf/proctor.conf
}

# The routes of nginx.conf.sample, to include in any server block.
nginx_snippet() {
	printf '# Proctor, for a server block of its own. Keep client_max_body_size equal to max_body_mb.\n'
	sed -n -e 's/^\t\t//' -e '/^client_max_body_size/p' -e '/^# BEGIN routes/,/^# END routes/{
		s|fastcgi_pass proctor;|fastcgi_pass unix:/run/proctor/fcgi.sock;|
		/^# [A-Z]* routes/!p
	}' nginx.conf.sample
}

generate() {
	"$program" "$@" --config /dev/null
}

# Usage: put MODE PATH COMMAND...    The rename lets a running program be replaced.
put() {
	mode=$1 path=$top/$2
	shift 2
	if [ "$action" = uninstall ]; then
		rm -f "$path"
		return
	fi
	mkdir -p "${path%/*}"
	"$@" >"$path.new" || { rm -f "$path.new" && exit 1; }
	chmod "$mode" "$path.new"
	mv -f "$path.new" "$path"
}

put 755 bin/proctor cat "$program"
put 644 lib/systemd/system/proctor.service unit
put 644 share/man/man1/proctor.1 generate manual
put 644 share/man/man5/proctor.conf.5 conf_manual
put 644 share/bash-completion/completions/proctor generate completion bash
put 644 share/zsh/site-functions/_proctor generate completion zsh
put 644 share/fish/vendor_completions.d/proctor.fish generate completion fish
put 644 share/proctor/proctor.conf cat conf/packaging/packaged.conf
put 644 share/proctor/nginx-site.conf cat conf/packaging/nginx-site.conf
put 644 share/proctor/nginx-snippet.conf nginx_snippet

# As in the source tree, so that the pages' links work.
find README.md CONTRIBUTING.md LICENSE docs nginx.conf.sample conf/*.conf datasets/verl_reward.py -type f |
	while read -r file; do
		put 644 "share/doc/proctor/$file" cat "$file"
	done

[ "$action" = install ] || rm -rf "$top/share/proctor" "$top/share/doc/proctor"
