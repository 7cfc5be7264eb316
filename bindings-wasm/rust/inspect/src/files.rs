//! The readers of etcd's disk.

use raft_roster::inspect::{self, Files};
use raft_roster::{Rules, StorageError};
use roster_wasm_convert::{Result, from_json, to_json};
use wasm_bindgen::prelude::*;

use crate::cluster::WithCluster;

#[wasm_bindgen]
extern "C" {
    /// The user's files, behind a guard in `src/inspect/files.ts` that keeps their errors and never throws.
    #[wasm_bindgen(typescript_type = "{ read(path: string, offset: number, length: number): Uint8Array | undefined }")]
    pub type Reader;

    #[wasm_bindgen(method)]
    fn read(this: &Reader, path: &str, offset: f64, length: usize) -> Option<Vec<u8>>;
}

struct Listed<'a>(Vec<(String, u64)>, &'a Reader);

impl Files for Listed<'_> {
    fn list(&mut self) -> std::result::Result<Vec<(String, u64)>, StorageError> {
        Ok(self.0.clone())
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> std::result::Result<(), StorageError> {
        let bytes = self.1.read(path, offset as f64, buffer.len()).filter(|bytes| bytes.len() == buffer.len());
        buffer.copy_from_slice(&bytes.ok_or("a read failed")?);
        Ok(())
    }
}

#[wasm_bindgen]
pub fn is_etcd_file(leading: &[u8]) -> bool {
    inspect::is_etcd_file(leading)
}

#[wasm_bindgen]
pub fn read_files(source: &str, listing: &str, reader: &Reader) -> Result {
    to_json(&inspect::read_files(source, &mut Listed(from_json(listing)?, reader))?)
}

#[wasm_bindgen]
pub fn read_history(source: &str, rules: &str, listing: &str, reader: &Reader) -> Result<WithCluster> {
    let rules: Option<Rules> = from_json(rules)?;
    WithCluster::of_history(inspect::read_history(source, &mut Listed(from_json(listing)?, reader), rules.as_ref())?)
}
