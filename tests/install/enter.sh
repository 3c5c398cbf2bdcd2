#!/bin/sh
# Usage: enter.sh TREE COMMAND...
# In new mount and PID namespaces: makes TREE the root, as a container runtime would. A chroot would not do, since it
# allows no user namespace. The kernel's settings are read-only there, and the clock and modules out of reach.
set -eu
tree=$1
shift
mount --bind "$tree" "$tree"
cd "$tree"
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount --rbind /sys sys
mount -o remount,bind,ro sys
[ "$(stat -fc %T sys/fs/cgroup)" != tmpfs ] || mount -o remount,bind,ro sys/fs/cgroup
mount -t tmpfs -o mode=755 run run
mount -t tmpfs -o mode=755 dev dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr dev/
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
mount -t tmpfs shm dev/shm
ln -s pts/ptmx dev/ptmx
pivot_root . .
umount -l .
cd /
exec setpriv --bounding-set -sys_time,-sys_module,-sys_boot,-sys_rawio,-syslog env -i container=test HOME=/root \
	LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$@"
