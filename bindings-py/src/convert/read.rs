//! Reading an argument, which the package has checked and frozen.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyString, PyTuple};
use serde::de::value::{MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error, IntoDeserializer, Visitor};

use super::{Class, FROZEN_MAP, Form, Object, Shape, text};
use crate::failure::{Failure, Result};

/// Deeper nesting could overflow the stack.
const MOST_LEVELS: u32 = 127;

pub fn read<T: DeserializeOwned>(value: &Object, form: Form) -> Result<T> {
    T::deserialize(Reader { value: value.clone(), form, depth: 0 })
}

struct Reader<'py> {
    value: Object<'py>,
    form: Form,
    depth: u32,
}

impl<'py> Reader<'py> {
    fn inner(&self, value: Object<'py>, form: Form) -> Self {
        Self { value, form, depth: self.depth + 1 }
    }

    fn scalar<'de, V: Visitor<'de>>(&self, visitor: V) -> Result<V::Value> {
        let value = &self.value;
        match self.form {
            Form::Id => visitor.visit_str(&format!("{:x}", value.extract::<u64>()?)),
            Form::Version => visitor.visit_str(text(&value.getattr(intern!(value.py(), "_text"))?)?),
            _ if value.is_instance_of::<PyBool>() => visitor.visit_bool(value.is_truthy()?),
            _ if !value.is_instance_of::<PyInt>() => visitor.visit_str(text(value)?),
            _ => match value.extract() {
                Ok(number) => visitor.visit_u64(number),
                Err(_) => visitor.visit_i64(value.extract()?),
            },
        }
    }

    fn fields(self, class: &'static Class) -> Result<Fields<'py>> {
        let py = self.value.py();
        let class = match class.shape {
            Shape::Union(_) => class.variant(&self.value.getattr(intern!(py, "kind"))?)?,
            _ => class,
        };
        Ok(Fields { kind: class.kind(), fields: class.fields(), names: &class.found(py)?.parts, of: self, next: 0 })
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let (value, py) = (&self.value, self.value.py());
        if self.depth > MOST_LEVELS {
            Err(Failure::custom("the value is nested too deeply"))
        } else if value.is_none() {
            visitor.visit_none()
        } else if let Ok(items) = value.cast_exact::<PyTuple>() {
            visitor.visit_seq(SeqDeserializer::new(items.iter().map(|item| self.inner(item, self.form))))
        } else if value.get_type_ptr().cast() == FROZEN_MAP.found(py)?.class.as_ptr() {
            let entries = value.getattr(intern!(py, "_items"))?.cast_into::<PyDict>().map_err(PyErr::from)?;
            let entries = entries.iter().map(|(key, item)| (self.inner(key, Form::Plain), self.inner(item, self.form)));
            visitor.visit_map(MapDeserializer::new(entries))
        } else if let Form::Value(class @ Class { shape: Shape::Struct { .. } | Shape::Union(_), .. }) = self.form {
            visitor.visit_map(self.fields(class)?)
        } else {
            self.scalar(visitor)
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value.is_none() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    /// Only an enum without data is read this way.
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(text(&self.value)?.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Failure> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The kind of a variant, and then each field.
struct Fields<'py> {
    of: Reader<'py>,
    kind: Option<&'static str>,
    fields: &'static [(&'static str, Form)],
    names: &'static [Py<PyString>],
    next: usize,
}

impl<'de> de::MapAccess<'de> for Fields<'_> {
    type Error = Failure;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let name = self.kind.map(|_| "kind").or(self.fields.get(self.next).map(|(name, _)| *name));
        name.map(|name| seed.deserialize(StrDeserializer::new(name.strip_suffix('_').unwrap_or(name)))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        if let Some(kind) = self.kind.take() {
            return seed.deserialize(StrDeserializer::new(kind));
        }
        let (value, (_, form)) = (self.of.value.getattr(&self.names[self.next])?, self.fields[self.next]);
        self.next += 1;
        seed.deserialize(self.of.inner(value, form))
    }
}
