# The Go package. Included by the top-level Makefile, after the C library's file.

GO_MODULES := bindings-c/go bindings-c/go/examples/etcdraft
# Go's build cache sees neither pkg-config's answers nor the header, so a flag stands for them.
GO_ENV = PKG_CONFIG_PATH="$(C_PREFIX)/lib/pkgconfig" \
	CGO_CPPFLAGS=-DROSTER_BUILD=$$({ echo "$(C_PREFIX)"; cat bindings-c/include/roster.h; } | cksum | tr ' ' _)

GO_WASM := bindings-c/go/roster.wasm
# wazero's compiler is some ten times slower under the race detector, and is not what is tested.
GO_WASM_RACE := -tags roster_wasm -race -gcflags='github.com/tetratelabs/wazero/...=-race=false'

.PHONY: go-module check-go-module lint-go test-go test-go-wasm test-go-live test-go-install bench-go

lint: lint-go
test: test-go test-go-wasm test-go-live test-go-install

go-module:
	sh bindings-c/go/module.sh build $(GO_WASM)
	sh bindings-c/go/module.sh digest >$(GO_WASM).sources

check-go-module:
	@sh bindings-c/go/module.sh digest | cmp -s - $(GO_WASM).sources || \
		{ echo "$(GO_WASM) is older than its sources: run make go-module, and commit the result" >&2; exit 1; }

lint-go: c-prefix
	@unformatted=$$(gofmt -l bindings-c/go) && test -z "$$unformatted" || { echo "gofmt: $$unformatted" >&2; exit 1; }
	for module in $(GO_MODULES); do $(GO_ENV) go -C $$module vet ./... || exit; done
	CGO_ENABLED=0 go -C bindings-c/go vet ./...
	go -C bindings-c/go/live vet -tags roster_wasm ./...

test-go: c-prefix fixtures
	for module in $(GO_MODULES); do $(GO_ENV) go -C $$module test -race -count=1 ./... || exit; done

# The race detector needs cgo, so here the build tag chooses WebAssembly. Each killed writer has to compile it.
test-go-wasm: check-go-module fixtures
	for module in $(GO_MODULES); do KILL_ROUNDS=4 go -C $$module test $(GO_WASM_RACE) -count=1 ./... || exit; done

# Against real etcd on loopback, which it mostly waits for. The tag chooses WebAssembly as CGO_ENABLED=0 does, and
# unlike that lets it share gRPC and etcd's client with the build of the 3.6 server.
test-go-live: check-go-module etcd-servers
	go -C bindings-c/go/live test -tags roster_wasm -count=1 -parallel 6 -timeout 20m ./...

test-go-install: c-prefix check-go-module fixtures
	sh bindings-c/go/install_test.sh "$(C_ARTEFACTS)"

bench-go: C_PREFIX := $(CURDIR)/$(C_OUT)/release
bench-go:
	$(MAKE) install DESTDIR= PREFIX="$(C_PREFIX)"
	$(GO_ENV) go -C bindings-c/go test -run '^$$' -bench . -benchmem -count=3 ./boltstore
