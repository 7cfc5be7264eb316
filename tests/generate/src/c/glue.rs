//! The generated modules of the C library.

use std::fmt::Write;

use anyhow::{Context, Result, bail};
use heck::ToUpperCamelCase;

use super::HANDLES_BY_HAND;
use super::abi::{Abi, CType, c_name};
use super::signature::{Input, Output, Signature};
use crate::model::{Api, Handle, Operation, Receiver, Shape, Type};
use crate::output::comment;

const OPERATIONS_HEAD: &str = r#"//! A struct for each plain handle, and an exported function for each operation.
#![allow(clippy::needless_borrow, clippy::needless_question_mark, reason = "every call is written by one rule")]

use std::collections::BTreeMap;
use std::ffi::c_int;

use raft_roster::inspect::*;
use raft_roster::*;

use crate::convert::{Export, Import, Word};
use crate::error::{answer, answer_both, attempt};
use crate::handles::*;
use crate::host::{roster_files, roster_storage};
use crate::layout::*;
use crate::pointer::{List, Mut, Out, Owned, Ref, roster_bytes, roster_str};
"#;

const NUMBERS_HEAD: &str = "//! The constant for each value of the enumerations in the header.

use raft_roster::inspect::*;
use raft_roster::*;

use crate::convert::{Export, Numbered, export, numbers};
use crate::layout::*;
use crate::pointer::Arena;
";

pub fn numbers(api: &Api, abi: &Abi) -> Result<String> {
    let mut text = format!("{NUMBERS_HEAD}\nnumbers! {{\n");
    for definition in api.definitions().filter(|definition| abi.is_numbered(&c_name(&definition.name))) {
        let Shape::Enum(variants) = &definition.shape else { continue };
        writeln!(text, "    {} {{", definition.name)?;
        for variant in variants {
            let constant = abi.constant(&c_name(&definition.name), variant)?;
            writeln!(text, "        {} => {},", constant.name, variant.name.to_upper_camel_case())?;
        }
        writeln!(text, "    }}")?;
    }
    Ok(text + "}\n")
}

pub fn operations(api: &Api, abi: &Abi) -> Result<String> {
    let mut text = String::from(OPERATIONS_HEAD);
    for Handle { name, docs } in api.handles.iter().filter(|handle| !HANDLES_BY_HAND.contains(&handle.name)) {
        let (docs, c) = (comment("/// ", 117, docs), c_name(name));
        write!(text, "\n{docs}pub struct {c}(Closable<{name}>);\nhandle!({c}, {name});\n")?;
    }
    for operation in api.operations.iter().filter(|operation| !operation.options.has("c.by_hand")) {
        let context = || format!("in the operation {}", operation.name);
        let signatures = Signature::all(api, abi, operation).with_context(context)?;
        for (at, signature) in signatures.iter().enumerate() {
            let docs = match at {
                0 => docs(operation, signature),
                _ => format!("`{}`, with the observations as a struct.", signatures[0].name),
            };
            write!(text, "\n{}{}", comment("/// ", 117, &docs), function(operation, signature).with_context(context)?)?;
        }
    }
    Ok(text)
}

fn function(operation: &Operation, Signature { name, inputs, outputs }: &Signature) -> Result<String> {
    let results = match &outputs[..] {
        [] => format!("{}\n", operation.call),
        [only] => format!("let result = {}?;\nOk({})", operation.call, export(only, "result")),
        [first, second] => {
            format!(
                "let result = {}?;\nOk(({}, {}))",
                operation.call,
                export(first, "result.0"),
                export(second, "result.1")
            )
        }
        _ => bail!("an operation may have two results at most"),
    };
    let kept = operation.parameters.iter().filter(|parameter| parameter.options.has("kept"));
    let kept = kept
        .map(|parameter| format!("let mut {} = {}.get(\"machine\")?.storage()?;\n", parameter.name, inputs[0].name));
    let body =
        inputs.iter().rev().fold(kept.collect::<String>() + &results, |rest, input| import(operation, input, &rest));

    let declare = |input: &Input| {
        format!("{}: {}", input.name, spell(&input.c, if input.is_changed(operation) { "Mut" } else { "Ref" }))
    };
    let declared = inputs
        .iter()
        .map(declare)
        .chain(outputs.iter().map(|out| format!("{}: Out<{}>", out.name, spell(&out.c, "Owned"))));
    let runner = ["attempt", "answer", "answer_both"][outputs.len()];
    let outs: String = outputs.iter().map(|out| format!("{}, ", out.name)).collect();
    Ok(format!(
        "#[unsafe(no_mangle)]\npub extern \"C\" fn {name}({}) -> Owned<roster_error> {{\n{runner}({outs}|| {{\n{body}\n}})\n}}\n",
        declared.collect::<Vec<_>>().join(", ")
    ))
}

