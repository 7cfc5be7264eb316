//! The WebAssembly module behind `raft-roster`. It only converts: see `roster-wasm-convert`.
#![allow(missing_docs, reason = "private to the package, whose TypeScript documents each operation")]

pub mod contract;
pub mod generated;

use raft_roster::Rules;
use roster_wasm_convert::{Arguments, Result, give};
use wasm_bindgen::prelude::*;

/// It is both smaller and faster than the standard one.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// Checks rules, and fills in their defaults.
#[wasm_bindgen]
pub fn complete_rules(written: &[u8]) -> Result {
    give(&Arguments::new(written).read::<Rules>()?)
}
