# The listings of each public API. See README.md here. Included after the bindings' files.

.PHONY: api lint-api lint-api-tools

API_TOOLS := $(PY_OUT)/.installed c-prefix $(JS_TOOLS)
API_LISTERS = cd tests/api && $(PY_BIN)/python -B -m listers

lint: lint-api lint-api-tools

# LISTINGS="rust go" takes only those.
api: $(API_TOOLS)
	$(API_LISTERS) $(LISTINGS)

lint-api: $(API_TOOLS)
	$(API_LISTERS) --check $(LISTINGS)

lint-api-tools: $(PY_OUT)/.installed
	$(PY_BIN)/mypy $(PY_MYPY) tests/api/listers
