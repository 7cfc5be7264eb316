# Real etcd servers for the tests, as target/etcd/<line>/etcd. Included by the top-level Makefile.

ETCD_GO_LINES := 3.5 3.6 3.7

.PHONY: etcd-servers lint-etcd

etcd-servers: target/etcd/3.4/etcd target/etcd/3.4/etcdctl $(ETCD_GO_LINES:%=target/etcd/%/etcd)

target/etcd/%/etcd: tests/etcd/%/go.mod tests/etcd/%/go.sum tests/etcd/%/server/main.go
	nice go -C tests/etcd/$* build -o "$(CURDIR)/$@" ./server

target/etcd/3.4/etcd target/etcd/3.4/etcdctl: tests/etcd/install-3.4.sh
	sh $< $@

lint-etcd:
	@unformatted=$$(gofmt -l tests/etcd) && test -z "$$unformatted" || { echo "gofmt: $$unformatted" >&2; exit 1; }
	for line in $(ETCD_GO_LINES); do nice go -C tests/etcd/$$line vet ./... raft-roster/tests/etcd/oracle || exit; done
	nice go -C tests/etcd/3.7 vet raft-roster/tests/etcd/oracle/modern
