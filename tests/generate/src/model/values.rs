//! Value types, read from their JSON Schemas. A form that is not known here is an error, never a guess.

use anyhow::{Context, Result, bail};
use serde_json::{Map, Value, json};

use super::{Module, Type, docs};

/// A module's name, and the schemas of its types by name.
pub type Schemas = (&'static str, Map<String, Value>);

/// Gives the [`Schemas`] of some types of one module.
macro_rules! schemas {
    ($name:literal: $module:ident::{$($type:ident),*}) => {{
        let mut schemas = schemars::generate::SchemaSettings::draft2020_12().into_generator();
        $(schemas.subschema_for::<$module::$type>();)*
        ($name, schemas.take_definitions(true))
    }};
}
pub(crate) use schemas;

/// A struct or an enum of the core.
pub struct Definition {
    pub name: String,
    pub docs: String,
    pub shape: Shape,
    /// Whether the core reads it, and so refuses a field that it does not know.
    pub is_argument: bool,
}

pub enum Shape {
    Struct(Vec<Field>),
    /// An enum without data, which JSON spells as a string.
    Enum(Vec<Variant>),
    /// An enum with data, which JSON spells as an object with a `kind`.
    Union(Vec<Variant>),
}

pub struct Variant {
    /// As JSON spells it.
    pub name: String,
    pub docs: String,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    pub docs: String,
    pub ty: Type,
    pub is_required: bool,
    /// What leaving it out means, as JSON, if the schema says.
    pub default: Option<Value>,
}

pub fn read(modules: impl IntoIterator<Item = Schemas>) -> Result<Vec<Module>> {
    let mut read: Vec<Module> = Vec::new();
    for (name, schemas) in modules {
        // Two types may share a name, so one is the core's only if its schema is the same too.
        let is_new =
            |name: &str, schema| read.first().is_none_or(|core| core.schema["$defs"].get(name) != Some(schema));
        let definitions = schemas
            .iter()
            .filter(|(name, schema)| matches!(Type::named(name), Type::Value(_)) && is_new(name, *schema))
            .map(|(name, schema)| definition(name, schema).with_context(|| format!("in the type {name}")))
            .collect::<Result<_>>()?;
        read.push(Module { name, schema: json!({ "$defs": schemas }), definitions });
    }
    Ok(read)
}

fn definition(name: &str, schema: &Value) -> Result<Definition> {
    let is_closed = |schema: &Value| schema["additionalProperties"] == false;
    let (shape, is_argument) = match schema["oneOf"].as_array() {
        Some(cases) if cases.iter().all(|case| case["type"] == "object") => {
            (Shape::Union(cases.iter().map(variant).collect::<Result<_>>()?), cases.iter().all(is_closed))
        }
        None if schema["type"] == "object" => (Shape::Struct(fields(schema)?), is_closed(schema)),
        _ => (Shape::Enum(words(schema)?), false),
    };
    Ok(Definition { name: name.into(), docs: description(schema), shape, is_argument })
}

fn words(schema: &Value) -> Result<Vec<Variant>> {
    let word = |name: &Value, docs| {
        Ok(Variant { name: name.as_str().context("a variant is not a string")?.into(), docs, fields: Vec::new() })
    };
    match (&schema["oneOf"], &schema["enum"]) {
        (Value::Array(cases), _) => {
            Ok(cases.iter().map(words).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
        }
        (_, Value::Array(names)) => names.iter().map(|name| word(name, String::new())).collect(),
        _ => Ok(vec![word(&schema["const"], description(schema))?]),
    }
}

fn variant(schema: &Value) -> Result<Variant> {
    let kind = schema["properties"]["kind"]["const"].as_str().filter(|_| schema.get("$ref").is_none());
    let name = kind.context("a variant is not a struct with a kind")?.into();
    Ok(Variant { name, docs: description(schema), fields: fields(schema)? })
}

fn fields(schema: &Value) -> Result<Vec<Field>> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let field = |(name, field): (&String, &Value)| {
        Ok(Field {
            name: name.clone(),
            docs: description(field),
            ty: type_of(field)?,
            is_required: schema["required"].as_array().is_some_and(|names| names.iter().any(|each| each == name)),
            default: field.get("default").cloned(),
        })
    };
    properties.filter(|(_, field)| field.get("const").is_none()).map(field).collect()
}

fn type_of(schema: &Value) -> Result<Type> {
    if let Some(reference) = schema["$ref"].as_str() {
        return Ok(Type::named(reference.trim_start_matches("#/$defs/")));
    }
    if schema["anyOf"][1]["type"] == "null" {
        return Ok(Type::Option(type_of(&schema["anyOf"][0])?.into()));
    }
    let is_optional = schema["type"][1] == "null";
    let kind = if is_optional { &schema["type"][0] } else { &schema["type"] };
    let ty = match (kind.as_str(), schema["format"].as_str()) {
        (Some("boolean"), _) => Type::Bool,
        (Some("string"), _) => Type::Text,
        (Some("number"), _) => Type::Float,
        (Some("integer"), Some("uint")) => Type::named("usize"),
        (Some("integer"), Some(width)) => Type::Integer(width.replace("uint", "u").replace("int", "i")),
        (Some("array"), _) => Type::List(type_of(&schema["items"])?.into()),
        (Some("object"), _) => Type::Map(type_of(&schema["additionalProperties"])?.into()),
        _ => bail!("the bindings have no form for the schema {schema}"),
    };
    Ok(if is_optional { Type::Option(ty.into()) } else { ty })
}

fn description(schema: &Value) -> String {
    docs::plain(schema["description"].as_str().unwrap_or_default())
}
