//! The Python package's classes and functions, and the native module beneath them.
//!
//! | Option | On | Meaning |
//! | --- | --- | --- |
//! | `#[py(by_hand)]` | An operation or an `impl` | Only its native function is generated |
//! | `#[py(detach)]` | An operation or an `impl` | It may take long, so other threads run meanwhile |
//! | `#[py(default = "()")]` | A parameter | It has this default in Python alone |
//! | `#[py(text)]` | Bytes | A `str` will do too |
//!
//! What a value has by hand is in a class `XMethods` of its package's `_methods.py`, which becomes its base. A handle
//! gets a class `XOperations`, from which its public class derives.

mod glue;
mod hints;
mod operations;
mod values;

use std::process::Command;

use anyhow::Result;

use crate::model::Api;
use crate::output::{File, NOTICE, comment};

/// Ruff drops those that a module does not use.
const IMPORTS: &str = "
import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address
from typing import ClassVar, Self

import raft_roster
from raft_roster import _native
from raft_roster._codec import FrozenMap, shape_of
from raft_roster._entry import Entry, Proposal
from raft_roster._error import RosterError
from raft_roster._handle import Handle, HandleWithStorage, handle_of
from raft_roster._scalars import I64, U32, U64, Id, encoded
from raft_roster._storage import Checked, Record, Records, Storage, Write
from raft_roster._value import Tagged, Value
from raft_roster._version import Version
from raft_roster.inspect._files import Files
";

/// What the native module has beside the declared operations.
const BY_HAND: &str = "
def check_release(release: str) -> None: ...
def run_command(arguments: Sequence[str]) -> int: ...

@final
class Client:
    def __new__(
        cls,
        options: ObserverOptions,
        cacert: str | os.PathLike[str] | None,
        cert: str | os.PathLike[str] | None,
        key: str | os.PathLike[str] | None,
        insecure_skip_tls_verify: bool,
    ) -> Self: ...
    def endpoints(self) -> list[str]: ...
    def ask(self) -> Evidence: ...
    def apply(
        self,
        goal: Goal,
        options: ApplierOptions,
        confirm: Callable[[Plan], bool],
        on_progress: Callable[[Progress], object],
    ) -> Ending: ...
";

pub fn files(api: &Api) -> Result<Vec<File>> {
    let mut files = vec![glue::native(api)?, glue::forms(api)?, stub(api)?, values::errors()?];
    for module in api.modules.iter().filter(|module| module.name != "sim") {
        files.extend([values::module(api, module)?, operations::module(api, module)?]);
    }
    Ok(files)
}

/// The package that has the types and the operations of one of the core's modules.
fn package(module: &str) -> String {
    if module == "core" { "raft_roster".into() } else { format!("raft_roster.{module}") }
}

fn path(package: &str, file: &str) -> String {
    format!("bindings-py/python/{}/{file}", package.replace('.', "/"))
}

/// Imports the value types of each module up to this one, which is left out unless `is_included`.
fn value_imports(api: &Api, last: &str, is_included: bool) -> String {
    let count = api.modules.iter().take_while(|module| module.name != last).count() + usize::from(is_included);
    let imports = api.modules[..count].iter().flat_map(|module| {
        let package = package(module.name);
        module.definitions.iter().map(move |definition| format!("from {package}._types import {}\n", definition.name))
    });
    imports.collect()
}

fn stub(api: &Api) -> Result<File> {
    let mut functions = String::from(BY_HAND);
    functions.extend(api.operations.iter().map(operations::stub));
    let imports = IMPORTS.replace("from raft_roster import _native\n", "").replace("Handle, HandleWithStorage, ", "");
    let imports = imports + &value_imports(api, "sim", false);
    let text = format!("{imports}from typing import final\n\nVERSION: str\n\n@final\nclass Handle: ...\n\n{functions}");
    tidy(File::new(path("raft_roster", "_native.pyi"), format!("# {NOTICE}\n{text}")))
}

/// A module that exports these names.
fn source(path: String, imports: &str, mut names: Vec<String>, body: &str) -> Result<File> {
    names.sort();
    let future = "from __future__ import annotations";
    tidy(File::new(
        path,
        format!("\"\"\"{NOTICE}\"\"\"\n\n{future}\n{IMPORTS}{imports}\n__all__ = {names:?}\n\n{body}"),
    ))
}

fn tidy(file: File) -> Result<File> {
    let path = file.path.clone();
    [&["check", "--fix-only", "--quiet"][..], &["format"]].into_iter().try_fold(file, |file, action| {
        let mut ruff = Command::new("target/python/venv/bin/ruff");
        file.through(ruff.args(action).args(["--no-cache", "--stdin-filename", &path]))
    })
}

/// A docstring on lines of its own, or nothing.
fn docstring(docs: &str) -> String {
    let text = comment("", 104, &docs.replace("::", ".").replace('\\', "\\\\"));
    match text.lines().count() {
        0 => String::new(),
        1 if !text.ends_with("\"\n") => format!("\"\"\"{}\"\"\"\n", text.trim_end()),
        _ => format!("\"\"\"{text}\"\"\"\n"),
    }
}

/// A class or a function.
fn block(head: &str, body: &str) -> String {
    format!("{head}:\n{}\n", textwrap::indent(if body.trim().is_empty() { "pass\n" } else { body }, "    "))
}
