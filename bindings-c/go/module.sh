#!/bin/sh
# The WebAssembly module that the Go package embeds. Run it from the top of the repository.
#
#   module.sh build FILE    builds the C library for WebAssembly
#   module.sh digest        prints a digest of all that such a build is made from
set -eu
target=wasm32-unknown-unknown

build() {
  # Each handle has an instance, and so a stack, of its own. The default stack of 1 MiB would be most of it.
  flags="--cfg roster_guest -C link-arg=-zstack-size=262144"
  # Panic messages name source files, which must not show where the builder keeps them.
  cargo fetch --locked -q --target $target
  for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
    flags="$flags --remap-path-prefix=$registry=crates"
  done
  RUSTFLAGS=$flags .ci/wasm-cargo rustc --locked -q -p roster-c --crate-type cdylib --profile go --target $target
  cp target/wasm/$target/go/roster.wasm "$1"
  chmod -x "$1"
}

digest() {
  {
    cargo tree --locked -q -p roster-c --target $target --edges normal --prefix none | cut -d' ' -f1,2 | LC_ALL=C sort -u
    sed -n '/^\[profile/,$p' Cargo.toml
    find core/src core/Cargo.toml bindings-c/src bindings-c/Cargo.toml bindings-c/go/module.sh \
      -path core/src/sim -prune -o -path core/src/driver -prune -o -type f -print | LC_ALL=C sort | xargs git hash-object
  } | git hash-object --stdin
}

"$@"
