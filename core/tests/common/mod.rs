//! The recordings of real etcd clusters, as `tests/fixtures/README.md` describes them.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod demo;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder that holds `<release>/<scenario>/<file>`.
pub fn fixtures() -> &'static Path {
    static UNPACKED: LazyLock<PathBuf> = LazyLock::new(|| {
        let made = Command::new("make").args(["-s", "fixtures"]).current_dir(repository()).status().unwrap();
        assert!(made.success());
        repository().join("target/fixtures")
    });
    &UNPACKED
}

/// What a folder holds, in order of name.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Every `<release>/<scenario>` folder.
pub fn scenarios() -> Vec<PathBuf> {
    let folders = |path: &Path| children(path).into_iter().filter(|child| child.is_dir());
    folders(fixtures()).flat_map(|release| folders(&release)).collect()
}

pub fn json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn json_lines(path: impl AsRef<Path>) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