/// The code that binds an input to its local, and then runs `rest`.
fn import(operation: &Operation, input @ Input { name, parameter, ty, c }: &Input, rest: &str) -> String {
    let local = parameter.map_or("this", |parameter| &parameter.name);
    let is_borrowed = parameter.is_none_or(|parameter| parameter.is_borrowed);
    let (get, what) = (format!("{name}.get({name:?})?"), format!("({name:?})?"));
    let value = match ty {
        Type::Handle(_) if is_borrowed => {
            let access = match operation.receiver.filter(|_| parameter.is_none()) {
                Some(Receiver::Exclusive) => "write",
                Some(Receiver::Consumed) => "take",
                _ => "read",
            };
            return format!("{get}.{access}(|{local}| {{\n{rest}\n}})");
        }
        Type::Handle(_) => format!("{get}.read(|it| Ok(it.clone()))?"),
        Type::Text | Type::Bytes if is_borrowed => return format!("let {local} = {get};\n{rest}"),
        Type::Storage | Type::Files => return format!("let mut {local} = {get}.import{what};\n{rest}"),
        _ if c.is("roster_json") && may_be_absent(input) => format!("{name}.read_or_default{what}"),
        _ if c.is("roster_json") => format!("{name}.read{what}"),
        Type::Value(_) if c.is("roster_str") => format!("{name}.word{what}"),
        _ if matches!(c, CType::Pointer(_)) && !ty.is_optional() => format!("{get}.import{what}"),
        _ => format!("{name}.import{what}"),
    };
    let owned = parameter.map_or(operation.owner.as_deref().unwrap_or_default(), |parameter| &parameter.owned);
    format!("let {local}: {owned} = {value};\n{rest}")
}

/// The expression that gives an output from the core's `value`.
fn export(Output { ty, c, .. }: &Output, value: &str) -> String {
    let CType::Pointer(pointee) = c else { return format!("{value}.export(&Default::default())") };
    let present = |value: &str| match (ty.required(), &**pointee) {
        (Type::Handle(_), handle) => format!("{}::owned({value})", spell(handle, "")),
        (_, json) if json.is("roster_json") => format!("roster_json::of(&{value})?"),
        (Type::Value(_), word) if word.is("roster_str") => format!("Word({value}).owned()"),
        (Type::List(item), CType::List(word)) if matches!(**item, Type::Value(_)) && word.is("roster_str") => {
            format!("{value}.iter().map(Word).collect::<Vec<_>>().owned()")
        }
        _ => format!("{value}.owned()"),
    };
    if ty.is_optional() {
        format!("if let Some(it) = {value} {{ {} }} else {{ Owned::NULL }}", present("it"))
    } else {
        present(value)
    }
}

fn spell(c: &CType, pointer: &str) -> String {
    match c {
        CType::Named(name) => name.clone(),
        CType::List(item) => format!("List<{}>", spell(item, pointer)),
        CType::Pointer(pointee) => format!("{pointer}<{}>", spell(pointee, pointer)),
    }
}

fn may_be_absent(input: &Input) -> bool {
    input.ty.is_optional()
        || input.c.is("roster_json")
            && (input.ty == Type::named("Observations")
                || input.parameter.is_some_and(|each| each.options.has("default")))
}

/// The operation's documentation, with what the C types leave unsaid.
fn docs(operation: &Operation, signature: &Signature) -> String {
    let mut notes = Vec::new();
    for input @ Input { name, ty, c, .. } in &signature.inputs {
        let absent = if matches!(c, CType::Pointer(_)) { "NULL" } else { "absent" };
        notes.extend(match (content(ty, c), may_be_absent(input)) {
            (Some(content), true) => Some(format!("`{name}` is {content}, and may be {absent}.")),
            (Some(content), false) => Some(format!("`{name}` is {content}.")),
            (None, true) => Some(format!("`{name}` may be {absent}.")),
            (None, false) => None,
        });
    }
    for Output { name, ty, c } in &signature.outputs {
        let (none, c) = match c {
            CType::Pointer(pointee) => ("NULL", &**pointee),
            _ => (if c.is("i64") { "-1" } else { "0" }, c),
        };
        notes.extend(content(ty, c).map(|content| format!("`{name}` gets {content}.")));
        notes.extend(ty.is_optional().then(|| format!("If there is none, `{name}` gets {none}.")));
    }
    format!("{}\n\n{}", operation.docs, notes.join(" ")).trim_end().into()
}

/// What is in JSON or in text that the header does not show.
fn content(ty: &Type, c: &CType) -> Option<String> {
    match ty.required() {
        Type::Value(name) if c.is("roster_json") => Some(format!("the JSON form of `{name}`")),
        Type::Value(name) if c.is("roster_str") => Some(format!("a value of `{name}`, as JSON spells it")),
        Type::List(item) if c.is("roster_json") => {
            content(item, c).map(|item| format!("an array, each item in {item}"))
        }
        Type::Map(_) if c.is("roster_json") => Some("a JSON object".into()),
        Type::Map(_) => Some("host names, each with its first IP address, or with absent text if it has none".into()),
        _ => None,
    }
}
