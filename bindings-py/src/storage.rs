//! The host's storage, as the core calls it.

use pyo3::prelude::*;
use raft_roster::{Record, Storage, StorageError, Write};

use crate::boundary::call;
use crate::convert::{records, write_rows};

/// A `_storage.Checked`, which has vetted what the host's own object returns.
#[derive(FromPyObject)]
pub struct HostStorage<'py>(Bound<'py, PyAny>);

impl Storage for HostStorage<'_> {
    fn load(&mut self) -> Result<Vec<Record>, StorageError> {
        Ok(records(self.0.call_method0("load")?.extract()?))
    }

    fn write(&mut self, batch: &[Write]) -> Result<(), StorageError> {
        self.0.call_method1("write", (write_rows(batch),))?;
        Ok(())
    }
}

#[pyfunction]
pub fn check_storage(mut storage: HostStorage) -> PyResult<()> {
    call(|| raft_roster::check_storage(&mut storage))
}
