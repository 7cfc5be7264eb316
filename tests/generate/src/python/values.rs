//! Value types as dataclasses and enums, and errors as exceptions.

use std::fs;

use anyhow::{Result, bail, ensure};
use heck::ToShoutySnakeCase;
use raft_roster::{ErrorCode, FieldKind};
use serde_json::Value;

use super::operations::Functions;
use super::{block, docstring, hints, package, path, source, value_imports};
use crate::model::{Api, Definition, Field, Module, Shape, Type};
use crate::output::File;

/// Results are built by keyword, so that they can gain fields. These are arguments too.
const POSITIONAL_RESULTS: [&str; 4] = ["Configuration", "Peer", "RaftChange", "RaftStep"];

pub fn module(api: &Api, module: &Module) -> Result<File> {
    let package = package(module.name);
    let by_hand = fs::read_to_string(path(&package, "_methods.py")).unwrap_or_default();
    let mut definitions: Vec<_> = module.definitions.iter().collect();
    definitions.sort_by_key(|definition| &definition.name);

    let (mut functions, mut names, mut text) = (Functions::default(), Vec::new(), String::new());
    for definition @ Definition { name, docs, shape, is_argument } in definitions {
        let methods = functions.write(api, |operation| operation.owner.as_ref() == Some(name));
        let class = |decorator: &str, base: &str, members: &str| {
            let has_more = by_hand.contains(&format!("\nclass {name}Methods("));
            let base = if has_more { &format!("_methods.{name}Methods") } else { base };
            block(&format!("{decorator}class {name}({base})"), &format!("{}\n{members}\n{methods}", docstring(docs)))
        };
        names.push(name.clone());
        match shape {
            Shape::Struct(all) => {
                let by_keyword = !is_argument && !POSITIONAL_RESULTS.contains(&&**name);
                text += &class(&dataclass(by_keyword), "Value", &fields(all)?);
            }
            Shape::Enum(words) => {
                let members = words.iter().map(|word| {
                    format!("{} = {:?}\n{}", word.name.to_shouty_snake_case(), word.name, docstring(&word.docs))
                });
                text += &class("", "StrEnum", &members.collect::<String>());
            }
            Shape::Union(variants) => {
                text += &class(&dataclass(false), "Tagged", "");
                for variant in variants {
                    let subclass = hints::subclass(definition, variant);
                    let (docs, fields) = (docstring(&variant.docs), fields(&variant.fields)?);
                    let body = format!("{docs}\nkind: ClassVar[str] = {:?}\n{fields}", variant.name);
                    text += &block(&format!("{}class {subclass}({name})", dataclass(false)), &body);
                    ensure!(api.definition(&subclass).is_err(), "two classes would be called {subclass}");
                    names.push(subclass);
                }
            }
        }
    }
    let imports = format!("{}from {package} import _methods\n", value_imports(api, module.name, false));
    source(path(&package, "_types.py"), &imports, names, &(text + &functions.checks()))
}

fn dataclass(by_keyword: bool) -> String {
    format!("@dataclasses.dataclass(frozen=True, repr=False{})\n", if by_keyword { ", kw_only=True" } else { "" })
}

/// Required fields may be given by position. The others come by keyword, so that more can be added.
fn fields(fields: &[Field]) -> Result<String> {
    let (mut positional, mut named) = (String::new(), String::new());
    for field in fields {
        let (declared, docs) = (format!("{}: {}", hints::name(&field.name), hints::field(&field.ty)), &field.docs);
        if field.is_required {
            positional += &format!("{declared}\n{}", docstring(docs));
        } else {
            named += &format!("{declared} = {}\n{}", default(field)?, docstring(docs));
        }
    }
    Ok(if named.is_empty() { positional } else { format!("{positional}_: dataclasses.KW_ONLY\n{named}") })
}

fn default(field: &Field) -> Result<String> {
    let made_by = |factory: &str| format!("dataclasses.field(default_factory={factory})");
    let value = field.default.as_ref().unwrap_or(&Value::Null);
    Ok(match (&field.ty, value) {
        (Type::Option(_), Value::Null) => "None".into(),
        (Type::List(_), _) if value.as_array().is_none_or(Vec::is_empty) => "()".into(),
        (Type::Map(_), _) if value.as_object().is_none_or(|entries| entries.is_empty()) => made_by("dict"),
        (Type::Bool, Value::Bool(flag)) => if *flag { "True" } else { "False" }.into(),
        (Type::Integer(_), Value::Number(_)) | (Type::Text, Value::String(_)) => value.to_string(),
        // The class may be defined further down.
        (Type::Value(class), Value::String(_)) => made_by(&format!("lambda: {class}({value})")),
        (Type::Value(class), Value::Object(_)) => {
            let pieces: Vec<_> = value.to_string().split_inclusive(',').map(|piece| format!("{piece:?}")).collect();
            made_by(&format!("lambda: {class}.from_json(\n{})", pieces.join("\n")))
        }
        _ => bail!("Python has no form for the default of {}", field.name),
    })
}

pub fn errors() -> Result<File> {
    let name = |code: &ErrorCode| format!("{}Error", code.name());
    let mut text = String::new();
    for code in ErrorCode::ALL {
        // What Python code catches by habit.
        let bases = match code.name() {
            "InvalidArgument" => ", TypeError, ValueError",
            "InvalidId" | "InvalidUrl" | "InvalidVersion" | "WrongDowngradeFormat" => ", ValueError",
            _ => "",
        };
        let mut body = format!("{}\ncode = {:?}\n", docstring(code.description()), code.name());
        body += &format!("number = {}\n{}", code.number(), if code.is_retryable() { "retryable = True\n" } else { "" });
        body.extend(code.etcd_text().map(|text| format!("etcd_text = {text:?}\n")));
        for (field, kind) in code.fields() {
            let is_taken = ["args", "code", "etcd_text", "fields", "number", "retryable"].contains(field);
            ensure!(!is_taken, "{} has the field {field}, which every exception has", code.name());
            let hint = match kind {
                FieldKind::Id => "Id",
                FieldKind::Ids => "Sequence[Id]",
                FieldKind::Number => "U64",
                FieldKind::Text => "str",
                FieldKind::Texts => "Sequence[str]",
                _ => bail!("Python has no form for the field {field} of {}", code.name()),
            };
            body += &format!("{}: {hint}\n", hints::name(field));
        }
        text += &block(&format!("class {}(RosterError{bases})", name(code)), &body);
    }
    source(path("raft_roster", "errors.py"), "", ErrorCode::ALL.iter().map(name).collect(), &text)
}
