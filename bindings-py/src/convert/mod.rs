//! Converts between the core's values and the package's own classes, with nothing in between.
//!
//! serde takes apart and builds the core's types, and a [`Form`] says what serde cannot: that a string is an ID, or
//! which class a struct has. pythonize knows only dictionaries, and going through those would double the cost of a call.

mod binary;
mod read;
mod write;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};
use pyo3::{IntoPyObjectExt, intern};

pub use self::binary::{Binary, FromPython};
pub use self::read::read;
pub use self::write::write;
use crate::failure::Result;

pub type Object<'py> = Bound<'py, PyAny>;

/// What a value is. An option, a list or a map has the form of its items.
#[derive(Clone, Copy)]
pub enum Form {
    /// A boolean, an integer or a string.
    Plain,
    Id,
    Version,
    Error,
    Value(&'static Class),
}

/// A class of the package, which is looked up when it is first needed.
pub struct Class {
    module: &'static str,
    name: &'static str,
    shape: Shape,
    found: PyOnceLock<Found>,
}

pub enum Shape {
    /// A dataclass, with its `kind` if it is a variant. A field whose name is a keyword has an underscore after it.
    Struct {
        kind: Option<&'static str>,
        fields: &'static [(&'static str, Form)],
    },
    Enum(&'static [&'static str]),
    Union(&'static [Class]),
}

struct Found {
    class: Py<PyAny>,
    new: Py<PyAny>,
    /// The name of each field, or each member of an enum.
    parts: Vec<Py<PyString>>,
}

static VERSION: Class = Class::opaque("raft_roster", "Version");
static FROZEN_MAP: Class = Class::opaque("raft_roster._codec", "FrozenMap");

impl Class {
    pub const fn new(module: &'static str, name: &'static str, shape: Shape) -> Self {
        Self { module, name, shape, found: PyOnceLock::new() }
    }

    const fn opaque(module: &'static str, name: &'static str) -> Self {
        Self::new(module, name, Shape::Struct { kind: None, fields: &[] })
    }

    fn found(&self, py: Python) -> PyResult<&Found> {
        self.found.get_or_try_init(py, || {
            let class = py.import(self.module)?.getattr(self.name)?;
            let parts = match self.shape {
                Shape::Enum(words) => {
                    let member = |word: &&str| Ok(class.call1((word,))?.cast_into()?.unbind());
                    words.iter().map(member).collect::<PyResult<_>>()?
                }
                _ => self.fields().iter().map(|(name, _)| PyString::intern(py, name).unbind()).collect(),
            };
            Ok(Found { new: class.getattr("__new__")?.unbind(), class: class.unbind(), parts })
        })
    }

    fn fields(&self) -> &'static [(&'static str, Form)] {
        if let Shape::Struct { fields, .. } = self.shape { fields } else { &[] }
    }

    fn kind(&self) -> Option<&'static str> {
        if let Shape::Struct { kind, .. } = self.shape { kind } else { None }
    }

    /// The subclass of a union that has this kind.
    fn variant(&self, kind: &Object) -> Result<&'static Self> {
        let (variants, kind) = (if let Shape::Union(variants) = self.shape { variants } else { &[] }, text(kind)?);
        let variant = variants.iter().find(|variant| variant.kind() == Some(kind));
        variant.ok_or_else(|| serde::de::Error::custom(format_args!("{} has no kind {kind:?}", self.name)))
    }

    /// An instance with no fields yet. What comes from the core needs none of the checks in `__init__`.
    fn blank<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let Found { class, new, .. } = self.found(py)?;
        Ok(new.bind(py).call1((class,))?)
    }

    /// A dataclass with these fields. It is frozen, and so refuses `setattr`.
    fn instance<'py>(&self, py: Python<'py>, values: impl IntoIterator<Item = Object<'py>>) -> Result<Object<'py>> {
        let instance = self.blank(py)?;
        let attributes = instance.getattr(intern!(py, "__dict__"))?.cast_into::<PyDict>().map_err(PyErr::from)?;
        self.found(py)?.parts.iter().zip(values).try_for_each(|(name, value)| attributes.set_item(name, value))?;
        Ok(instance)
    }
}

fn text<'a>(value: &'a Object) -> PyResult<&'a str> {
    value.cast::<PyString>()?.to_str()
}

/// What pyo3 makes of a value.
pub fn object<'py>(py: Python<'py>, value: impl IntoPyObject<'py>) -> Result<Object<'py>> {
    Ok(value.into_bound_py_any(py)?)
}
