// A module of its own, so that the library asks for no version of Raft.
module raft-roster/roster/examples/etcdraft

go 1.26.0

require (
	go.etcd.io/bbolt v1.4.4
	go.etcd.io/raft/v3 v3.7.0
	google.golang.org/protobuf v1.36.11
	raft-roster/roster v0.0.0
)

require (
	github.com/tetratelabs/wazero v1.10.1 // indirect
	golang.org/x/sys v0.35.0 // indirect
)

replace raft-roster/roster => ../..
