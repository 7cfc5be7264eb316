//! etcd's files: the write-ahead log, `.snap` files and the backend.
//!
//! Bytes become records (`wal`), records become a Raft log (`log`), and its membership entries are
//! judged by the cluster's own rules (`judge`). `stores` does that for a host's `files`, and sets the
//! `backend` beside the result.

mod backend;
mod bolt;
mod checkpoint;
mod files;
mod history;
mod judge;
mod log;
mod replay;
mod snap;
mod stores;
mod v2_keys;
mod verdict;
mod wal;

pub use files::{Files, is_etcd_file};
pub use history::{Doubt, Event, EventStatus, History, TornTail};
pub use replay::Replay;
pub use stores::{read_files, read_history};

use crate::Error;

/// The error for a damaged file, which names it.
fn damaged(kind: &str, name: &str, why: impl ToString) -> Error {
    Error::malformed(&format!("{kind} {name:?}"), why)
}
