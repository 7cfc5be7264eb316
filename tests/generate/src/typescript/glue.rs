//! The Rust side: an export of a WebAssembly module for each operation.
//!
//! An export takes its handles, bytes and files as they are, and then one buffer with all of its other arguments.

use anyhow::Result;

use super::{is_copied, operations};
use crate::model::{Api, Module, Operation, Parameter, Receiver, Type};
use crate::output::File;

pub fn module(api: &Api, module: &Module) -> Result<File> {
    let exports: String = operations(api, module.name).map(export).collect();
    let mut text =
        String::from("#![allow(clippy::needless_borrow, clippy::needless_question_mark, clippy::let_unit_value)]\n\n");
    if exports.contains("BTreeMap") {
        text += "use std::collections::BTreeMap;\n\n";
    }
    text += "use raft_roster::*; use wasm_bindgen::prelude::*;";
    text += "use roster_wasm_convert::{Arguments, FromWire, Handle, Result, ToWire, give};";
    if module.name != "core" {
        text += "use raft_roster::inspect::*;\n\nuse crate::files::HostFiles;";
    }
    let folder = if module.name == "core" { "library" } else { module.name };
    File::rust(format!("bindings-wasm/rust/{folder}/src/generated.rs"), &format!("{text}\n\n{exports}"))
}

/// Whether an argument or a result crosses as it is, and not in a buffer.
pub fn is_direct(ty: &Type, module: &str) -> bool {
    matches!(ty.required(), Type::Handle(_) | Type::Files | Type::Unit) && !is_copied(ty, module)
}

fn export(operation: &Operation) -> String {
    let Operation { module, call, result, .. } = operation;
    let (mut parameters, mut body) = (String::new(), String::new());
    match (operation.receiver_type(), operation.receiver) {
        (Some(Type::Handle(name)), Some(receiver)) => {
            let (reference, method) = match receiver {
                Receiver::Shared => ("&", "get"),
                Receiver::Exclusive => ("&mut ", "get_mut"),
                Receiver::Consumed => ("", "take"),
            };
            parameters += &format!("this: {reference}Handle,");
            body += &format!("let this: {reference}{name} = this.{method}()?;");
        }
        (Some(_), _) if !operation.is_merge() => {
            body += &format!("let this: {} = arguments.read()?;", operation.owner.as_deref().unwrap_or_default());
        }
        _ => {}
    }
    let mut call = call.clone();
    for Parameter { name, ty, owned, is_borrowed, .. } in &operation.parameters {
        match ty {
            Type::Bytes => parameters += &format!("{name}: &[u8],"),
            Type::Files => parameters += &format!("mut {name}: HostFiles,"),
            _ if is_direct(ty, module) => {
                let (reference, method) = if *is_borrowed { ("&", "get") } else { ("", "take") };
                parameters += &format!("{name}: {reference}Handle,");
                body += &format!("let {name}: {reference}{owned} = {name}.{method}()?;");
            }
            _ if has_own_wire(ty) => body += &format!("let {name}: {owned} = FromWire::read(&mut arguments)?;"),
            _ if operation.is_merge() => {
                body += &format!("let mut parts = arguments.read::<Vec<{owned}>>()?.into_iter();");
                body += "let first = parts.next().unwrap_or_default();";
                call = format!("parts.try_fold(first, |this, {name}| {call})");
            }
            _ => body += &format!("let {name}: {owned} = arguments.read()?;"),
        }
    }
    if body.contains("arguments") {
        parameters += "written: &[u8]";
        body.insert_str(0, "let mut arguments = Arguments::new(written);");
    }
    let (ty, output) = match result {
        Type::Unit | Type::Bool => (if *result == Type::Unit { "<()>" } else { "<bool>" }, "Ok(result)".into()),
        Type::Option(_) if is_direct(result, module) => ("<Option<Handle>>", "Ok(result.map(Handle::new))".into()),
        _ if is_direct(result, module) => ("<Handle>", "Ok(Handle::new(result))".into()),
        _ => ("", format!("give(&{})", wire(result, "result"))),
    };
    let name = operation.flat_name();
    format!(
        "#[wasm_bindgen]\npub fn {name}({parameters}) -> Result{ty} {{ {body} let result = {call}?; {output} }}\n\n"
    )
}

fn has_own_wire(ty: &Type) -> bool {
    ty.holds_bytes() || matches!(ty.required(), Type::Handle(_))
}

/// An expression that serde can write.
fn wire(ty: &Type, value: &str) -> String {
    match ty {
        Type::Tuple(parts) => {
            let parts = parts.iter().enumerate().map(|(at, part)| wire(part, &format!("{value}.{at}")));
            format!("({})", parts.collect::<Vec<_>>().join(", "))
        }
        _ if has_own_wire(ty) => format!("{value}.wire()"),
        _ => value.into(),
    }
}
