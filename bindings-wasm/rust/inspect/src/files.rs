//! The host's files, as the core calls them.

use raft_roster::StorageError;
use raft_roster::inspect::Files;
use roster_wasm_convert::Arguments;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const HOST_FILES: &str = "export interface HostFiles {
  list(): Uint8Array | undefined;
  read(path: string, offset: number, length: number): Uint8Array | undefined;
}";

#[wasm_bindgen]
extern "C" {
    /// The user's files, behind a guard in `src/inspect/files.ts` that keeps their errors and never throws.
    #[wasm_bindgen(typescript_type = "HostFiles")]
    pub type HostFiles;

    #[wasm_bindgen(method, js_name = list)]
    fn listing(this: &HostFiles) -> Option<Vec<u8>>;
    #[wasm_bindgen(method)]
    fn read(this: &HostFiles, path: &str, offset: f64, length: usize) -> Option<Vec<u8>>;
}

impl Files for HostFiles {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        let files = self.listing().and_then(|written| Arguments::new(&written).read().ok());
        Ok(files.ok_or("the files cannot be listed")?)
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let bytes = self.read(path, offset as f64, buffer.len()).filter(|bytes| bytes.len() == buffer.len());
        buffer.copy_from_slice(&bytes.ok_or("a read failed")?);
        Ok(())
    }
}
