#!/bin/sh
# Puts etcd 3.4's server or client at the given path, which ends in /etcd or /etcdctl.
# 3.4 is not a usable Go module, so it comes from PATH or from Debian 12.
set -eu

target=$1
program=${target##*/}
case $program in
etcd) package=etcd-server version_argument=--version ;;
etcdctl) package=etcd-client version_argument=version ;;
*) echo "usage: $0 DIR/etcd | DIR/etcdctl" >&2 && exit 2 ;;
esac

is_3_4() {
	"$1" "$version_argument" 2>/dev/null | grep -qi "^$program version: 3\.4\."
}

mkdir -p "$(dirname "$target")"
if found=$(command -v "$program") && is_3_4 "$found"; then
	install "$found" "$target"
	exit
fi

# The package is unpacked, never installed: installing it would start a service.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
download() {
	(cd "$scratch" && apt-get -qq download "$package" && dpkg -x ./*.deb .)
}
# A new machine has no package lists yet.
if { download || { apt-get -qq update && download; }; } && is_3_4 "$scratch/usr/bin/$program"; then
	install "$scratch/usr/bin/$program" "$target"
else
	echo "$program 3.4 is not on PATH, and apt-get gave no $package 3.4." >&2
	echo "Put $program 3.4 on PATH or, on Debian 12, run 'apt-get update' and try again." >&2
	exit 1
fi
