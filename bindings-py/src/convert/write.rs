//! Making a result.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};
use raft_roster::MemberId;
use serde::Serialize;
use serde::ser::{self, Error, Impossible};

use super::{Class, FROZEN_MAP, Form, Object, Shape, VERSION, object};
use crate::failure::{Failure, Result};

pub fn write<'py>(py: Python<'py>, value: &(impl Serialize + ?Sized), form: Form) -> Result<Object<'py>> {
    let Form::Error = form else { return value.serialize(Writer { py, form }) };
    // Errors are few, and the package reads their JSON already.
    static LOAD_ERROR: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    match serde_json::to_string(value).map_err(Failure::custom)? {
        json if json == "null" => object(py, py.None()),
        json => Ok(LOAD_ERROR.import(py, "raft_roster._codec", "load_error")?.call1((json,))?),
    }
}

#[derive(Clone, Copy)]
struct Writer<'py> {
    py: Python<'py>,
    form: Form,
}

/// A type of the core and its generated form disagree, which no argument can cause.
fn misshapen() -> Failure {
    Failure::custom("a result has no form in Python")
}

/// Leaves these to pyo3.
macro_rules! scalars {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Result<Object<'py>> {
            object(self.py, value)
        }
    )*};
}

/// Refuses what no type of the declaration has.
macro_rules! refuse {
    ($($method:ident$(<$generic:ident>)?($($type:ty),*) -> $result:ty;)*) => {$(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $type),*) -> Result<$result> {
            Err(misshapen())
        }
    )*};
}

impl<'py> ser::Serializer for Writer<'py> {
    type Ok = Object<'py>;
    type Error = Failure;
    type SerializeSeq = Items<'py>;
    type SerializeMap = Items<'py>;
    type SerializeStruct = Instance<'py>;
    type SerializeTuple = Impossible<Self::Ok, Failure>;
    type SerializeTupleStruct = Self::SerializeTuple;
    type SerializeTupleVariant = Self::SerializeTuple;
    type SerializeStructVariant = Self::SerializeTuple;

    fn serialize_str(self, text: &str) -> Result<Object<'py>> {
        match self.form {
            Form::Id => object(self.py, text.parse::<MemberId>()?.0),
            Form::Version => {
                let version = VERSION.blank(self.py)?;
                version.setattr(intern!(self.py, "_text"), text)?;
                Ok(version)
            }
            _ => object(self.py, text),
        }
    }

    fn serialize_unit_variant(self, _: &str, _: u32, word: &str) -> Result<Object<'py>> {
        let Form::Value(class @ Class { shape: Shape::Enum(words), .. }) = self.form else { return Err(misshapen()) };
        let at = words.iter().position(|known| *known == word).ok_or_else(misshapen)?;
        object(self.py, &class.found(self.py)?.parts[at])
    }

    fn serialize_unit(self) -> Result<Object<'py>> {
        object(self.py, self.py.None())
    }

    fn serialize_none(self) -> Result<Object<'py>> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Object<'py>> {
        value.serialize(self)
    }

    fn serialize_seq(self, length: Option<usize>) -> Result<Items<'py>> {
        Ok(Items { writer: self, made: Vec::with_capacity(length.unwrap_or(0)) })
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Items<'py>> {
        self.serialize_seq(length.map(|length| 2 * length))
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Instance<'py>> {
        let Form::Value(class) = self.form else { return Err(misshapen()) };
        Ok(Instance { py: self.py, class, values: Vec::with_capacity(class.fields().len()) })
    }

    scalars! {
        serialize_bool(bool) serialize_char(char) serialize_bytes(&[u8]) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
    }

    refuse! {
        serialize_unit_struct(&str) -> Self::Ok;
        serialize_newtype_struct<T>(&str, &T) -> Self::Ok;
        serialize_newtype_variant<T>(&str, u32, &str, &T) -> Self::Ok;
        serialize_tuple(usize) -> Self::SerializeTuple;
        serialize_tuple_struct(&str, usize) -> Self::SerializeTuple;
        serialize_tuple_variant(&str, u32, &str, usize) -> Self::SerializeTuple;
        serialize_struct_variant(&str, u32, &str, usize) -> Self::SerializeTuple;
    }
}

/// The items of a list, or the keys and values of a map in turn.
struct Items<'py> {
    writer: Writer<'py>,
    made: Vec<Object<'py>>,
}

impl<'py> ser::SerializeSeq for Items<'py> {
    type Ok = Object<'py>;
    type Error = Failure;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
        self.made.push(item.serialize(self.writer)?);
        Ok(())
    }

    fn end(self) -> Result<Object<'py>> {
        Ok(PyTuple::new(self.writer.py, self.made)?.into_any())
    }
}

impl<'py> ser::SerializeMap for Items<'py> {
    type Ok = Object<'py>;
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.made.push(write(self.writer.py, key, Form::Plain)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        ser::SerializeSeq::serialize_element(self, value)
    }

    fn end(self) -> Result<Object<'py>> {
        let py = self.writer.py;
        let entries = PyDict::new(py);
        self.made.chunks_exact(2).try_for_each(|entry| entries.set_item(&entry[0], &entry[1]))?;
        Ok(FROZEN_MAP.found(py)?.class.bind(py).call1((entries,))?)
    }
}

/// A dataclass in the making. serde writes a variant as a struct whose first field is its kind.
struct Instance<'py> {
    py: Python<'py>,
    class: &'static Class,
    values: Vec<Object<'py>>,
}

impl<'py> ser::SerializeStruct for Instance<'py> {
    type Ok = Object<'py>;
    type Error = Failure;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &str, value: &T) -> Result<()> {
        if let Shape::Union(_) = self.class.shape {
            self.class = self.class.variant(&write(self.py, value, Form::Plain)?)?;
            return Ok(());
        }
        let field = self.class.fields().get(self.values.len()).filter(|(name, _)| name.trim_end_matches('_') == key);
        self.values.push(write(self.py, value, field.ok_or_else(misshapen)?.1)?);
        Ok(())
    }

    fn end(self) -> Result<Object<'py>> {
        self.class.instance(self.py, self.values)
    }
}
