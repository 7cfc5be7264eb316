//! etcd's cluster membership and version state machine, without I/O.
//!
//! - A [`Cluster`] is the state. Tools build one and [check](Cluster::check) a [`Change`] against it.
//! - A [`Machine`] is one replica of it, which a host drives from its Raft log and keeps in its own
//!   [`Storage`].
//! - [`Rules`] say whether to behave as a release of etcd, or as any Raft service would want.
//!
//! Nothing here reads a file, a socket or a clock. Time, health and addresses come in as values,
//! and what the host must do goes out as an [`Outcome`].
//!
//! # Features
//!
//! - `inspect` (default): readers of etcd's files and output.
//! - `raft-rs`: conversions to and from the types of `raft-proto`.
//! - `driver`: the host's loop around a raft-rs node.
//! - `sim`: a seeded simulator of whole clusters, on the driver.
//! - `schema`: JSON Schemas of the types that serialise.
//!
//! With none of them it is `no_std`, and needs only an allocator.
#![forbid(unsafe_code)]
#![cfg_attr(not(any(feature = "inspect", feature = "raft-rs", feature = "schema")), no_std)]

extern crate alloc;

/// What the standard prelude has beyond `core`'s.
mod prelude {
    pub(crate) use alloc::borrow::ToOwned;
    pub(crate) use alloc::boxed::Box;
    pub(crate) use alloc::string::{String, ToString};
    pub(crate) use alloc::vec::Vec;
    pub(crate) use alloc::{format, vec};
}

// Each layer uses only those above it.
mod value;

mod cluster;

mod guard;

mod codec;

mod machine;

#[cfg(feature = "driver")]
pub mod driver;

#[cfg(feature = "inspect")]
pub mod inspect;

#[cfg(feature = "sim")]
pub mod sim;

pub use cluster::Cluster;
pub use cluster::join::Addresses;
pub use codec::entry::{Dialect, Entry, EntryKind, Proposal};
pub use codec::record::{Record, Write};
pub use guard::observations::{Observation, Observations};
pub use machine::contract::check_storage;
pub use machine::fate::Fate;
pub use machine::outcome::{Outcome, Peer, Status};
pub use machine::prepared::Prepared;
pub use machine::storage::{MemoryStorage, Storage, StorageError};
pub use machine::{Machine, Settings};
pub use value::change::Change;
pub use value::configuration::{Configuration, RaftAction, RaftChange, RaftStep, Transition, quorum};
pub use value::error::{Error, ErrorCode, Result};
pub use value::error_field::{FieldKind, FieldValue, HostError};
pub use value::id::{ClusterId, MemberId, RequestId};
pub use value::member::Member;
pub use value::rules::{Rules, RulesKind};
pub use value::version::Version;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "inspect"))]
#[doc = include_str!("../../docs/live.md")]
struct Live;
