// Each line's module replaces this one in, and so decides which etcd it is built against.
module raft-roster/tests/etcd/oracle

go 1.26.0
