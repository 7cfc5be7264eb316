//! The host's storage and files, as the core calls them.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use raft_roster::inspect::Files;
use raft_roster::{Record, Storage, StorageError, Write};

use crate::convert::{Binary, FromPython, Object};

pub struct HostStorage<'py> {
    /// A `_storage.Checked`, which vets what the host's own object returns.
    checked: Object<'py>,
    /// The applied index of the machine whose own storage this is.
    pub prepared_at: Option<u64>,
}

impl<'py> HostStorage<'py> {
    pub fn new(checked: Object<'py>) -> Self {
        Self { checked, prepared_at: None }
    }
}

impl Storage for HostStorage<'_> {
    fn load(&mut self) -> Result<Vec<Record>, StorageError> {
        Ok(FromPython::read(&self.checked.call_method0("load")?).map_err(PyErr::from)?)
    }

    fn write(&mut self, batch: &[Write]) -> Result<(), StorageError> {
        let py = self.checked.py();
        let writes = batch.to_python(py).map_err(PyErr::from)?;
        self.checked.call_method1(intern!(py, "write"), (writes, self.prepared_at))?;
        Ok(())
    }
}

pub struct HostFiles<'py>(pub Object<'py>);

impl Files for HostFiles<'_> {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        Ok(self.0.call_method0("list")?.extract()?)
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let read = self.0.call_method1("read_at", (path, offset, buffer.len()))?;
        let bytes: PyBackedBytes = read.extract().map_err(PyErr::from)?;
        if bytes.len() != buffer.len() {
            return Err(format!("{path:?} gave {} bytes at {offset}, not {}", bytes.len(), buffer.len()).into());
        }
        buffer.copy_from_slice(&bytes);
        Ok(())
    }
}
