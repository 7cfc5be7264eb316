//! A type and a codec for each value, and the table of errors.

use anyhow::{Result, bail};
use heck::ToLowerCamelCase;
use raft_roster::{ErrorCode, FieldKind};
use serde_json::json;

use super::forms::{ALIASES, Scope};
use super::{GENERATED, doc, names, source};
use crate::model::{Api, Definition, Field, Module, Shape};
use crate::output::File;

pub fn module(api: &Api, module: &Module) -> Result<[File; 2]> {
    let Module { name, schema, definitions } = module;
    let (folder, runtime, core) = match *name {
        "sim" => ("bindings-wasm/visualizer/src/generated", "../../../src", "../../../src/generated"),
        _ => (GENERATED, "..", "."),
    };
    let scope = Scope { api, module, prefixes: ("core.", "") };
    let (mut types, mut codecs) = (String::new(), String::new());
    for alias in ALIASES.iter().filter(|_| *name == "core") {
        let docs = doc(schema["$defs"][alias]["description"].as_str().unwrap_or_default());
        types += &format!("{docs}export type {alias} = string;\n\n");
    }
    let mut definitions: Vec<_> = definitions.iter().collect();
    definitions.sort_by_key(|definition| &definition.name);
    for definition @ Definition { name, docs, is_argument, .. } in definitions {
        types += &(doc(docs) + &declaration(&scope, definition, false));
        if *is_argument {
            types += &doc(&format!("{{@link {name}}} as an argument, where defaults may be left out."));
            types += &declaration(&scope, definition, true);
        }
        codecs += &format!("export const {name}: c.Codec<types.{name}> = {};\n\n", codec(&scope, definition));
    }
    let type_imports = [
        (&*format!("type {{ {{}} }} from \"{runtime}/error.js\""), names("RosterError")),
        (&*format!("type * as {{}} from \"{core}/core-types.js\""), names("core")),
    ];
    let codec_imports = [
        (&*format!("* as {{}} from \"{runtime}/codec.js\""), names("c")),
        (&*format!("* as {{}} from \"{core}/core-codecs.js\""), names("core")),
        (&*format!("type * as {{}} from \"./{name}-types.js\""), names("types")),
    ];
    Ok([
        source(format!("{folder}/{name}-types.ts"), &type_imports, &types)?,
        source(format!("{folder}/{name}-codecs.ts"), &codec_imports, &codecs)?,
    ])
}

fn declaration(scope: &Scope, definition: &Definition, is_input: bool) -> String {
    let name = format!("{}{}", definition.name, if is_input { "Input" } else { "" });
    let field = |Field { name, docs, ty, is_required, .. }: &Field| {
        let ty = match (is_input, is_required) {
            (false, _) => format!(": {}", scope.output(ty)),
            (true, true) => format!(": {}", scope.input(ty)),
            (true, false) => format!("?: {} | undefined", scope.input(ty)),
        };
        format!("{}{}{ty};\n", doc(docs), name.to_lower_camel_case())
    };
    let fields = |all: &[Field]| all.iter().map(field).collect::<String>();
    let cases: String = match &definition.shape {
        Shape::Struct(all) => return format!("export interface {name} {{\n{}}}\n\n", fields(all)),
        Shape::Enum(words) => words.iter().map(|word| format!("\n{}| {:?}", doc(&word.docs), word.name)).collect(),
        Shape::Union(variants) => variants
            .iter()
            .map(|each| format!("\n| {{\n{}kind: {:?};\n{}}}", doc(&each.docs), each.name, fields(&each.fields)))
            .collect(),
    };
    format!("export type {name} = {cases};\n\n")
}

fn codec(scope: &Scope, definition: &Definition) -> String {
    let field = |Field { name, ty, is_required, .. }: &Field| {
        let is_optional = if *is_required { "" } else { ", true" };
        format!("{}: [{name:?}, {}{is_optional}],", name.to_lower_camel_case(), scope.codec(ty))
    };
    let fields = |all: &[Field]| all.iter().map(field).collect::<String>();
    match &definition.shape {
        Shape::Struct(all) if definition.name == "Rules" => format!("c.rules(c.struct({{\n{}}}))", fields(all)),
        Shape::Struct(all) => format!("c.struct({{\n{}}})", fields(all)),
        Shape::Enum(words) => format!("c.oneOf({:?})", words.iter().map(|word| &word.name).collect::<Vec<_>>()),
        Shape::Union(variants) => {
            let variants = variants.iter().map(|each| format!("{:?}: {{{}}},\n", each.name, fields(&each.fields)));
            format!("c.union({{\n{}}})", variants.collect::<String>())
        }
    }
}

pub fn errors() -> Result<File> {
    let (mut details, mut table) = (String::new(), String::new());
    for code in ErrorCode::ALL {
        let mut fields = String::new();
        for (name, kind) in code.fields() {
            let ty = match kind {
                FieldKind::Id | FieldKind::Text => "string",
                FieldKind::Ids | FieldKind::Texts => "string[]",
                FieldKind::Number => "number",
                _ => bail!("TypeScript has no form for the field {name} of {}", code.name()),
            };
            fields += &format!("{}: {ty}; ", name.to_lower_camel_case());
        }
        let fields = if fields.is_empty() { "Record<never, never>".into() } else { format!("{{ {fields}}}") };
        details += &format!("{}{}: {fields};\n", doc(code.description()), code.name());
        let row = json!({ "number": code.number(), "retryable": code.is_retryable(), "etcdText": code.etcd_text() });
        table += &format!("{}: {row},\n", code.name());
    }
    let body = format!(
        "/** The details of each error, by its code. */
        export interface ErrorFields {{\n{details}}}

        /** The name of an error. Later releases may add more. */
        export type ErrorCode = keyof ErrorFields;

        export const ERRORS: Record<ErrorCode, {{ number: number; retryable: boolean; etcdText: string | null }}> = {{
        {table}}};"
    );
    source(format!("{GENERATED}/errors.ts"), &[], &body)
}
