# The core against etcd's own code, on seeded operations. See docs/differences.md.

.PHONY: test-oracle soak soak-oracle $(ETCD_GO_LINES:%=soak-oracle-%)

ORACLE_SOURCES := $(wildcard tests/etcd/oracle/*.go tests/etcd/oracle/*/*.go)

test: test-oracle
soak: soak-oracle
soak-oracle: $(ETCD_GO_LINES:%=soak-oracle-%)

target/etcd/%/oracle: tests/etcd/%/go.mod tests/etcd/%/go.sum tests/etcd/%/oracle/main.go $(ORACLE_SOURCES)
	go -C tests/etcd/$* build -o "$(CURDIR)/$@" ./oracle

test-oracle: $(ETCD_GO_LINES:%=target/etcd/%/oracle) | programs
	for oracle in $^; do target/debug/oracle $$oracle 10000 || exit; done

$(ETCD_GO_LINES:%=soak-oracle-%): soak-oracle-%: target/etcd/%/oracle
	cargo run --locked -q --release -p roster-tests --bin oracle -- $< 1000000
