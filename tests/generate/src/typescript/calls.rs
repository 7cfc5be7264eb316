//! A typed function for each export, which checks the arguments and reads the result. Handles are still the module's own.

use anyhow::Result;
use heck::ToLowerCamelCase;

use super::forms::{Scope, type_names};
use super::glue::is_direct;
use super::{GENERATED, names, operations, source};
use crate::model::{Api, Module, Operation, Type};
use crate::output::File;

/// One that a caller passes, be it the receiver.
pub struct Argument {
    pub name: String,
    pub ty: Type,
    pub has_default: bool,
    pub takes_text: bool,
}

impl Argument {
    /// Its type, if it is not one of the module's handles.
    pub fn spell(&self, scope: &Scope) -> String {
        if self.takes_text { "string | Uint8Array".into() } else { scope.input(&self.ty) }
    }
}

pub fn arguments(operation: &Operation) -> Vec<Argument> {
    let plain =
        |name: &str, ty| Argument { name: name.to_lower_camel_case(), ty, has_default: false, takes_text: false };
    if operation.is_merge() {
        return vec![plain("parts", Type::List(operation.result.clone().into()))];
    }
    let name = operation.options.get("ts.receiver").or(operation.owner.as_deref()).unwrap_or_default();
    let others = operation.parameters.iter().map(|parameter| Argument {
        has_default: parameter.options.has("default"),
        takes_text: parameter.options.has("ts.text"),
        ..plain(parameter.name_in("ts"), parameter.ty.clone())
    });
    operation.receiver_type().map(|ty| plain(name, ty)).into_iter().chain(others).collect()
}

pub fn module(api: &Api, module: &Module) -> Result<File> {
    let types = Scope { api, module, prefixes: ("", "") };
    let codecs = Scope { api, module, prefixes: ("core.", "codecs.") };
    let body: String = operations(api, module.name).map(|operation| call(&types, &codecs, operation)).collect();
    let wasm = if module.name == "core" { "../library.js".into() } else { format!("../{}/module.js", module.name) };
    let lines = [
        format!("* as {{}} from \"{wasm}\""),
        format!("type {{ {{}} }} from \"{wasm}\""),
        format!("* as {{}} from \"./{}-codecs.js\"", module.name),
    ];
    let mut imports = vec![
        (&*lines[0], names("wasm")),
        (&*lines[1], names("Handle HostFiles")),
        (&*lines[2], names("codecs")),
        ("* as {} from \"./core-codecs.js\"", names("core")),
        ("* as {} from \"../binary.js\"", names("binary")),
        ("* as {} from \"../checks.js\"", names("checks")),
        ("* as {} from \"../codec.js\"", names("c")),
        ("type { {} } from \"../cluster.js\"", names("Cluster ClusterView")),
        ("{ {} } from \"../inspect/copied-cluster.js\"", names("copiedCluster")),
    ];
    imports.extend(type_imports(api, module));
    source(format!("{GENERATED}/{}-calls.ts", module.name), &imports, &body)
}

/// Imports by name the types that the operations of a module may use.
pub fn type_imports(api: &Api, module: &Module) -> Vec<(&'static str, Vec<String>)> {
    let mut imports = vec![
        ("type { {} } from \"../binary.js\"", names("Entry Proposal StoredRecord Write")),
        ("type { {} } from \"./core-types.js\"", type_names(&api.modules[0])),
    ];
    if module.name != "core" {
        imports.push(("type { {} } from \"./inspect-types.js\"", type_names(module)));
    }
    imports
}

fn call(types: &Scope, codecs: &Scope, operation: &Operation) -> String {
    let Operation { module, result, .. } = operation;
    let (mut parameters, mut direct, mut written) = (Vec::new(), Vec::new(), String::new());
    for argument @ Argument { name, ty, takes_text, .. } in &arguments(operation) {
        let is_handle = is_direct(ty, module) && *ty != Type::Files;
        parameters.push(format!("{name}: {}", if is_handle { "Handle".into() } else { argument.spell(types) }));
        match ty {
            Type::Bytes => {
                direct.push(format!("checks.{}({name}, {name:?})", if *takes_text { "content" } else { "bytes" }))
            }
            _ if is_direct(ty, module) => direct.push(name.clone()),
            _ => written += &format!(", [{name:?}, {}, {name}]", codecs.codec(ty)),
        }
    }
    let buffer = if written.is_empty() { "" } else { "written" };
    direct.push(buffer.into());
    let name = operation.flat_name();
    let call = format!("wasm.call(({buffer}) => wasm.{name}({}){written})", direct.join(", "));
    let (ty, body) = match result {
        Type::Unit => ("void".into(), call),
        Type::Bool => ("boolean".into(), format!("return {call}")),
        Type::Option(_) if is_direct(result, module) => ("Handle | undefined".into(), format!("return {call}")),
        _ if is_direct(result, module) => ("Handle".into(), format!("return {call}")),
        _ => (types.output(result), format!("return wasm.read({}, {call})", codecs.codec(result))),
    };
    format!("export function {}({}): {ty} {{\n{body};\n}}\n\n", name.to_lower_camel_case(), parameters.join(", "))
}
