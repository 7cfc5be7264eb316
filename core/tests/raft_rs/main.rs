//! The machine on real raft-rs nodes. They are the `cluster` example's, so the code that users copy is tested too.

#![allow(dead_code, reason = "the example's story uses what these tests don't")]

#[path = "../../examples/cluster/disk.rs"]
mod disk;
#[path = "../../examples/cluster/network.rs"]
mod network;
#[path = "../../examples/cluster/node.rs"]
mod node;

mod cases;
mod conversions;

type Result<T> = std::result::Result<T, raft_roster::StorageError>;
