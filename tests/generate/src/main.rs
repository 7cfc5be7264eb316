//! Writes the glue and the declarations of every binding from `declaration.rs`.
//!
//! Usage: `roster-generate [--check] [LANGUAGE...]`. With `--check` it writes nothing, and fails if a file is stale.

mod declaration;
mod model;
mod output;

mod c;
mod go;
mod python;
mod schema;
mod typescript;

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::model::Api;
use crate::output::File;

type Emitter = fn(&Api) -> Result<Vec<File>>;

const LANGUAGES: &[(&str, Emitter)] = &[
    ("schema", schema::files),
    ("c", c::files),
    ("go", go::files),
    ("python", python::files),
    ("typescript", typescript::files),
];

fn main() -> Result<()> {
    env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
    let (checks, chosen): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|argument| argument == "--check");
    for name in &chosen {
        ensure!(LANGUAGES.iter().any(|(known, _)| known == name), "there is no language called {name}");
    }
    let api = Api::read()?;
    let mut stale = Vec::new();
    for (name, emit) in LANGUAGES.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|each| each == name))
    {
        let files = emit(&api).with_context(|| format!("the files for {name} cannot be generated"))?;
        stale.extend(files.into_iter().filter(|file| !file.is_current()));
    }
    let paths: Vec<_> = stale.iter().map(|file| &*file.path).collect();
    ensure!(checks.is_empty() || stale.is_empty(), "run `make generate`, since these are stale: {}", paths.join(", "));
    for File { path, text } in stale {
        fs::create_dir_all(Path::new(&path).parent().context("a file has no folder")?)?;
        fs::write(&path, text).with_context(|| format!("{path} cannot be written"))?;
    }
    Ok(())
}
