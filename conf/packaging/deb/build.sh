#!/bin/sh
# Usage: build.sh BUILD_DIR REVISION
# Writes BUILD_DIR/proctor_VERSION-REVISION_ARCH.deb, in place of any earlier one. Run it from the top of the source tree.
set -eu
umask 022
build=$(realpath "$1")
source=$(dirname "$0")
version=$("$build/proctor" --version | cut -d' ' -f2)-$2
architecture=$(dpkg --print-architecture)
work=$(mktemp -d "$build/deb.XXXXXX")
trap 'rm -rf "$work"' EXIT
root=$work/debian/proctor

conf/packaging/install.sh install "$build/proctor" "$root" /usr
strip --remove-section=.comment "$root/usr/bin/proctor"
gzip -9n "$root"/usr/share/man/man?/*
move() {
	mkdir -p "$(dirname "$root/$2")"
	mv "$root/$1" "$root/$2"
}
move usr/share/proctor/proctor.conf etc/proctor/proctor.conf
move usr/share/proctor/nginx-snippet.conf etc/nginx/snippets/proctor.conf
move usr/share/proctor/nginx-site.conf etc/nginx/sites-available/proctor
move usr/share/zsh/site-functions/_proctor usr/share/zsh/vendor-completions/_proctor
# Debian 12's deb-systemd-helper looks here, and later releases accept it.
move usr/lib/systemd/system/proctor.service lib/systemd/system/proctor.service
cat "$source/copyright" "$build/console/licenses.txt" >"$root/usr/share/doc/proctor/copyright"
find "$root" -type d -empty -delete

# dpkg-shlibdeps sees only what is linked, so a stub links every library that the program names, to load or to link.
libraries=$(strings "$root/usr/bin/proctor" | grep -Ex 'lib[[:alnum:]_+-]+\.so(\.[0-9]+)+' | sort -u | sed 's/^/-l:/')
# shellcheck disable=SC2086 # one word per library
echo 'int main(void) { return 0; }' | "${CC:-cc}" -x c -o "$root/stub" - -Wl,--no-as-needed $libraries
touch "$work/debian/control"
mkdir "$root/DEBIAN"
depends=$(cd "$work" && dpkg-shlibdeps --warnings=0 -O "$root/usr/bin/proctor" "$root/stub")
rm "$root/stub"

sed -e "s/@VERSION@/$version/" -e "s/@ARCHITECTURE@/$architecture/" -e "s/@SIZE@/$(du -sk "$root" | cut -f1)/" \
	-e "s/@LIBRARIES@/${depends#*=}/" -e "s/@MAINTAINER@/${DEBFULLNAME:-Proctor} <${DEBEMAIL:-root@localhost}>/" \
	"$source/control" >"$root/DEBIAN/control"
for script in postinst prerm postrm; do
	install "$source/$script.sh" "$root/DEBIAN/$script"
done
(cd "$root" && find etc -type f | sort | sed 's|^|/|' >DEBIAN/conffiles &&
	find lib usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)

rm -f "$build"/proctor_*.deb
dpkg-deb --root-owner-group --build "$root" "$build/proctor_${version}_$architecture.deb"
