//! What users call: functions, the operations of each value under its name, and the methods of each handle.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, ensure};
use heck::{ToKebabCase, ToLowerCamelCase};
use regex_lite::{Captures, Regex};

use super::calls::{Argument, arguments, type_imports};
use super::forms::{Scope, type_names};
use super::glue::is_direct;
use super::{GENERATED, doc, names, operations, source};
use crate::model::{Api, Module, Operation, Receiver, Type};
use crate::output::File;

/// Everything of a module but its handles, and its types too.
pub fn module(api: &Api, module: &Module) -> Result<File> {
    let scope = Scope { api, module, prefixes: ("", "types.") };
    let by_hand = fs::read_to_string("bindings-wasm/src/methods.ts")?;
    let mut body = format!("export type * from \"./{}-types.js\";\n\n", module.name);
    let mut members = BTreeMap::<String, String>::new();
    for name in type_names(module).into_iter().filter(|name| by_hand.contains(&format!("const {name}Methods "))) {
        members.insert(name.clone(), format!("...methods.{name}Methods,\n\n"));
    }
    for operation in public(api, module.name) {
        match &operation.owner {
            None => body += &function(&scope, operation, "export function ", "\n\n"),
            Some(_) if handle_class(operation).is_some() => {}
            Some(owner) => *members.entry(owner.clone()).or_default() += &function(&scope, operation, "", ",\n\n"),
        }
    }
    for (name, members) in members {
        let docs = doc(module.schema["$defs"][&name]["description"].as_str().unwrap_or_default());
        body += &format!("{docs}export type {name} = types.{name};\nexport const {name} = {{\n{members}}};\n\n");
    }
    let types = format!("type * as {{}} from \"./{}-types.js\"", module.name);
    // This file declares its module's own names again.
    let mut imports = type_imports(api, &api.modules[0]);
    imports.truncate(if module.name == "core" { 1 } else { 2 });
    imports.extend([(&*types, names("types")), ("* as {} from \"../methods.js\"", names("methods"))]);
    file(format!("{}-operations", module.name), module, imports, &body)
}

/// A base class for each handle that has generated methods.
pub fn handles(api: &Api) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for module in &api.modules {
        let scope = Scope { api, module, prefixes: ("", "") };
        let mut classes = BTreeMap::<String, String>::new();
        for operation in public(api, module.name) {
            let Some(class) = handle_class(operation) else { continue };
            let is_plain = match operation.receiver {
                Some(Receiver::Shared) => true,
                Some(Receiver::Exclusive) => class != "ClusterView",
                _ => false,
            };
            ensure!(is_plain, "{} must be `#[ts(by_hand)]`, since its class owns the handle", operation.flat_name());
            let keyword = if operation.options.has("property") { "get " } else { "" };
            *classes.entry(class).or_default() += &function(&scope, operation, keyword, "\n\n");
        }
        for (class, methods) in classes {
            let native = "/** @internal */\nprotected abstract native(): Handle;";
            let body = format!("export abstract class {class}Operations {{\n{native}\n\n{methods}}}\n");
            files.push(file(class.to_kebab_case(), module, type_imports(api, module), &body)?);
        }
    }
    Ok(files)
}

fn public<'a>(api: &'a Api, module: &'a str) -> impl Iterator<Item = &'a Operation> {
    operations(api, module).filter(|operation| !operation.options.has("ts.by_hand"))
}

/// What only reads a cluster is also offered by a machine's view of one.
fn handle_class(operation: &Operation) -> Option<String> {
    let Type::Handle(class) = Type::named(operation.owner.as_deref()?) else { return None };
    Some(if class == "Cluster" { "ClusterView".into() } else { class })
}

fn file(name: String, module: &Module, types: Vec<(&str, Vec<String>)>, body: &str) -> Result<File> {
    let wasm = if module.name == "core" { "../library.js".into() } else { format!("../{}/module.js", module.name) };
    let calls = format!("* as {{}} from \"./{}-calls.js\"", module.name);
    let handle = format!("type {{ {{}} }} from \"{wasm}\"");
    let mut imports = vec![
        (&*calls, names("calls")),
        (&*handle, names("Handle")),
        ("{ {} } from \"../cluster.js\"", names("Cluster ClusterView")),
        ("{ {} } from \"../prepared.js\"", names("Prepared")),
    ];
    imports.extend(types);
    source(format!("{GENERATED}/{name}.ts"), &imports, body)
}

fn function(scope: &Scope, operation: &Operation, keyword: &str, end: &str) -> String {
    let Operation { module, result, .. } = operation;
    let (mut parameters, mut passed) = (Vec::new(), Vec::new());
    for (at, argument @ Argument { name, ty, has_default, .. }) in arguments(operation).iter().enumerate() {
        if at == 0 && handle_class(operation).is_some() {
            passed.push("this.native()".into());
            continue;
        }
        let default = match ty {
            _ if !has_default => "",
            Type::Option(_) => " = null",
            Type::List(_) => " = []",
            _ => " = {}",
        };
        let (rest, spelled) = (if operation.is_merge() { "..." } else { "" }, argument.spell(scope));
        parameters.push(format!("{rest}{name}: {spelled}{default}"));
        passed.push(if is_direct(ty, module) { format!("{spelled}.peek({name}, {name:?})") } else { name.clone() });
    }
    let call = format!("calls.{}({})", operation.flat_name().to_lower_camel_case(), passed.join(", "));
    let body = match (result, result.required()) {
        (Type::Unit, _) => call,
        (Type::Handle(class), _) if is_direct(result, module) => format!("return new {class}({call})"),
        (_, Type::Handle(class)) if is_direct(result, module) => {
            format!("const handle = {call};\nreturn handle ? new {class}(handle) : null")
        }
        _ => format!("return {call}"),
    };
    let name = operation.options.get("ts").unwrap_or(&operation.name).to_lower_camel_case();
    let (docs, parameters, result) = (docs(scope.api, operation), parameters.join(", "), scope.output(result));
    format!("{docs}{keyword}{name}({parameters}): {result} {{\n{body};\n}}{end}")
}

/// Its documentation, with the names of operations and parameters in JavaScript's case.
fn docs(api: &Api, operation: &Operation) -> String {
    let respell = |code: &Captures| {
        let is_parameter = operation.parameters.iter().any(|parameter| parameter.name == code[1]);
        let is_name = is_parameter || api.operations.iter().any(|other| other.name == code[1]);
        if is_name { format!("`{}`", code[1].to_lower_camel_case()) } else { code[0].into() }
    };
    let docs = Regex::new(r"`(\w+)`").expect("it is valid").replace_all(&operation.docs, respell);
    doc(&format!("{docs}{}", if operation.is_test() { "\n\nIt throws if the answer is no." } else { "" }))
}
