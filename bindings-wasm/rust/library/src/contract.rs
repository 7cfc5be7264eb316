//! The core's storage test, one step at a time, so that it can wait for an asynchronous store.
//!
//! The test is deterministic. Each step runs it again on the loads so far, and stops it at the
//! first write that the real store has not had yet.

use alloc::vec::Vec;

use raft_roster::{Record, Storage, StorageError, Write, check_storage};
use roster_wasm_convert::{JsRecord, Result, from_js_records, to_js_writes};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Default)]
pub struct StorageCheck {
    loads: Vec<Vec<Record>>,
}

#[wasm_bindgen]
impl StorageCheck {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes what the store holds now, and gives the next batch to write unless the test is over.
    pub fn step(&mut self, loaded: Vec<JsRecord>) -> Result<Option<Vec<JsRecord>>> {
        self.loads.push(from_js_records(loaded));
        let mut replay = Replay { loads: self.loads.iter(), unwritten: None };
        let verdict = check_storage(&mut replay);
        if replay.unwritten.is_none() {
            verdict?;
        }
        Ok(replay.unwritten)
    }
}

struct Replay<'a> {
    loads: core::slice::Iter<'a, Vec<Record>>,
    unwritten: Option<Vec<JsRecord>>,
}

impl Storage for Replay<'_> {
    fn load(&mut self) -> core::result::Result<Vec<Record>, StorageError> {
        // Any error pauses the test, and this one brings no code.
        Ok(self.loads.next().ok_or(core::fmt::Error)?.clone())
    }

    fn write(&mut self, batch: &[Write]) -> core::result::Result<(), StorageError> {
        if self.loads.len() == 0 {
            self.unwritten = Some(to_js_writes(batch));
        }
        Ok(())
    }
}
