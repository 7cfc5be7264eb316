//! The machine and the driver on real raft-rs nodes.

mod cases;
mod conversions;
mod network;
mod traps;

type Result<T> = std::result::Result<T, raft_roster::StorageError>;
