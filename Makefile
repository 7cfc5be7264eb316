# Each part of the project adds its own steps to `test`, `lint` and `dist` in the files included below.

.PHONY: test lint dist demo fixtures generate formatters programs test-rust lint-rust lint-generated clean
.DELETE_ON_ERROR:

# Many suites use one core or mostly wait, so `make test` runs three at a time. Cargo and Go pick their own parallelism.
ifeq ($(MAKECMDGOALS),test)
MAKEFLAGS += --jobs=3 --output-sync=target
unexport MAKEFLAGS MFLAGS
endif

test: lint test-rust
lint: lint-rust lint-generated lint-etcd
dist:

demo:
	cargo run -q -p raft-roster --features driver --example cluster
	cargo run -q -p raft-roster --example replay

# Cargo builds the core anew for each choice of crates, so the tests and the programs that they run share one choice.
# It gives the core every feature. The one default feature that it leaves out is libFuzzer.
WORKSPACE := --locked --workspace --no-default-features
NATIVE_CRATES := $(WORKSPACE) --exclude raft-roster-py --exclude 'roster-wasm-*'

programs:
	cargo build $(NATIVE_CRATES) --lib --examples --bin roster --bin roster-generate --bin oracle --bin trace

test-rust: programs fixtures
	cargo test $(NATIVE_CRATES)
	target/debug/examples/cluster
	target/debug/examples/replay

lint-rust:
	cargo fmt --all --check
	cargo clippy $(WORKSPACE) --all-targets -- -D warnings
	cargo clippy --locked -p raft-roster --no-default-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked -p raft-roster --all-features --no-deps

# The long runs.
.PHONY: soak soak-faults soak-applier soak-repair soak-verdicts
soak: soak-faults soak-applier soak-repair soak-verdicts

soak-repair:
	REPAIR_SEEDS=$${REPAIR_SEEDS:-100000} cargo test --locked --release -p raft-roster --features sim --test live repair -- --nocapture

soak-applier:
	LIVE_SEEDS=$${LIVE_SEEDS:-2000} cargo test --locked --release -p raft-roster --features sim --test live

soak-faults:
	FAULT_SEEDS=$${FAULT_SEEDS:-100000} cargo test --locked --release -p raft-roster --features sim --test faults

soak-verdicts:
	TRUTH_SEEDS=$${TRUTH_SEEDS:-7200} cargo test --locked --release -p raft-roster --features sim --test ground_truth -- --nocapture

# The glue and the declarations of every binding. A language adds its formatter to `formatters`.
# The generator is built alone here, since stale glue may not compile.
generate: formatters
	cargo run --locked -q -p roster-generate

lint-generated: programs formatters
	target/debug/roster-generate --check

fixtures: target/fixtures/.unpacked

target/fixtures/.unpacked: $(wildcard tests/fixtures/*.tar.gz)
	rm -rf $(@D) && mkdir -p $(@D)
	for archive in $^; do tar -xzf $$archive -C $(@D) || exit; done
	touch $@

clean:
	rm -rf target dist

include tests/etcd/etcd.mk
include tests/etcd/oracle.mk
include tests/scenarios/scenarios.mk
include cli/cli.mk
include bindings-py/python.mk
include bindings-wasm/javascript.mk
include bindings-c/c.mk
include bindings-c/go/go.mk
include bindings-wasm/visualizer/visualizer.mk
include tests/bench/bench.mk
include tests/bench/calls/calls.mk
include tests/api/api.mk
include tests/fuzz/fuzz.mk
include tests/kills/kills.mk
include tests/mutants.mk
