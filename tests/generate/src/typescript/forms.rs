//! How TypeScript spells the core's types, and which codec each has.

use crate::model::{Api, Definition, Module, Type};

/// The names that one file has for the value types.
pub struct Scope<'a> {
    pub api: &'a Api,
    pub module: &'a Module,
    /// What comes before a name from the core, and before one from the module.
    pub prefixes: (&'a str, &'a str),
}

/// The types of the core that are plain strings.
pub const ALIASES: [&str; 4] = ["ClusterId", "MemberId", "RequestId", "Version"];

impl Scope<'_> {
    /// The type of a result.
    pub fn output(&self, ty: &Type) -> String {
        self.spell(ty, false)
    }

    /// The type of an argument, which is not changed and may leave out defaults.
    pub fn input(&self, ty: &Type) -> String {
        self.spell(ty, true)
    }

    fn spell(&self, ty: &Type, is_input: bool) -> String {
        let (of, readonly) = (|ty| self.spell(ty, is_input), if is_input { "readonly " } else { "" });
        match ty {
            Type::Unit => "void".into(),
            Type::Bool => "boolean".into(),
            Type::Integer(_) | Type::Float => "number".into(),
            Type::Text | Type::Address => "string".into(),
            Type::Bytes => "Uint8Array".into(),
            Type::Id(name) => self.qualified(name),
            Type::Version => self.qualified("Version"),
            Type::Error => "RosterError".into(),
            Type::Option(inner) => format!("{} | null", of(inner)),
            Type::List(item) => format!("{readonly}({})[]", of(item)),
            Type::Map(value) => format!("{{ {readonly}[key: string]: {} }}", of(value)),
            Type::Tuple(parts) => format!("[{}]", parts.iter().map(of).collect::<Vec<_>>().join(", ")),
            Type::Value(name) if is_input && self.definition(name).is_some_and(|found| found.is_argument) => {
                self.qualified(name) + "Input"
            }
            Type::Value(name) => self.qualified(name),
            // TypeScript has a `Record` of its own.
            Type::Binary(name) if name == "Record" => "StoredRecord".into(),
            Type::Handle(name) if name == "Cluster" && is_input => "ClusterView".into(),
            Type::Binary(name) | Type::Handle(name) => name.clone(),
            Type::Storage => "Storage".into(),
            Type::Files => "HostFiles".into(),
        }
    }

    /// The expression of its codec, with the runtime as `c`.
    pub fn codec(&self, ty: &Type) -> String {
        match ty {
            Type::Bool => "c.boolean".into(),
            Type::Integer(width) if width.starts_with('i') => "c.i64".into(),
            Type::Integer(width) => if width == "u64" { "c.u64" } else { "c.u32" }.into(),
            Type::Text | Type::Address => "c.string".into(),
            Type::Id(_) => "c.id".into(),
            Type::Option(inner) => format!("c.nullable({})", self.codec(inner)),
            Type::List(item) => format!("c.list({})", self.codec(item)),
            Type::Map(value) => format!("c.map({})", self.codec(value)),
            Type::Tuple(parts) => {
                format!("c.tuple({})", parts.iter().map(|part| self.codec(part)).collect::<Vec<_>>().join(", "))
            }
            Type::Value(name) if self.prefix(name).is_empty() => format!("c.lazy(() => {name})"),
            Type::Value(name) => self.qualified(name),
            Type::Binary(name) => format!("binary.{}", name.to_lowercase()),
            Type::Handle(name) => format!("copied{name}"),
            // The compiler refuses one that the runtime lacks.
            _ => format!("c.{ty:?}").to_lowercase(),
        }
    }

    /// A module's own type hides one of the core's with the same name.
    fn definition(&self, name: &str) -> Option<&Definition> {
        self.module.definitions.iter().chain(&self.api.modules[0].definitions).find(|found| found.name == name)
    }

    fn prefix(&self, name: &str) -> &str {
        let is_own = self.module.name == "core" || self.module.definitions.iter().any(|found| found.name == name);
        if is_own { self.prefixes.1 } else { self.prefixes.0 }
    }

    fn qualified(&self, name: &str) -> String {
        format!("{}{name}", self.prefix(name))
    }
}

/// The names of all the types that a module declares.
pub fn type_names(module: &Module) -> Vec<String> {
    let aliases = ALIASES.iter().filter(|_| module.name == "core").map(|&alias| alias.into());
    module
        .definitions
        .iter()
        .flat_map(|each| [each.name.clone(), format!("{}Input", each.name)])
        .chain(aliases)
        .collect()
}
