#!/bin/sh
# Usage: install.sh PREFIX. Moves a copy of it outside the checkout, and runs the quickstart against that.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$1" "$scratch/prefix"
cd "$scratch"
export PKG_CONFIG_PATH="$scratch/prefix/lib/pkgconfig"

# The ID is that of etcd's default cluster.
check() {
	"$1" default=http://localhost:2380 etcd-cluster >output
	grep -q '^cluster cdf818194e3a8c32$' output
	grep -q '^reopened with 2 members, 1 of them learning$' output
	if "$1" default=nonsense 2>output; then exit 1; fi
	grep -q 'invalid URL' output
}

cp "$source/examples/quickstart.c" .
${CC:-cc} -o shared quickstart.c $(pkg-config --cflags --libs roster)
check ./shared

printf '#include <roster.h>\n#include <cstdio>\nint main() { std::puts(roster_library_version()); }\n' >linkage.cpp
${CXX:-c++} -o linkage linkage.cpp $(pkg-config --cflags --libs roster)
test "$(./linkage)" = "$(pkg-config --modversion roster)"

find prefix/lib -name 'libroster.*' ! -name libroster.a -exec rm {} +
${CC:-cc} -o static quickstart.c $(pkg-config --static --cflags --libs roster)
check ./static
echo "the installed C library works"
