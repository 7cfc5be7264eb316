//! The value types and the error codes. A union becomes an interface, with a struct for each variant.

use std::fmt::Write;

use anyhow::{Result, bail};
use raft_roster::ErrorCode;

use super::{doc, exported};
use crate::model::{Api, Definition, Field, Module, Shape, Type, Variant};

/// The optional IDs whose zero is not the same as their absence.
const ZERO_IS_KNOWN: [(&str, &str); 1] = [("EndpointReport", "leader")];

pub fn all(api: &Api, module: &Module) -> Result<String> {
    let mut text = String::new();
    for Definition { name, docs, shape, .. } in &module.definitions {
        let name = exported(name);
        text += &match shape {
            Shape::Struct(fields) => structure(api, &name, docs, None, fields)?,
            Shape::Enum(variants) => enumeration(&name, docs, variants),
            Shape::Union(variants) => union(api, &name, docs, variants)?,
        };
    }
    Ok(text)
}

fn enumeration(name: &str, docs: &str, variants: &[Variant]) -> String {
    let value =
        |each: &Variant| format!("{}{name}{} {name} = {:?}\n", doc(&each.docs), exported(&each.name), each.name);
    let values: String = variants.iter().map(value).collect();
    format!(
        "{}type {name} string\n\n// The values of [{name}].\nconst (\n{values})\n\n",
        doc(&format!("{name}: {docs}"))
    )
}

fn union(api: &Api, name: &str, docs: &str, variants: &[Variant]) -> Result<String> {
    let (mut list, mut decoders, mut structs) = (String::new(), String::new(), String::new());
    for variant in variants {
        let full = format!("{name}{}", exported(&variant.name));
        writeln!(list, "//   - [{full}]")?;
        writeln!(decoders, "{:?}: variant[{name}, {full}],", variant.name)?;
        structs += &structure(api, &full, &variant.docs, Some(&variant.name), &variant.fields)?;
        writeln!(structs, "func ({full}) is{name}() {{}}\n")?;
    }
    Ok(format!(
        "{}//\n// It is one of:\n{list}type {name} interface{{ is{name}() }}

        // Unmarshal{name} reads a [{name}] from JSON.
        func Unmarshal{name}(data []byte) ({name}, error) {{
        return unmarshalUnion(data, map[string]decoder[{name}]{{\n{decoders}}})\n}}\n\n{structs}",
        doc(&format!("{name}: {docs}"))
    ))
}

fn structure(api: &Api, name: &str, docs: &str, kind: Option<&str>, fields: &[Field]) -> Result<String> {
    let [mut declared, mut filled, mut raw, mut decoded] = [const { String::new() }; 4];
    for field in fields {
        let (key, go_name, mut ty, mut docs) =
            (&field.name, exported(&field.name), go_type(api, &field.ty)?, field.docs.clone());
        if field.is_required && matches!(field.ty, Type::List(_) | Type::Map(_)) {
            writeln!(filled, "if v.{go_name} == nil {{\nv.{go_name} = {ty}{{}}\n}}")?;
        }
        let unknown = ZERO_IS_KNOWN.contains(&(name, key)).then(|| "unknown".into());
        if let Some(meaning) = nil_default(field).or(unknown) {
            (ty, docs) = (format!("*{ty}"), format!("{docs} Nil means {meaning}."));
        }
        let omit = if field.is_required { "" } else { ",omitzero" };
        writeln!(declared, "{}{go_name} {ty} `json:\"{key}{omit}\"`", doc(&docs))?;
        if let Some(decoder) = decoder(api, &field.ty)? {
            writeln!(raw, "{go_name} json.RawMessage `json:{key:?}`")?;
            writeln!(decoded, "decodeField(&err, &v.{go_name}, raw.{go_name}, {decoder})")?;
        }
    }
    let mut text = format!("{}type {name} struct {{\n{declared}}}\n\n", doc(&format!("{name}: {docs}")));
    if kind.is_some() || !filled.is_empty() {
        let tagged =
            kind.map(|kind| format!("struct {{\nKind string `json:\"kind\"`\nplain\n}}{{{kind:?}, plain(v)}}"));
        writeln!(
            text,
            "// MarshalJSON implements [json.Marshaler].
            func (v {name}) MarshalJSON() ([]byte, error) {{\ntype plain {name}\n{filled}return json.Marshal({})\n}}\n",
            tagged.as_deref().unwrap_or("plain(v)")
        )?;
    }
    if !raw.is_empty() {
        writeln!(
            text,
            "// UnmarshalJSON implements [json.Unmarshaler].
            func (v *{name}) UnmarshalJSON(data []byte) error {{
            type plain {name}\nraw := struct {{\n*plain\n{raw}}}{{plain: (*plain)(v)}}
            err := json.Unmarshal(data, &raw)\n{decoded}return err\n}}\n"
        )?;
    }
    Ok(text)
}

