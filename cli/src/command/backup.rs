//! `--backup`: a snapshot that is known to be whole, before a run changes anything.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::{Builder, NamedTempFile};

use super::files::FileOptions;
use super::page::Spinner;
use super::{Failure, Result, bad_input, interrupt};
use crate::client::Client;

/// A snapshot is whole pages, and then their SHA-256.
const SECTOR_BYTES: u64 = 512;
const HASH_BYTES: u64 = 32;

/// Fails if no file can be made in the folder, which is created if need be.
pub(super) fn check_folder(folder: &Path) -> Result<()> {
    partial_file(folder).map(drop)
}

/// Gives the path of the snapshot. The file gets its name only once it has been read back from the disk.
pub(super) fn save(client: &Client, folder: &Path) -> Result<PathBuf> {
    save_and_verify(client, folder).map_err(|failure| match failure {
        Failure::Input(why) => Failure::Blocked(format!("The backup failed, so nothing was changed: {why}")),
        other => other,
    })
}

fn save_and_verify(client: &Client, folder: &Path) -> Result<PathBuf> {
    let file = partial_file(folder)?;
    let (mut writer, mut length, mut spinner) = (BufWriter::new(file.as_file()), 0, Spinner::new());
    client.snapshot(|piece| {
        length += piece.len() as u64;
        spinner.show(|| format!("Saving a snapshot: {} MB", length / 1_000_000));
        writer.write_all(piece).map_err(|error| unwritable(folder, error))?;
        interrupt::check()
    })?;
    writer.flush().and_then(|()| file.as_file().sync_all()).map_err(|error| unwritable(folder, error))?;
    drop((writer, spinner));

    if length % SECTOR_BYTES != HASH_BYTES {
        return bad_input("the snapshot does not end with its hash");
    }
    let options = FileOptions { wal_dir: None, skip_hash_check: false };
    options.open([&file.path().to_owned()])?.into_iter().try_for_each(|source| source.evidence().map(drop))?;

    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let path = folder.join(format!("snapshot-{}.db", now.as_millis()));
    file.persist_noclobber(&path).map_err(|error| unwritable(folder, error.error))?;
    fs::File::open(folder).and_then(|folder| folder.sync_all()).map_err(|error| unwritable(folder, error))?;
    Ok(path)
}

/// Only its owner can read it, since it holds every secret in the cluster.
fn partial_file(folder: &Path) -> Result<NamedTempFile> {
    let made = fs::create_dir_all(folder).and_then(|()| Builder::new().suffix(".part").tempfile_in(folder));
    made.map_err(|error| unwritable(folder, error))
}

fn unwritable(folder: &Path, error: std::io::Error) -> Failure {
    Failure::Input(format!("cannot write a backup in '{}': {error}", folder.display()))
}
