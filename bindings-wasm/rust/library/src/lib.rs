//! The WebAssembly module behind `raft-roster`. It only converts: see `roster-wasm-convert`.
#![allow(missing_docs, reason = "private to the package, whose TypeScript documents each operation")]
#![cfg_attr(target_family = "wasm", no_std)]

extern crate alloc;

mod argument;
pub mod cluster;
pub mod contract;
pub mod entry;
pub mod machine;
#[cfg(target_family = "wasm")]
mod runtime;
pub mod values;
