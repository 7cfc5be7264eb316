//! Conversions between Go's values and the C library's structs. `putX` writes an `X` into a call's arguments, and
//! `getX` copies one from the library's memory. Those of scalars, text and the types that hold bytes are by hand.

use std::collections::BTreeMap;
use std::fmt::Write;

use anyhow::{Context, Result, bail};

use super::abi::{constant, is_struct, place, short};
use super::exported;
use super::types::{decoder, go_type, nil_default};
use crate::c::{Abi, CType};
use crate::model::{Api, Field, Shape, Type};

/// The fields of variants that C released under another name.
const RENAMED: [(&str, &str, &str); 1] = [("roster_change", "target", "version")];

/// Writes the code that converts a value, and collects the functions that the code needs.
pub struct Converter<'a> {
    pub api: &'a Api,
    pub abi: &'a Abi,
    functions: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Put,
    Get,
}

impl<'a> Converter<'a> {
    pub fn new(api: &'a Api, abi: &'a Abi) -> Self {
        Self { api, abi, functions: BTreeMap::new() }
    }

    pub fn definitions(self) -> String {
        self.functions.into_values().collect()
    }

    /// The statement that writes `value` to the place `at` as a `c`.
    pub fn put(&mut self, ty: &Type, c: &CType, at: &str, value: &str) -> Result<String> {
        Ok(match c {
            CType::Pointer(to) if self.is_pointer(ty)? => {
                format!(
                    "putOptional(f, {at}, {}, {}, {value})",
                    self.size(to),
                    self.function(Way::Put, ty.required(), to)?
                )
            }
            CType::Pointer(to) => self.put(ty, to, &format!("f.point({at}, {})", self.size(to)), value)?,
            _ => format!("{}(f, {at}, {value})", self.function(Way::Put, ty, c)?),
        })
    }

    /// The expression that reads the `c` at the address `at`.
    pub fn get(&mut self, ty: &Type, c: &CType, at: &str) -> Result<String> {
        Ok(match c {
            CType::Pointer(to) => {
                let follow = if self.is_pointer(ty)? { "getOptional" } else { "follow" };
                format!("{follow}(f, {at}, {})", self.function(Way::Get, ty.required(), to)?)
            }
            _ => format!("{}(f, {at})", self.function(Way::Get, ty, c)?),
        })
    }

    /// The expression for the size of a type.
    pub fn size(&self, c: &CType) -> String {
        match c {
            CType::List(_) => "sizeofStr".into(),
            CType::Named(name) if is_struct(self.abi, c) => format!("sizeof{}", short(name)),
            CType::Named(name) if self.abi.is_numbered(name) || name == "u32" => "4".into(),
            _ if c.is("bool") => "1".into(),
            _ => "8".into(),
        }
    }

    /// Outside JSON, absent text is empty.
    fn is_pointer(&self, ty: &Type) -> Result<bool> {
        Ok(*ty.required() != Type::Text && go_type(self.api, ty)?.starts_with('*'))
    }

    /// The function that converts between a value and a `c` that is not a pointer.
    fn function(&mut self, way: Way, ty: &Type, c: &CType) -> Result<String> {
        let verb = if way == Way::Put { "put" } else { "get" };
        let go = go_type(self.api, ty.required())?;
        let c_name = match c {
            CType::Named(name) => name,
            CType::List(item) => return self.list(way, ty, item),
            CType::Pointer(_) => bail!("Go has no conversion of {ty:?} to a list of pointers"),
        };
        Ok(match (&**c_name, ty.required()) {
            ("bool", _) => format!("{verb}Bool"),
            ("u32", _) => format!("{verb}32[uint32]"),
            ("usize", _) => format!("{verb}Size[{}]", if way == Way::Put { "uint" } else { "int" }),
            ("c_int", _) => format!("{verb}32[int]"),
            ("i64", _) if ty.is_optional() => format!("{verb}64[int]"),
            ("u64" | "i64" | "roster_id", _) => format!("{verb}64[{go}]"),
            ("roster_str", _) if ty.is_optional() && way == Way::Put => format!("putOptionalText[{go}]"),
            ("roster_str", _) => format!("{verb}Text[{go}]"),
            ("roster_json", _) => match decoder(self.api, ty)?.filter(|_| way == Way::Get) {
                Some(decoder) => format!("getJSONWith({decoder})"),
                None => format!("{verb}JSON[{go}]"),
            },
            ("roster_maybe_bool" | "roster_maybe_u64" | "roster_bytes" | "roster_error", _) | (_, Type::Binary(_)) => {
                format!("{verb}{}", short(c_name))
            }
            (_, Type::Value(name)) => {
                let function = format!("{verb}{go}");
                // The entry comes first, since a change holds changes.
                if !self.functions.contains_key(&function) {
                    self.functions.insert(function.clone(), String::new());
                    let body = self.body(way, name, c_name).with_context(|| format!("in the conversion of {name}"))?;
                    self.define(way, &function, &go, &body);
                }
                function
            }
            _ => bail!("Go has no conversion of {ty:?} to {c_name}"),
        })
    }

