#!/bin/sh
# Usage: install.sh BUILD_DIR PREFIX. The prefix may be moved afterwards.
set -eu
here=$(dirname "$0") built=$1 prefix=$2

case $(uname) in
Darwin) shared=libroster.dylib versioned=libroster.0.dylib ;;
*) shared=libroster.so versioned=libroster.so.0 ;;
esac
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$here/../Cargo.toml")

install -d "$prefix/include" "$prefix/lib/pkgconfig"
install -m 644 "$here/include/roster.h" "$prefix/include"
install -m 644 "$built/libroster.a" "$prefix/lib"
install -m 755 "$built/$shared" "$prefix/lib/$versioned"
ln -sf "$versioned" "$prefix/lib/$shared"
sed "s/@VERSION@/$version/" "$here/roster.pc.in" >"$prefix/lib/pkgconfig/roster.pc"
