module raft-roster/roster

go 1.26.0

require (
	// Later ones need a newer golang.org/x/sys, which would make programs that use cgo update their go.mod.
	github.com/tetratelabs/wazero v1.10.1
	go.etcd.io/bbolt v1.4.4
)

require golang.org/x/sys v0.35.0 // indirect
