# Us against etcd's Go code, on the same work. See docs/performance.md. Included after the Go package's file.

.PHONY: bench bench-core bench-live bench-pauses bench-scale bench-watch bench-workers lint-bench

BENCH := target/release/roster-bench

lint: lint-bench

bench-workers: C_PREFIX := $(CURDIR)/$(C_OUT)/release
bench-workers:
	cargo build --locked --release -p roster-bench -p roster-c
	sh bindings-c/install.sh target/release "$(C_PREFIX)"
	$(GO_ENV) go -C tests/bench/go build -o "$(CURDIR)/target/bench-go"

# ROWS="validate cycle" runs only those.
bench:
	rm -f target/bench.json
	$(if $(filter-out status-live,$(or $(ROWS),all)),$(MAKE) bench-core)
	$(if $(filter status-live,$(or $(ROWS),status-live)),$(MAKE) bench-live)

bench-core: bench-workers fixtures
	$(BENCH) usual target/bench-go target/bench.json $(filter-out status-live,$(ROWS))

bench-live: static-command etcd-servers $(PY_OUT)/.installed
	ROSTER=$(CLI_STATIC) PYTHONPATH=bindings-py/tests:bindings-py/tests/live \
		$(PY_BIN)/python -B tests/bench/status_live.py target/bench.json

bench-pauses: programs etcd-servers $(PY_OUT)/.installed
	PYTHONPATH=bindings-py/tests:bindings-py/tests/live $(PY_BIN)/python -B tests/bench/pauses.py $(ROWS)

bench-watch: static-command etcd-servers $(PY_OUT)/.installed
	ROSTER=$(CLI_STATIC) PYTHONPATH=bindings-py/tests:bindings-py/tests/live $(PY_BIN)/python -B tests/bench/watch_live.py

bench-scale: bench-workers
	$(BENCH) scale target/bench-go target/bench-scale.json $(ROWS)

lint-bench: c-prefix
	@unformatted=$$(gofmt -l tests/bench) && test -z "$$unformatted" || { echo "gofmt: $$unformatted" >&2; exit 1; }
	$(GO_ENV) go -C tests/bench/go vet
