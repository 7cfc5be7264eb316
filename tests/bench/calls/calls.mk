# The cost of a call from each language, on release builds. Included after the other benchmarks' file.

.PHONY: bench-calls bench-calls-workers lint-bench-calls

CALLS := tests/bench/calls
CALLS_OUT := target/bench-calls
CALLS_CC = $(CC) -std=c11 -O2 $(C_WARNINGS) -Ibindings-c/tests

lint: lint-bench-calls

bench-calls-workers: C_PREFIX := $(CURDIR)/$(C_OUT)/release
bench-calls-workers: check-go-module javascript $(PY_OUT)/venv/.ready
	rm -rf $(CALLS_OUT) && mkdir -p $(CALLS_OUT)
	cargo build --locked --release -p roster-bench -p roster-c
	cp target/release/calls $(CALLS_OUT)/rust
	sh bindings-c/install.sh target/release "$(C_PREFIX)"
	$(CALLS_CC) -o $(CALLS_OUT)/c $(CALLS)/calls.c bindings-c/tests/support.c $(C_LIBRARY)
	$(GO_ENV) go -C tests/bench/go build -o "$(CURDIR)/$(CALLS_OUT)/go" ./calls
	CGO_ENABLED=0 go -C tests/bench/go build -o "$(CURDIR)/$(CALLS_OUT)/go-wasm" ./calls
	$(MATURIN) build -q --locked --release -m bindings-py/Cargo.toml -i $(PY_BIN)/python -o $(CALLS_OUT)
	$(PY_BIN)/pip install -q --no-deps --target $(CALLS_OUT)/python $(CALLS_OUT)/*.whl

bench-calls: bench-calls-workers
	$(PY_BIN)/python $(CALLS)/table.py $(CALLS_OUT) $(JS_PACKAGE) target/bench-calls.json

lint-bench-calls: c-prefix $(PY_OUT)/.installed $(JS_TOOLS)
	$(CALLS_CC) -Ibindings-c/include -fsyntax-only $(CALLS)/calls.c
	$(GO_ENV) go -C tests/bench/go vet ./calls
	$(PY_BIN)/mypy $(PY_MYPY) $(CALLS)
	$(JS_BIN)/biome ci --error-on-warnings --config-path=$(JS) $(CALLS)/calls.mjs
