//! The recordings of real clusters, which `make fixtures` unpacks.

use std::fs;
use std::path::{Path, PathBuf};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A file, or a folder and all under it, in order of path.
fn walk(path: PathBuf) -> Vec<PathBuf> {
    let mut children: Vec<_> = path.read_dir().into_iter().flatten().map(|child| child.unwrap().path()).collect();
    children.sort();
    [path].into_iter().chain(children.into_iter().flat_map(walk)).collect()
}

fn named(under: PathBuf, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = PathBuf> {
    walk(under).into_iter().filter(move |path| is_wanted(&path.file_name().unwrap().to_string_lossy()))
}

/// The contents of the files with such names under a path.
pub fn files_in(under: impl AsRef<Path>, is_wanted: impl Fn(&str) -> bool) -> Vec<Vec<u8>> {
    let files = named(repository().join(under), is_wanted).filter(|path| path.is_file());
    files.map(|path| fs::read(path).unwrap()).collect()
}

/// The contents of the recorded files with such names.
pub fn files(is_wanted: impl Fn(&str) -> bool) -> Vec<Vec<u8>> {
    files_in("target/fixtures", is_wanted)
}

/// Each data directory, with the choice of [rules](crate::replica::rules) for the line that wrote it.
pub fn data_dirs() -> impl Iterator<Item = (PathBuf, u8)> {
    let root = repository().join("target/fixtures");
    named(root.clone(), |name| name.starts_with("data-dir.")).map(move |path| {
        let release = path.strip_prefix(&root).unwrap().to_string_lossy().into_owned();
        let line = crate::replica::RELEASES.iter().position(|known| release.starts_with(&known[..4])).unwrap();
        (path, line as u8)
    })
}

/// The recorded scenarios' folders.
pub fn scenarios() -> impl Iterator<Item = PathBuf> {
    named(repository().join("target/fixtures"), |name| name == "expected.json").map(|path| path.with_file_name(""))
}
