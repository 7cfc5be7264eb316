//! A type for each plain handle, and a function or a method for each operation.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use heck::ToSnakeCase;

use super::abi::{is_struct, short};
use super::convert::Converter;
use super::types::go_type;
use super::{doc, exported, unexported};
use crate::c::{CType, HANDLES_BY_HAND, Input, Output, Signature};
use crate::model::{Api, Handle, Operation, Receiver, Shape, Type};

pub fn all(converter: &mut Converter) -> Result<String> {
    let plain = converter.api.handles.iter().filter(|handle| !HANDLES_BY_HAND.contains(&handle.name));
    let handles = plain.map(|each| Ok(handle(each)));
    let operations = converter.api.operations.iter().filter(|operation| !operation.options.has("go.by_hand"));
    let context = |each: &Operation| format!("in the operation {}", each.name);
    handles.chain(operations.map(|each| function(converter, each).with_context(|| context(each)))).collect()
}

fn handle(Handle { name, docs }: &Handle) -> String {
    let this = name[..1].to_lowercase();
    format!(
        "{}type {name} struct{{ native object }}

        // Close frees it, once calls in progress have ended. Closing again does nothing.
        func ({this} *{name}) Close() error {{ return {this}.object().handle.close() }}

        func ({this} *{name}) object() object {{ return valueOr({this}, {name}{{}}).native }}

        func adopt{name}(f *frame, at address) *{name} {{
        if native, ok := f.adopt(at); ok {{\nreturn &{name}{{native}}\n}}\nreturn nil\n}}\n\n",
        doc(&format!("{name}: {docs}"))
    )
}

/// An input, with its name and type in Go.
struct Argument<'a> {
    input: &'a Input<'a>,
    name: String,
    ty: String,
}

fn function(converter: &mut Converter, operation: &Operation) -> Result<String> {
    let api = converter.api;
    let signature = Signature::all(api, converter.abi, operation)?.pop().context("it has no form in C")?;
    let mut arguments = signature.inputs.iter().map(|input| argument(api, input)).collect::<Result<Vec<_>>>()?;
    let is_method = signature.inputs.first().is_some_and(|first| has_methods(api, first));
    let changes_value =
        operation.receiver == Some(Receiver::Exclusive) && matches!(signature.inputs[0].ty, Type::Value(_));
    if is_method {
        let Argument { name, ty, .. } = &mut arguments[0];
        *name =
            operation.options.get("go.receiver").map_or(ty.trim_start_matches('*')[..1].to_lowercase(), String::from);
        if changes_value {
            ty.insert(0, '*');
        }
    }

    let mut body = String::from("f := begin()\ndefer f.end()\n");
    body += &pass(converter, operation, &arguments)?;
    let (mut types, mut values, mut reads) = (Vec::new(), Vec::new(), String::new());
    for (at, output) in signature.outputs.iter().enumerate() {
        let (out, ty) = (format!("out{at}"), result_type(api, &output.ty)?);
        writeln!(body, "{out} := f.point(slot({}), 8)", arguments.len() + at)?;
        let value = if changes_value { "changed".into() } else { unexported(&output.name) };
        writeln!(body, "var {value} {ty}")?;
        writeln!(reads, "{value} = {}", read(converter, output, &out)?)?;
        types.push(ty);
        values.push(value);
    }
    let call = format!("f.call(fn{})", short(&signature.name));
    body += &if reads.is_empty() { format!("{call}\n") } else { format!("if {call} {{\n{reads}}}\n") };
    if changes_value {
        writeln!(body, "if f.err == nil {{\n*{} = changed\n}}", arguments[0].name)?;
        (types, values) = (Vec::new(), Vec::new());
    }
    let results: String = types.iter().map(|ty| format!("{ty}, ")).collect();
    let values: String = values.iter().map(|value| format!("{value}, ")).collect();

    let name = name(operation);
    let (receiver, parameters) = arguments.split_at(is_method.into());
    let receiver = receiver.first().map_or(String::new(), |this| format!("({} {}) ", this.name, this.ty));
    let parameter = |(at, each): (usize, &Argument)| match parameters.get(at + 1) {
        Some(next) if next.ty == each.ty => each.name.clone(),
        _ => format!("{} {}", each.name, each.ty),
    };
    let parameters: Vec<_> = parameters.iter().enumerate().map(parameter).collect();
    let docs = docs(operation, &arguments, &signature.outputs, &types);
    Ok(format!(
        "{}func {receiver}{name}({}) ({results}error) {{\n{body}return {values}f.err\n}}\n\n",
        doc(&format!("{name}: {docs}")),
        parameters.join(", ")
    ))
}

fn name(operation: &Operation) -> String {
    match (operation.options.get("go"), &operation.owner) {
        (Some(name), _) => name.into(),
        (_, Some(owner)) if operation.name == "new" => format!("New{owner}"),
        (_, Some(owner)) if operation.receiver.is_none() => exported(owner) + &exported(&operation.name),
        _ => exported(&operation.name),
    }
}