    fn list(&mut self, way: Way, ty: &Type, c: &CType) -> Result<String> {
        let verb = if way == Way::Put { "put" } else { "get" };
        let item = match ty {
            Type::Map(value) if *value.required() == Type::Address => return Ok(format!("{verb}Addresses")),
            Type::Map(_) => return Ok(format!("{verb}Labels")),
            Type::List(item) => item,
            _ => bail!("Go has no conversion of {ty:?} to a list"),
        };
        let (go, size, each) = (go_type(self.api, item)?, self.size(c), self.function(way, item, c)?);
        let body = match way {
            Way::Put => format!("putList(f, at, {size}, {each}, v)"),
            Way::Get => format!("return getList(f, at, {size}, {each})"),
        };
        let function = format!("{verb}{}{}List", go[..1].to_uppercase(), &go[1..]);
        self.define(way, &function, &format!("[]{go}"), &body);
        Ok(function)
    }

    fn define(&mut self, way: Way, name: &str, go: &str, body: &str) {
        let signature = if way == Way::Put { format!(", v {go})") } else { format!(") {go}") };
        self.functions
            .insert(name.into(), format!("func {name}(f *frame, at address{signature} {{\n{}\n}}\n\n", body.trim()));
    }

    fn body(&mut self, way: Way, name: &str, c_name: &str) -> Result<String> {
        let (go, mut cases) = (exported(name), String::new());
        Ok(match &self.api.definition(name)?.shape {
            Shape::Struct(fields) if way == Way::Put => self.fields(way, c_name, fields)?,
            Shape::Struct(fields) => format!("return {go}{{\n{}}}", self.fields(way, c_name, fields)?),
            Shape::Enum(variants) => {
                for variant in variants {
                    let (value, number) =
                        (go.clone() + &exported(&variant.name), constant(&self.abi.constant(c_name, variant)?.name));
                    match way {
                        Way::Put => writeln!(cases, "case {value}:\nput32(f, at, {number})")?,
                        Way::Get => writeln!(cases, "case {number}:\nreturn {value}")?,
                    }
                }
                match way {
                    Way::Put => format!("switch v {{\n{cases}default:\nf.fail(invalid(\"%q is not a %T\", v, v))\n}}"),
                    Way::Get => format!("switch get32[uint32](f, at) {{\n{cases}}}\nreturn \"\""),
                }
            }
            Shape::Union(variants) => {
                let kind = format!("at+{}", place(c_name, "kind"));
                for variant in variants {
                    let (value, fields) =
                        (go.clone() + &exported(&variant.name), self.fields(way, c_name, &variant.fields)?);
                    let number = constant(&self.abi.constant(&format!("{c_name}_kind"), variant)?.name);
                    match way {
                        Way::Put => write!(cases, "case {value}:\nput32(f, {kind}, {number})\n{fields}")?,
                        Way::Get => writeln!(cases, "case {number}:\nreturn {value}{{\n{fields}}}")?,
                    }
                }
                match way {
                    Way::Put => format!(
                        "switch v := v.(type) {{\n{cases}default:
                        f.fail(invalid(\"%T is not a {}: pass one of the {go} types by value\", v))\n}}",
                        go.to_lowercase()
                    ),
                    Way::Get => format!("switch get32[uint32](f, {kind}) {{\n{cases}}}\nreturn nil"),
                }
            }
        })
    }

    /// A line for each field. In C, `no_x` is the opposite of `x`, so that zero is the default.
    fn fields(&mut self, way: Way, c_name: &str, fields: &[Field]) -> Result<String> {
        let mut lines = String::new();
        for field in fields {
            let renamed = RENAMED.iter().find(|row| (row.0, row.1) == (c_name, &field.name));
            let name = renamed.map_or(&*field.name, |row| row.2);
            let mut c_fields = self.abi.fields(c_name).unwrap_or_default().iter();
            let (c_field, c) = (c_fields.find(|(each, _)| each.trim_start_matches("no_") == name))
                .with_context(|| format!("{c_name} in layout.rs has no field {name}"))?;
            let (at, go, not) = (
                format!("at+{}", place(c_name, c_field)),
                exported(&field.name),
                if c_field == name { "" } else { "!" },
            );
            let default = nil_default(field).filter(|_| !c.is("roster_maybe_u64"));
            let line = match (way, default) {
                (Way::Put, Some(default)) => {
                    self.put(&field.ty, c, &at, &format!("{not}valueOr(v.{go}, {default})"))?
                }
                (Way::Put, None) => self.put(&field.ty, c, &at, &format!("{not}v.{go}"))?,
                (Way::Get, Some(_)) => format!("{go}: new({not}{}),", self.get(&field.ty, c, &at)?),
                (Way::Get, None) => format!("{go}: {not}{},", self.get(&field.ty, c, &at)?),
            };
            writeln!(lines, "{line}")?;
        }
        Ok(lines)
    }
}
