//! The declaration as data, from which each language's module writes its files.

mod docs;
mod operations;
mod values;

use anyhow::{Context, Result};
pub use operations::{Operation, Parameter, Receiver, generic, source};
pub(crate) use values::schemas;
pub use values::{Definition, Field, Schemas, Shape, Variant};

use crate::declaration;

/// All that the bindings offer, but for the errors, which are `raft_roster::ErrorCode::ALL`.
pub struct Api {
    /// `core`, `inspect` and `sim`.
    pub modules: Vec<Module>,
    pub handles: Vec<Handle>,
    /// In the order of the declaration.
    pub operations: Vec<Operation>,
}

/// A type that has state.
pub struct Handle {
    pub name: &'static str,
    pub docs: String,
}

/// The value types of one module of the core.
pub struct Module {
    pub name: &'static str,
    /// Its JSON Schema, which repeats the types that it uses from other modules.
    pub schema: serde_json::Value,
    /// The types that it adds to those of `core`. IDs, versions and errors are not among them.
    pub definitions: Vec<Definition>,
}

/// The type of a field, a parameter or a result, whether Rust borrows it or not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Unit,
    Bool,
    /// Named as in Rust, such as `u32` or `usize`.
    Integer(String),
    Float,
    Text,
    Bytes,
    /// `MemberId`, `ClusterId` or `RequestId`.
    Id(String),
    Version,
    /// An IP address.
    Address,
    Error,
    Option(Box<Type>),
    List(Box<Type>),
    /// A map whose keys are text.
    Map(Box<Type>),
    /// Several results.
    Tuple(Vec<Type>),
    /// A type with a [`Definition`].
    Value(String),
    /// One of [`declaration::BINARY`].
    Binary(String),
    /// One of [`declaration::HANDLES`].
    Handle(String),
    Storage,
    Files,
}

impl Api {
    /// Reads the declaration, and the documentation in the core's source.
    pub fn read() -> Result<Self> {
        let core = docs::of_core()?;
        let handle = |name: &'static str| {
            let docs =
                core.get(&(None, name.into())).with_context(|| format!("the core has no public struct {name}"))?;
            Ok(Handle { name, docs: docs.clone() })
        };
        let handles = declaration::HANDLES.iter().copied().map(handle).collect::<Result<_>>()?;
        let mut api = Self { modules: values::read(declaration::values())?, handles, operations: Vec::new() };
        api.operations = operations::read(&api, declaration::OPERATIONS, &core)?;
        Ok(api)
    }

    /// The value types of `core` and `inspect`. The simulator's are for the visualizer alone.
    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.modules.iter().filter(|module| module.name != "sim").flat_map(|module| &module.definitions)
    }

    /// The one of [`definitions`](Self::definitions) with this name.
    pub fn definition(&self, name: &str) -> Result<&Definition> {
        let found = self.definitions().find(|definition| definition.name == name);
        found.with_context(|| format!("the type {name} is not among the values in declaration.rs"))
    }
}

impl Type {
    /// The type that Rust and the schemas call by this name.
    pub fn named(name: &str) -> Self {
        match name {
            "bool" => Self::Bool,
            "u32" | "u64" | "usize" | "i32" | "i64" => Self::Integer(name.into()),
            "f64" => Self::Float,
            "str" | "String" => Self::Text,
            "MemberId" | "ClusterId" | "RequestId" => Self::Id(name.into()),
            "Version" => Self::Version,
            "Addresses" => Self::Map(Self::Option(Self::Address.into()).into()),
            "Error" => Self::Error,
            "Storage" => Self::Storage,
            "Files" => Self::Files,
            _ if declaration::HANDLES.contains(&name) => Self::Handle(name.into()),
            _ if declaration::BINARY.contains(&name) => Self::Binary(name.into()),
            _ => Self::Value(name.into()),
        }
    }

    /// The type inside an option, or else this one.
    pub fn required(&self) -> &Self {
        if let Self::Option(inner) = self { inner } else { self }
    }

    /// Whether it has bytes in it, and so has no form in serde.
    pub fn holds_bytes(&self) -> bool {
        match self {
            Self::Option(inner) | Self::List(inner) => inner.holds_bytes(),
            _ => matches!(self, Self::Bytes | Self::Binary(_)),
        }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Option(_))
    }
}
