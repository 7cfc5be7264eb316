//! The readers of etcd's files, against what real members left on disk.
#![cfg(feature = "inspect")]

#[path = "../common/mod.rs"]
mod common;
mod recorded;
mod records;

mod damage;
mod encoding;
mod limits;
mod replay;
mod running;
mod sources;
mod unusual_logs;
