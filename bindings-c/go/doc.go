// Package roster is etcd's cluster membership and version state machine, without I/O.
//
//   - A [Cluster] is the state. Tools build one and check a [Change] against it.
//   - A [Machine] is one replica of it, which a host drives from its Raft log and keeps in its own [Storage].
//   - [Rules] say whether to behave as a release of etcd, or as any Raft service would want.
//
// Every rule lives in the C library libroster. With cgo, the package links to it through pkg-config. Without
// cgo, or with the build tag roster_wasm, it runs an embedded WebAssembly build of it, and needs only Go.
//
// Clusters, machines, prepared changes and replays hold the library's memory. They are safe for use by
// several goroutines, and give [ErrClosed] after Close. Everything else is a plain value, in which
// a zero ID and an empty version mean none.
//
// Structs may gain fields, so write their literals with keys. Enumerations and the interfaces
// [Change], [Fate], [Goal], [Question] and [Response] may gain values.
package roster
