#!/bin/sh
# Usage: install_test.sh PREFIX
# Runs the quickstart and the examples in the docs from a module outside the checkout, with cgo and without.
set -eu
source=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$1" "$scratch/prefix"
cp -R "$source" "$scratch/roster"
mkdir -p "$scratch/app/docs1" "$scratch/app/docs2"
cd "$scratch/app"
export PKG_CONFIG_PATH="$scratch/prefix/lib/pkgconfig"

cp "$source/examples/quickstart/main.go" .
awk '/^```/ { file = /^```go$/ ? "docs" ++n "/main.go" : ""; next } file { print >file }' "$source/../../docs/go.md"
cp -R "$source/../../target/fixtures/3.6.14/learner/data-dir.m1" default.etcd
go mod init app
go mod edit -replace raft-roster/roster=../roster
go mod tidy
if grep bbolt go.mod; then exit 1; fi

examples() {
  # The ID is that of etcd's default cluster.
  go run . default=http://localhost:2380 etcd-cluster >output
  grep -q '^cluster cdf818194e3a8c32$' output
  grep -q '^reopened with 2 members, 1 of them learning$' output
  go run ./docs1 | grep -q '^not now: '
  go run ./docs2 >output
  sed -n 's|.*Println.*// ||p' docs2/main.go | diff - output
}

examples
if go list -deps . | grep wazero; then exit 1; fi

# From here on there is only Go and the vendor folder.
go mod vendor
rm -rf "$scratch/prefix" "$scratch/roster"
export CGO_ENABLED=0 CC=false
examples
for platform in linux/arm64 darwin/arm64 windows/amd64; do
  GOOS=${platform%/*} GOARCH=${platform#*/} go build -o cross .
done
echo "the installed Go package works"
