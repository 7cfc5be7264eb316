//! How values cross: as the core's JSON, or as tuples where they hold bytes.

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyString;
use raft_roster::{Entry, EntryKind, Error, MemberId, Record, Write};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::boundary::exception;

/// An argument that `_codec.dump` can write, or a result for `_codec.load` to read.
pub struct Json<T>(pub T);

impl<T: DeserializeOwned> FromPyObject<'_, '_> for Json<T> {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let text: PyBackedStr = value.py().import("raft_roster._codec")?.call_method1("dump", (value,))?.extract()?;
        serde_json::from_str(&text)
            .map(Self)
            .map_err(|why| exception(Error::InvalidArgument { reason: why.to_string() }))
    }
}

impl<'py, T: Serialize> IntoPyObject<'py> for Json<T> {
    type Target = PyString;
    type Output = Bound<'py, PyString>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let text = serde_json::to_string(&self.0).map_err(|why| exception(Error::Internal { reason: why.to_string() }));
        Ok(PyString::new(py, &text?))
    }
}

/// An `Entry` argument.
#[derive(FromPyObject)]
pub struct EntryArgument {
    kind: Json<EntryKind>,
    term: u64,
    index: u64,
    data: PyBackedBytes,
}

impl From<EntryArgument> for Entry {
    fn from(EntryArgument { kind, term, index, data }: EntryArgument) -> Self {
        Self { kind: kind.0, term, index, data: data.to_vec() }
    }
}

pub type EntryRow = (Json<EntryKind>, u64, u64, Vec<u8>);
pub type RecordRow<Bytes = Vec<u8>> = (String, String, Bytes);
pub type RecordArguments = Vec<RecordRow<PyBackedBytes>>;
pub type WriteRow = RecordRow<Option<Vec<u8>>>;

pub fn entry_rows(entries: Vec<Entry>) -> Vec<EntryRow> {
    entries.into_iter().map(|Entry { kind, term, index, data }| (Json(kind), term, index, data)).collect()
}

pub fn record_rows(records: Vec<Record>) -> Vec<RecordRow> {
    records.into_iter().map(|Record { bucket, key, value }| (bucket, key, value)).collect()
}

pub fn records(rows: RecordArguments) -> Vec<Record> {
    rows.into_iter().map(|(bucket, key, value)| Record { bucket, key, value: value.to_vec() }).collect()
}

pub fn write_rows(batch: &[Write]) -> Vec<WriteRow> {
    batch.iter().map(|write| (write.bucket().into(), write.key().into(), write.value().map(Vec::from))).collect()
}

pub fn ids(numbers: Vec<u64>) -> impl Iterator<Item = MemberId> {
    numbers.into_iter().map(MemberId)
}
