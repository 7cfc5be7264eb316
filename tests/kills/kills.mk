# Real processes, killed while they write. `make test` runs a few rounds among each binding's tests.

.PHONY: soak soak-kills

KILL_ROUNDS ?= 1000

soak: soak-kills

soak-kills: $(PY_OUT)/.installed c-prefix
	KILL_ROUNDS=$(KILL_ROUNDS) $(PYTEST) -rP bindings-py/tests/test_kills.py
	KILL_ROUNDS=$(KILL_ROUNDS) $(GO_ENV) go -C bindings-c/go test -count=1 -timeout 0 -v -run Kill ./boltstore
