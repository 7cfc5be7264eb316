#!/bin/sh
# Puts promtool at the given path. It comes from PATH, or from Debian's prometheus.
set -eu

mkdir -p "$(dirname "$1")"
if found=$(command -v promtool); then
	install "$found" "$1"
	exit
fi

# The package is unpacked, never installed: installing it would start a service.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
download() {
	(cd "$scratch" && apt-get -qq download prometheus && dpkg -x ./*.deb .)
}
# A new machine has no package lists yet.
if ! { download || { apt-get -qq update && download; }; } || ! install "$scratch/usr/bin/promtool" "$1"; then
	echo "promtool is not on PATH, and apt-get gave no prometheus that has it. Put it on PATH, and try again." >&2
	exit 1
fi
