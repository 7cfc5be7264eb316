# The `roster` command. Its tests as a process are in bindings-py/tests. Included by the top-level Makefile.

.PHONY: static-command reference test-alerts lint-cli dist-cli

generate: reference
lint: lint-cli
test: test-alerts
dist: dist-cli

# CLI_TARGET=aarch64-unknown-linux-musl, say, builds for that. Naming the target keeps the flag off build scripts.
CLI_TARGET ?= $(shell rustc --print host-tuple)
CLI_STATIC = target/$(CLI_TARGET)/release/roster
CLI_MOST_BYTES := 12000000

# macOS has no static programs: there it needs only the system's own libraries.
static-command:
	RUSTFLAGS="-C strip=symbols $(if $(findstring linux,$(CLI_TARGET)),-C target-feature=+crt-static)" \
		cargo build --locked --release -p roster-cli --target $(CLI_TARGET)

# The generated pages of the manual.
reference:
	cargo run --locked -q -p roster-cli --example reference

test-alerts: target/tools/promtool
	$< check rules --lint-fatal cli/prometheus/alerts.yml
	$< test rules cli/prometheus/alerts.test.yml

target/tools/promtool: cli/prometheus/install-promtool.sh
	sh $< $@

lint-cli: programs target/tools/actionlint
	target/debug/examples/reference --check
	target/tools/actionlint .github/workflows/*.yml

target/tools/actionlint:
	GOBIN="$(CURDIR)/$(@D)" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

dist-cli: static-command
	mkdir -p dist/bin && install $(CLI_STATIC) dist/bin/roster
	test "$$(wc -c < dist/bin/roster)" -le $(CLI_MOST_BYTES)
	$(if $(findstring linux,$(CLI_TARGET)),! readelf --dynamic --program-headers dist/bin/roster | grep -E 'NEEDED|INTERP')
	cargo run --locked -q -p roster-cli --example describe -- dist/share
