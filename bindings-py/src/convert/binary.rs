//! The values that hold bytes, and so have no form in serde.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;
use raft_roster::{Entry, Proposal, Record, Write};

use super::{Class, Form, Object, Shape, object, read, write};
use crate::failure::Result;
use crate::generated::forms::ENTRY_KIND;

const KIND: Form = Form::Value(&ENTRY_KIND);

static ENTRY: Class =
    dataclass("Entry", &[("kind", KIND), ("term", Form::Plain), ("index", Form::Plain), ("data", Form::Plain)]);
static PROPOSAL: Class = dataclass("Proposal", &[("request_id", Form::Id), ("kind", KIND), ("data", Form::Plain)]);
static RECORD: Class = Class::opaque("raft_roster", "Record");
static WRITE: Class = Class::opaque("raft_roster", "Write");

const fn dataclass(name: &'static str, fields: &'static [(&'static str, Form)]) -> Class {
    Class::new("raft_roster", name, Shape::Struct { kind: None, fields })
}

/// An argument.
pub trait FromPython: Sized {
    fn read(value: &Object) -> Result<Self>;
}

impl FromPython for Entry {
    fn read(entry: &Object) -> Result<Self> {
        let py = entry.py();
        Ok(Self {
            kind: read(&entry.getattr(intern!(py, "kind"))?, KIND)?,
            term: entry.getattr(intern!(py, "term"))?.extract()?,
            index: entry.getattr(intern!(py, "index"))?.extract()?,
            data: entry.getattr(intern!(py, "data"))?.extract()?,
        })
    }
}

impl FromPython for Vec<Record> {
    fn read(rows: &Object) -> Result<Self> {
        let record = |row: PyResult<Object>| {
            let (bucket, key, value): (String, String, PyBackedBytes) = row?.extract()?;
            Ok(Record { bucket, key, value: value.to_vec() })
        };
        rows.try_iter()?.map(record).collect()
    }
}

/// A result.
pub trait Binary {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>>;
}

impl Binary for [u8] {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        object(py, self)
    }
}

impl<T: Binary> Binary for [T] {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let items = self.iter().map(|item| item.to_python(py)).collect::<Result<Vec<_>>>()?;
        Ok(PyTuple::new(py, items)?.into_any())
    }
}

impl Binary for Entry {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let (term, index) = (object(py, self.term)?, object(py, self.index)?);
        ENTRY.instance(py, [write(py, &self.kind, KIND)?, term, index, self.data.to_python(py)?])
    }
}

impl Binary for Proposal {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        PROPOSAL.instance(py, [object(py, self.request_id.0)?, write(py, &self.kind, KIND)?, self.data.to_python(py)?])
    }
}

impl Binary for Record {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        row(py, &RECORD, (&self.bucket, &self.key, Some(&self.value)))
    }
}

impl Binary for Write {
    fn to_python<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        row(py, &WRITE, (self.bucket(), self.key(), self.value()))
    }
}

/// A named tuple, made as its `_make` would.
fn row<'py>(py: Python<'py>, class: &Class, parts: (&str, &str, Option<&[u8]>)) -> Result<Object<'py>> {
    static NEW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let new = NEW.get_or_try_init(py, || py.get_type::<PyTuple>().getattr("__new__").map(Bound::unbind))?;
    Ok(new.bind(py).call1((&class.found(py)?.class, parts))?)
}
