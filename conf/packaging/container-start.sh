#!/bin/sh
# The image's entry point. Its arguments are proctor's; options alone are those of `serve`.
set -eu
case ${1:--} in
serve) shift && set -- serve --fail-fast --listen 0.0.0.0:8080 "$@" ;;
--help | --version) ;;
-*) set -- serve --fail-fast --listen 0.0.0.0:8080 "$@" ;;
esac

# The engine mounts the container's own cgroups read-only. If they stay so, proctor says what is missing.
findmnt -nl -o TARGET -t cgroup,cgroup2 -O ro | while read -r path; do
	mount -o remount,bind,rw "$path" 2>/dev/null || true
done
exec proctor "$@"