/// Whether a first input is a method's receiver. An interface cannot be one, and evidence always is.
fn has_methods(api: &Api, first: &Input) -> bool {
    let is_union = |name| api.definition(name).is_ok_and(|definition| matches!(definition.shape, Shape::Union(_)));
    match &first.ty {
        Type::Value(name) if name == "Evidence" => true,
        Type::Value(name) if is_union(name) => false,
        _ => first.parameter.is_none(),
    }
}

fn argument<'a>(api: &Api, input: &'a Input) -> Result<Argument<'a>> {
    let (name, ty) =
        (input.parameter.map_or(&*input.name, |parameter| parameter.name_in("go")), go_type(api, &input.ty)?);
    let (name, ty) = match input.parameter {
        Some(parameter) if parameter.options.has("go.time") => ("at".into(), "time.Time".into()),
        Some(parameter) if parameter.options.has("go.variadic") => (unexported(name), ty.replacen("[]", "...", 1)),
        _ if *input.ty.required() == Type::Text => (unexported(name), "string".into()),
        _ => (unexported(&name.to_snake_case()), ty),
    };
    Ok(Argument { input, name, ty })
}

/// The statements that fill the slots. The call holds its first handle, and is lent a copy of any later cluster
/// beforehand, so that it never waits for one cluster while it holds another.
fn pass(converter: &mut Converter, operation: &Operation, arguments: &[Argument]) -> Result<String> {
    let (mut text, mut holds) = (String::new(), false);
    for (at, Argument { input, name, ty }) in arguments.iter().enumerate() {
        let slot = format!("slot({at})");
        let statement = match &input.ty {
            Type::Handle(handle) if holds && handle == "Cluster" => {
                text.insert_str(0, &format!("f.lendCluster({slot}, {name})\n"));
                continue;
            }
            Type::Handle(handle) => {
                ensure!(!holds || handle == "Prepared", "without cgo, a {handle} cannot be passed to another handle");
                holds = true;
                format!(
                    "f.hold({slot}, {name}.object(), {})",
                    if input.is_changed(operation) { "exclusive" } else { "shared" }
                )
            }
            Type::Storage | Type::Files => format!("f.lend{ty}({slot}, {name})"),
            Type::Option(_) if ty == "time.Time" => {
                converter.put(&input.ty, &input.c, &slot, &format!("unixOrNil({name})"))?
            }
            _ if ty == "time.Time" => converter.put(&input.ty, &input.c, &slot, &format!("{name}.Unix()"))?,
            _ if input.c.is("roster_json") => {
                if matches!(input.ty, Type::List(_) | Type::Map(_)) {
                    writeln!(text, "if {name} == nil {{\n{name} = {ty}{{}}\n}}")?;
                }
                format!("putJSON(f, f.point({slot}, sizeofJSON), {name})")
            }
            // A slot holds the address of a struct, whether C takes that by value or not.
            _ if is_struct(converter.abi, &input.c) => {
                converter.put(&input.ty, &input.c, &format!("f.point({slot}, {})", converter.size(&input.c)), name)?
            }
            _ => converter.put(&input.ty, &input.c, &slot, name)?,
        };
        writeln!(text, "{statement}")?;
    }
    Ok(text)
}

/// The expression for a result.
fn read(converter: &mut Converter, Output { ty, c, .. }: &Output, out: &str) -> Result<String> {
    let is_owned = matches!(c, CType::Pointer(_));
    match ty.required() {
        Type::Handle(name) => Ok(format!("adopt{name}(f, f.result({out}))")),
        Type::Text => converter.get(&Type::Text, c, &format!("f.owned({out})")),
        _ => converter.get(ty, c, &format!("f.{}({out})", if is_owned { "owned" } else { "result" })),
    }
}

/// Counts and orders are plain ints, and absent text is empty.
fn result_type(api: &Api, ty: &Type) -> Result<String> {
    match ty.required() {
        Type::Integer(width) if width == "usize" || width == "i32" => Ok("int".into()),
        Type::Text => Ok("string".into()),
        _ => go_type(api, ty),
    }
}

/// The operation's documentation, with how Go says that there is nothing.
fn docs(operation: &Operation, arguments: &[Argument], outputs: &[Output], types: &[String]) -> String {
    let none = |ty: &Type, go: &str| match ty.required() {
        _ if go == "time.Time" => "the zero time",
        _ if go.starts_with('*') => "nil",
        Type::Id(_) => "0",
        Type::Integer(_) => "-1",
        Type::Text | Type::Version => "empty",
        _ => "nil",
    };
    let (mut docs, mut notes) = (operation.docs.clone(), Vec::new());
    for Argument { input, name, ty } in arguments {
        docs = input.parameter.map_or(docs.clone(), |parameter| docs.replace(&format!("`{}`", parameter.name), name));
        notes.extend(input.ty.is_optional().then(|| format!("The argument {name} may be {}.", none(&input.ty, ty))));
    }
    for (Output { name, ty, .. }, go) in outputs.iter().zip(types).filter(|(output, _)| output.ty.is_optional()) {
        notes.push(format!(
            "If there is none, the {} is {}.",
            if name == "out" { "result" } else { name },
            none(ty, go)
        ));
    }
    format!("{docs}\n\n{}", notes.join(" ")).trim_end().into()
}
