module raft-roster/roster

go 1.26.0

require (
	github.com/tetratelabs/wazero v1.12.0
	go.etcd.io/bbolt v1.4.4
)

require golang.org/x/sys v0.44.0 // indirect
