//! The npm package's types and functions, and the exports of the WebAssembly modules beneath them.
//!
//! Each operation becomes an export of a module, a typed call of that in `*-calls.ts`, and a public function or method.
//! One that takes a storage is left out: storage may be asynchronous, so the package calls it between the core's steps.
//!
//! | Option | On | Meaning |
//! | --- | --- | --- |
//! | `#[ts(by_hand)]` | An operation or an `impl` | Only its export and its call are generated |
//! | `#[ts(apart)]` | An operation of a cluster | Nothing is generated: it is by hand in the second module |
//! | `#[ts(receiver = "name")]` | An operation or an `impl` | The value that it belongs to is passed under this name |
//! | `#[ts(text)]` | Bytes | A string will do too |
//!
//! What a value has by hand is in an object `XMethods` of `src/methods.ts`. A handle gets a class `XOperations`, from
//! which its public class derives.

mod calls;
mod forms;
mod glue;
mod public;
mod values;

use std::process::Command;

use anyhow::Result;
use regex_lite::Regex;

use crate::model::{Api, Operation, Type};
use crate::output::{File, NOTICE, comment};

const GENERATED: &str = "bindings-wasm/src/generated";

pub fn files(api: &Api) -> Result<Vec<File>> {
    let mut files = vec![values::errors()?];
    for module in &api.modules {
        files.extend(values::module(api, module)?);
        if module.name != "sim" {
            files.extend([glue::module(api, module)?, calls::module(api, module)?, public::module(api, module)?]);
        }
    }
    files.extend(public::handles(api)?);
    Ok(files)
}

/// The operations of one WebAssembly module.
fn operations<'a>(api: &'a Api, module: &'a str) -> impl Iterator<Item = &'a Operation> {
    let takes_storage = |operation: &Operation| operation.parameters.iter().any(|each| each.ty == Type::Storage);
    let own = api.operations.iter().filter(move |operation| operation.module == module);
    own.filter(move |operation| !takes_storage(operation) && !operation.options.has("ts.apart"))
}

/// Whether it is a cluster in a module that has none of its own, and so crosses as a copy.
fn is_copied(ty: &Type, module: &str) -> bool {
    module != "core" && *ty.required() == Type::named("Cluster")
}

/// A source file. Each import is a line with `{}` for those of its names that the body uses, and is left out if none.
fn source(path: String, imports: &[(&str, Vec<String>)], body: &str) -> Result<File> {
    let code = Regex::new(r#"(?s)/\*.*?\*/|"[^"]*""#)?.replace_all(body, "");
    let words: Vec<_> = Regex::new(r"(\.\.\.|\.)?\w+")?.find_iter(&code).map(|word| word.as_str()).collect();
    let mut text = format!("// {NOTICE}\n\n");
    for (line, names) in imports {
        let is_used = |name: &&String| words.iter().any(|word| word.trim_start_matches("...") == *name);
        let used: Vec<_> = names.iter().filter(is_used).map(String::as_str).collect();
        if !used.is_empty() {
            text += &format!("import {};\n", line.replace("{}", &used.join(", ")));
        }
    }
    let mut biome = Command::new(std::path::absolute("bindings-wasm/node_modules/.bin/biome")?);
    let name = format!("--stdin-file-path={}", path.trim_start_matches("bindings-wasm/"));
    File::new(path, format!("{text}\n{body}"))
        .through(biome.current_dir("bindings-wasm").args(["check", "--write", &name]))
}

fn names(names: &str) -> Vec<String> {
    names.split(' ').map(Into::into).collect()
}

/// A documentation comment, or nothing.
fn doc(docs: &str) -> String {
    let docs = docs.replace("*/", "*\\/").replace("`None`", "`null`").replace("`Error::", "`").replace("::", ".");
    match docs.len() {
        0 => String::new(),
        ..=106 if !docs.contains('\n') => format!("/** {docs} */\n"),
        _ => format!("/**\n{} */\n", comment(" * ", 114, &docs)),
    }
}
