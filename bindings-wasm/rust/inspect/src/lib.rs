//! The WebAssembly module behind `raft-roster/inspect`. It only converts: see `roster-wasm-convert`.
#![allow(missing_docs, reason = "private to the package, whose TypeScript documents each operation")]

pub mod cluster;
pub mod files;
pub mod generated;
