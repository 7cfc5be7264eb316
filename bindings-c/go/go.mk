# The Go package. Included by the top-level Makefile, after the C library's file.

GO_MODULES := bindings-c/go bindings-c/go/examples/etcdraft
# Go's build cache sees neither pkg-config's answers nor the header, so a flag stands for them.
GO_ENV = PKG_CONFIG_PATH="$(C_PREFIX)/lib/pkgconfig" \
	CGO_CPPFLAGS=-DROSTER_BUILD=$$({ echo "$(C_PREFIX)"; cat bindings-c/include/roster.h; } | cksum | tr ' ' _)
GO_GENERATE := go -C bindings-c/go run ./internal/generate ../../tests/schema

.PHONY: generate-go lint-go test-go test-go-install bench-go

generate: generate-go
lint: lint-go
test: test-go test-go-install

generate-go:
	$(GO_GENERATE) .

lint-go: c-prefix
	mkdir -p $(C_OUT)/go && $(GO_GENERATE) "$(CURDIR)/$(C_OUT)/go"
	@for file in $(C_OUT)/go/*.go; do \
		cmp -s $$file bindings-c/go/$${file##*/} || { echo "$${file##*/} is stale: run make generate-go" >&2; exit 1; }; \
	done
	@unformatted=$$(gofmt -l bindings-c/go) && test -z "$$unformatted" || { echo "gofmt: $$unformatted" >&2; exit 1; }
	for module in $(GO_MODULES); do $(GO_ENV) go -C $$module vet ./... || exit; done

test-go: c-prefix fixtures
	for module in $(GO_MODULES); do $(GO_ENV) go -C $$module test -race -count=1 ./... || exit; done

test-go-install: c-prefix fixtures
	sh bindings-c/go/install_test.sh "$(C_ARTEFACTS)"

bench-go: C_PREFIX := $(CURDIR)/$(C_OUT)/release
bench-go:
	$(MAKE) install DESTDIR= PREFIX="$(C_PREFIX)"
	$(GO_ENV) go -C bindings-c/go test -run '^$$' -bench . -benchmem -count=3 ./boltstore
