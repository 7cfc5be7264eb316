# The Python package, and the linting of all Python in the repository. Included by the top-level Makefile.

PYTHON ?= python3
PY_OUT := $(CURDIR)/target/python
PY_BIN := $(PY_OUT)/venv/bin
PY_SOURCES := Cargo.toml Cargo.lock $(shell find core/Cargo.toml core/src cli/Cargo.toml cli/src \
	bindings-py/*.toml bindings-py/src bindings-py/python -name __pycache__ -prune -o -print)
PY_MYPY := --config-file bindings-py/pyproject.toml
MATURIN = $(PY_BIN)/maturin
PYTEST = $(PY_BIN)/python -B -m pytest -q

.PHONY: lint-python test-python test-python-install test-live soak soak-live soak-install demo-etcd dist-python

formatters: $(PY_OUT)/venv/.ready
lint: lint-python
test: test-python test-python-install test-live
soak: soak-live soak-install
dist: dist-python

$(PY_OUT)/venv/.ready: bindings-py/requirements-dev.txt
	$(PYTHON) -m venv --clear $(@D)
	$(PY_BIN)/pip install -q -r $<
	touch $@

# The tests import a debug wheel, so they see only what a user would get.
$(PY_OUT)/.installed: $(PY_OUT)/venv/.ready $(PY_SOURCES)
	rm -rf $(PY_OUT)/dist
	$(MATURIN) build -q --locked -m bindings-py/Cargo.toml -i $(PY_BIN)/python -o $(PY_OUT)/dist
	$(PY_BIN)/pip install -q --force-reinstall --no-deps $(PY_OUT)/dist/*.whl
	touch $@

lint-python: $(PY_OUT)/.installed
	$(PY_BIN)/ruff check .
	$(PY_BIN)/ruff format --check .
	$(PY_BIN)/mypy $(PY_MYPY) bindings-py/python bindings-py/examples
	$(PY_BIN)/mypy $(PY_MYPY) tests/etcd/record.py tests/etcd/record_logs.py tests/scenarios/source
	cd $(PY_OUT) && $(PY_BIN)/python -m mypy.stubtest raft_roster._native

test-python: $(PY_OUT)/.installed programs fixtures
	$(PYTEST) bindings-py/tests --ignore bindings-py/tests/test_install.py --ignore bindings-py/tests/live

# Against real etcd on loopback. The tests mostly wait, so there are more workers than cores.
test-live: $(PY_OUT)/.installed programs etcd-servers target/tools/promtool
	$(PYTEST) -n 6 bindings-py/tests/live -m "not soak"

# The same changes on every line of etcd, and the longest routes between them.
soak-live: $(PY_OUT)/.installed programs etcd-servers target/tools/promtool
	$(PYTEST) -n 4 -rs bindings-py/tests/live -m soak

demo-etcd: $(PY_OUT)/.installed programs etcd-servers
	PYTHONPATH=bindings-py/tests $(PY_BIN)/python -B bindings-py/tests/live/demo.py

# PY_ARTEFACTS=dist tests those of `make dist`.
PY_ARTEFACTS ?= $(PY_OUT)/dist
test-python-install: $(PY_OUT)/.installed
	$(MATURIN) sdist -m bindings-py/Cargo.toml -o $(PY_OUT)/dist
	PY_ARTEFACTS=$(abspath $(PY_ARTEFACTS)) $(PYTEST) bindings-py/tests/test_install.py -m "not soak"

# Each way to install from a git URL builds the core once more.
soak-install: $(PY_OUT)/.installed
	$(PYTEST) bindings-py/tests/test_install.py -m soak

dist-python: $(PY_OUT)/venv/.ready
	rm -f dist/raft_roster-*
	$(MATURIN) build --locked --release --strip -m bindings-py/Cargo.toml -i $(PY_BIN)/python -o dist
	$(MATURIN) sdist -m bindings-py/Cargo.toml -o dist
