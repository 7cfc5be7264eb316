//! The core's storage test, one step at a time, so that it can wait for an asynchronous store.
//!
//! The test is deterministic. Each step runs it again on the loads so far, and stops it at the
//! first write that the real store has not had yet.

use raft_roster::{Record, Storage, StorageError, Write, check_storage};
use roster_wasm_convert::{Arguments, FromWire, Result, ToWire, give};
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
    pub fn step(&mut self, loaded: &[u8]) -> Result {
        self.loads.push(FromWire::read(&mut Arguments::new(loaded))?);
        let mut replay = Replay { loads: self.loads.iter(), unwritten: None };
        let verdict = check_storage(&mut replay);
        if replay.unwritten.is_none() {
            verdict?;
        }
        give(&replay.unwritten.as_ref().map(|batch| batch.wire()))
    }
}

struct Replay<'a> {
    loads: std::slice::Iter<'a, Vec<Record>>,
    unwritten: Option<Vec<Write>>,
}

impl Storage for Replay<'_> {
    fn load(&mut self) -> std::result::Result<Vec<Record>, StorageError> {
        Ok(self.loads.next().ok_or("the test waits for the real store")?.clone())
    }

    fn write(&mut self, batch: &[Write]) -> std::result::Result<(), StorageError> {
        if self.loads.len() == 0 {
            self.unwritten = Some(batch.to_vec());
        }
        Ok(())
    }
}
