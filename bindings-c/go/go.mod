module raft-roster/roster

go 1.26.0

require go.etcd.io/bbolt v1.4.4

require golang.org/x/sys v0.35.0 // indirect
