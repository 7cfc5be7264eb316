//! The WebAssembly module behind `raft-roster`. It only converts: see `roster-wasm-convert`.
#![allow(missing_docs, reason = "private to the package, whose TypeScript documents each operation")]

pub mod cluster;
pub mod contract;
pub mod entry;
pub mod machine;
pub mod values;