/// The default of a field that is a pointer, since Go's zero value must not stand in for another default.
pub fn nil_default(field: &Field) -> Option<String> {
    let default = field.default.as_ref().filter(|_| matches!(field.ty, Type::Integer(_) | Type::Bool))?.to_string();
    (default != "0" && default != "false").then_some(default)
}

/// An optional value is a pointer only where Go's zero value means something.
pub fn go_type(api: &Api, ty: &Type) -> Result<String> {
    let pointer = if ty.is_optional() { "*" } else { "" };
    Ok(match ty.required() {
        Type::Bool => format!("{pointer}bool"),
        Type::Integer(width) if width == "usize" => format!("{pointer}uint"),
        Type::Integer(width) => pointer.to_owned() + &width.replace('i', "int").replace('u', "uint"),
        Type::Float => format!("{pointer}float64"),
        Type::Text => format!("{pointer}string"),
        Type::Bytes => "[]byte".into(),
        Type::Address => "netip.Addr".into(),
        Type::Error => "error".into(),
        Type::List(item) => format!("[]{}", go_type(api, item)?),
        Type::Map(value) => format!("map[string]{}", go_type(api, value)?),
        Type::Handle(name) => format!("*{name}"),
        Type::Value(name) if matches!(api.definition(name)?.shape, Shape::Struct(_)) => {
            pointer.to_owned() + &exported(name)
        }
        Type::Value(name) | Type::Id(name) => exported(name),
        Type::Binary(name) => format!("{pointer}{name}"),
        plain @ (Type::Version | Type::Storage | Type::Files) => format!("{plain:?}"),
        other => bail!("Go has no form for {other:?}"),
    })
}

/// The function that decodes a type which holds interfaces, as encoding/json cannot.
pub fn decoder(api: &Api, ty: &Type) -> Result<Option<String>> {
    Ok(match ty.required() {
        Type::Error => Some("unmarshalError".into()),
        Type::Value(name) if matches!(api.definition(name)?.shape, Shape::Union(_)) => {
            Some(format!("Unmarshal{}", exported(name)))
        }
        Type::List(item) => decoder(api, item)?.map(|item| format!("listOf({item})")),
        Type::Map(value) if decoder(api, value)?.is_some() => bail!("Go cannot decode a map of {value:?}"),
        _ => None,
    })
}

pub fn errors() -> String {
    let (mut codes, mut rows) = (String::new(), String::new());
    for code in ErrorCode::ALL {
        let (name, description) = (format!("Err{}", exported(code.name())), code.description());
        let names: Vec<_> = code.fields().iter().map(|(name, _)| *name).collect();
        let fields = if names.is_empty() { String::new() } else { format!("\nFields: {}.", names.join(", ")) };
        codes += &format!("{}{name} ErrorCode = {}\n", doc(&format!("{description}{fields}")), code.number());

        let kinds: Vec<_> =
            code.fields().iter().map(|(name, kind)| format!("{name:?}: {}", serde_json::json!(kind))).collect();
        let (text, retryable, kinds) = (code.etcd_text().unwrap_or_default(), code.is_retryable(), kinds.join(", "));
        rows += &format!(
            "{name}: {{{:?}, {description:?}, {text:?}, {retryable}, map[string]string{{{kinds}}}}},\n",
            code.name()
        );
    }
    format!(
        "// The error codes, for [errors.Is].\nconst (\n{codes})\n\nvar errorTable = map[ErrorCode]errorRow{{\n{rows}}}\n"
    )
}
