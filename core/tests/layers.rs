//! Each layer of the crate, and each stage of `inspect`, uses only those before it.

mod common;

use std::path::{Path, PathBuf};

const LAYERS: [&str; 8] = ["value", "cluster", "guard", "codec", "machine", "driver", "inspect", "sim"];
const STAGES: [&str; 7] = ["words", "read", "assess", "advise", "plan", "live", "repair"];

fn source_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        common::children(path).iter().flat_map(|child| source_files(child)).collect()
    } else {
        vec![path.into()]
    }
}

/// The words of a text, and the marks of paths and of lists of them.
fn tokens(code: &str) -> Vec<String> {
    let spaced = code.replace("::", " : ").replace('{', " { ").replace('}', " } ").replace(',', " , ");
    spaced
        .split(|c: char| !c.is_alphanumeric() && !"_:{},".contains(c))
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect()
}

/// Every path that starts at these tokens, with braces spelled out. It gives the tokens that are left.
fn expand<'a>(mut tokens: &'a [String], mut path: Vec<String>, found: &mut Vec<Vec<String>>) -> &'a [String] {
    while let [word, colon, rest @ ..] = tokens
        && colon == ":"
    {
        match word.as_str() {
            "crate" => path.clear(),
            "super" => drop(path.pop()),
            _ => path.push(word.clone()),
        }
        tokens = rest;
    }
    if tokens[0] != "{" {
        found.push([path, vec![tokens[0].clone()]].concat());
        return &tokens[1..];
    }
    while tokens[0] != "}" && tokens[1] != "}" {
        tokens = expand(&tokens[1..], path.clone(), found);
        tokens = &tokens[tokens.iter().position(|token| token == "," || token == "}").unwrap()..];
    }
    &tokens[if tokens[0] == "}" { 1 } else { 2 }..]
}

/// The paths in the crate that the code of this module names.
fn uses(module: &[String], code: &str) -> Vec<Vec<String>> {
    let code: Vec<&str> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let tokens = tokens(&code.join("\n"));
    let mut found = Vec::new();
    for at in 0..tokens.len().saturating_sub(1) {
        if matches!(tokens[at].as_str(), "crate" | "super")
            && tokens[at + 1] == ":"
            && (at == 0 || tokens[at - 1] != ":")
        {
            expand(&tokens[at..], module.to_vec(), &mut found);
        }
    }
    found
}

/// What a module uses and must not. `exports` are the paths of the names that the crate's root exports.
fn violations(module: &[String], code: &str, exports: &[Vec<String>]) -> Vec<String> {
    let rank = |order: &[&str], name: &String| order.iter().position(|each| each == name);
    let is_forbidden = |path: &Vec<String>| {
        let home = exports.iter().find(|export| export.last() == Some(&path[0])).unwrap_or(path);
        match (module, path.as_slice()) {
            ([layer, stage, ..], [inspect, name, ..]) if layer == "inspect" && inspect == "inspect" => {
                rank(&STAGES, name).is_none_or(|used| Some(used) > rank(&STAGES, stage))
            }
            _ => rank(&LAYERS, &home[0]) > rank(&LAYERS, &module[0]),
        }
    };
    uses(module, code)
        .into_iter()
        .filter(is_forbidden)
        .map(|path| format!("{} uses {}", module.join("::"), path.join("::")))
        .collect()
}

fn exports() -> Vec<Vec<String>> {
    let root = std::fs::read_to_string(common::repository().join("core/src/lib.rs")).unwrap();
    uses(&[], &root.replace("pub use ", "pub use crate::"))
}

#[test]
fn no_layer_or_stage_uses_a_later_one() {
    let (root, exports) = (common::repository().join("core/src"), exports());
    let mut found = Vec::new();
    for file in source_files(&root).into_iter().filter(|file| !file.ends_with("lib.rs")) {
        let parts = file.strip_prefix(&root).unwrap().with_extension("");
        let module: Vec<String> =
            parts.iter().map(|part| part.to_str().unwrap().into()).filter(|part| part != "mod").collect();
        assert!(LAYERS.contains(&module[0].as_str()), "{file:?} is in no layer");
        assert!(
            module[0] != "inspect" || module.get(1).is_none_or(|stage| STAGES.contains(&stage.as_str())),
            "{file:?}"
        );
        found.extend(violations(&module, &std::fs::read_to_string(&file).unwrap(), &exports));
    }
    assert_eq!(found, [""; 0]);
}

#[test]
fn the_check_sees_each_way_of_reaching_a_later_one() {
    for (module, code, count) in [
        ("cluster/join", "use crate::{Error, Machine, value::{Version, limits},};", 1),
        ("guard/etcd", "fn f() { crate::codec::entry::f() }", 1),
        ("inspect/assess/health", "use crate::inspect::{Evidence, read::evidence::Disk};", 1),
        ("inspect/assess/health", "use super::super::advise::finding::Finding; use super::votes::Votes;", 1),
        ("inspect/plan/run", "use crate::inspect::advise::safety::judge; use crate::Machine;", 0),
    ] {
        let module: Vec<String> = module.split('/').map(String::from).collect();
        assert_eq!(violations(&module, code, &exports()).len(), count, "{code}");
    }
}
