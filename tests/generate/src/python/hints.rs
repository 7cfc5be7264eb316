//! How Python spells the core's types and names.

use heck::ToUpperCamelCase;

use crate::model::{Definition, Parameter, Type, Variant};

/// A name, with an underscore after it if it is a keyword.
pub fn name(name: &str) -> String {
    const KEYWORDS: &str = "and as assert async await break class continue def del elif else except finally for from \
        global if import in is lambda nonlocal not or pass raise return try while with yield";
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("{name}_") } else { name.into() }
}

/// A variant's class is named after its enum too, as `FateLost` is, unless it is a change.
pub fn subclass(union: &Definition, variant: &Variant) -> String {
    format!("{}{}", if union.name == "Change" { "" } else { &union.name }, variant.name.to_upper_camel_case())
}

/// The annotation of a field, which also says how it is checked.
pub fn field(ty: &Type) -> String {
    match ty {
        Type::Unit => "None".into(),
        Type::Bool => "bool".into(),
        Type::Integer(width) if width.starts_with('i') => "I64".into(),
        Type::Integer(width) => if width == "u32" { "U32" } else { "U64" }.into(),
        Type::Float => "float".into(),
        Type::Text => "str".into(),
        Type::Bytes => "bytes".into(),
        Type::Id(_) => "Id".into(),
        Type::Address => "IPv4Address | IPv6Address | str".into(),
        Type::Error => "RosterError".into(),
        Type::Option(inner) => format!("{} | None", field(inner)),
        Type::List(item) => format!("Sequence[{}]", field(item)),
        Type::Map(value) => format!("Mapping[str, {}]", field(value)),
        Type::Tuple(parts) => format!("tuple[{}]", parts.iter().map(field).collect::<Vec<_>>().join(", ")),
        Type::Value(name) | Type::Binary(name) => name.clone(),
        Type::Handle(name) => format!("raft_roster.{name}"),
        Type::Version | Type::Storage | Type::Files => format!("{ty:?}"),
    }
}

/// The annotation of a parameter, which takes more forms than a field has.
pub fn parameter(parameter: &Parameter) -> String {
    match &parameter.ty {
        Type::Bytes if parameter.options.has("py.text") => "str | bytes".into(),
        ty @ Type::Value(_) if parameter.options.has("default") => format!("{} | None", argument(ty)),
        ty => argument(ty),
    }
}

fn argument(ty: &Type) -> String {
    match ty {
        // A count has the same limit on every platform.
        Type::Integer(width) if width == "usize" => "U32".into(),
        Type::Version => "Version | str".into(),
        Type::Option(inner) => format!("{} | None", argument(inner)),
        Type::List(item) if **item == Type::named("Record") => "Records".into(),
        Type::List(item) => format!("Iterable[{}]", argument(item)),
        Type::Handle(name) if name == "Cluster" => "raft_roster.ClusterView".into(),
        _ => field(ty),
    }
}

/// The annotation of a result, in which `handle` spells the class of a handle.
pub fn result(ty: &Type, handle: &dyn Fn(&str) -> String) -> String {
    let of = |ty| result(ty, handle);
    match ty {
        Type::Integer(_) | Type::Id(_) => "int".into(),
        Type::Option(inner) => format!("{} | None", of(inner)),
        Type::List(item) => format!("tuple[{}, ...]", of(item)),
        Type::Map(value) => format!("dict[str, {}]", of(value)),
        Type::Tuple(parts) => format!("tuple[{}]", parts.iter().map(of).collect::<Vec<_>>().join(", ")),
        Type::Handle(name) => handle(name),
        _ => field(ty),
    }
}
