//! C: the exported functions of `bindings-c`, its tables of constants, and `roster.h`.
//!
//! Its options in the declaration are `by_hand`, and `receiver`, which names the first parameter.

mod abi;
mod glue;
mod header;
mod signature;

use std::fs;

pub use abi::{Abi, CType, Function};
use anyhow::{Context, Result};
pub use signature::{Input, Output, Signature};

use crate::model::Api;
use crate::output::File;

const FOLDER: &str = "bindings-c/src";

/// A machine lends out a view of its cluster, so C and Go write these two themselves.
pub const HANDLES_BY_HAND: [&str; 2] = ["Cluster", "Machine"];

pub fn files(api: &Api) -> Result<Vec<File>> {
    let library = Library::generate(api)?;
    let header = File::new("bindings-c/include/roster.h", header::text(&library.source)?);
    Ok(library.generated.into_iter().chain([header]).collect())
}

/// The library as it will be once its generated modules are written.
pub struct Library {
    generated: Vec<File>,
    /// Every module that has a part in the header, in the order of `lib.rs`.
    pub source: String,
}

impl Library {
    pub fn generate(api: &Api) -> Result<Self> {
        let layout = Abi::parse(&read("layout")?)?;
        let generated = vec![
            File::rust(format!("{FOLDER}/numbers.rs"), &glue::numbers(api, &layout)?)?,
            File::rust(format!("{FOLDER}/operations.rs"), &glue::operations(api, &layout)?)?,
        ];
        let mut source = String::new();
        let root = read("lib")?;
        let modules = root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
        for module in modules.filter(|module| *module != "guest") {
            let fresh = generated.iter().find(|file| file.path.ends_with(&format!("/{module}.rs")));
            let text = fresh.map_or_else(|| read(module), |file| Ok(file.text.clone()))?;
            let items = text.lines().filter(|line| !line.starts_with("//!") && !line.starts_with("#!["));
            source.extend(items.map(|line| format!("{line}\n")));
        }
        Ok(Self { generated, source })
    }
}

fn read(module: &str) -> Result<String> {
    fs::read_to_string(format!("{FOLDER}/{module}.rs")).with_context(|| format!("{FOLDER}/{module}.rs cannot be read"))
}
