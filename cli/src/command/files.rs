//! The core's readers, for files on this machine. Nothing here opens a source for writing.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use raft_roster::inspect::{
    Evidence, Files, History, JoinSettings, is_etcd_file, read_files, read_history, read_settings, read_text,
};
use raft_roster::{Error, Rules, StorageError};

use super::page::{DIM, Page, Spinner, harmless, styled};
use super::{Failure, Result, bad_input};

const LEADING_BYTES: u64 = 64;
/// Beyond every limit that the core has for text.
const TEXT_BYTES: u64 = 16 << 20;
const ETCD_FOLDERS: [&str; 3] = ["member", "snap", "wal"];

pub(super) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A file, a pipe or a directory.
pub(super) struct Source {
    name: String,
    content: Content,
    bytes_read: u64,
    spinner: Spinner,
}

enum Content {
    Folder(PathBuf),
    /// An open file, and what has been read from its start.
    File(File, Vec<u8>),
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let name = if is_standard_input(path) { "<stdin>".into() } else { path.display().to_string() };
        let content = Content::open(path).map_err(|error| unreadable(&name, error))?;
        Ok(Self { name, content, bytes_read: 0, spinner: Spinner::new() })
    }

    /// Reads any kind of source that the core knows, recognising it by content.
    pub(super) fn evidence(mut self) -> Result<Evidence> {
        // Damage at the very start hides what a file is, and then its name is the best clue.
        let has_etcd_name = self.file_name() == "db" || self.name.ends_with(".snap") || self.name.ends_with(".wal");
        if !self.is_binary() {
            match self.text().map(|text| read_text(&self.name, &text)) {
                Err(_) | Ok(Err(Error::Malformed { .. })) if has_etcd_name => {}
                read => return Ok(read??),
            }
        }
        read_files(&self.name.clone(), &mut self).map_err(|error| self.explain(error))
    }

    pub(super) fn history(mut self, rules: Option<&Rules>) -> Result<History> {
        read_history(&self.name.clone(), &mut self, rules).map_err(|error| self.explain(error))
    }

    pub(super) fn settings(mut self) -> Result<JoinSettings> {
        let text = self.text()?;
        Ok(read_settings(&self.name, &text)?)
    }

    fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    fn is_binary(&self) -> bool {
        !matches!(&self.content, Content::File(_, leading) if !is_etcd_file(leading))
    }

    fn text(&mut self) -> Result<Vec<u8>> {
        let Content::File(file, text) = &mut self.content else {
            return bad_input(format!("'{}' is a directory; expected a file", self.name));
        };
        // A terminal has said that the input is over, and would wait for more if it were asked again.
        if text.len() as u64 == LEADING_BYTES {
            Read::take(&*file, TEXT_BYTES).read_to_end(text).map_err(|error| unreadable(&self.name, error))?;
        }
        if text.len() as u64 > TEXT_BYTES {
            return bad_input(format!("'{}' is not one of etcd's files, and is too long to be its text", self.name));
        }
        Ok(text.clone())
    }

    fn explain(&self, error: Error) -> Failure {
        match error {
            Error::Storage { cause } => unreadable(&self.name, cause),
            error => error.into(),
        }
    }

    fn count(&mut self, bytes: u64) {
        self.bytes_read += bytes;
        self.spinner.show(|| format!("Reading {}: {} MB", self.name, self.bytes_read / 1_000_000));
    }

    /// A pipe cannot be read at random, and may be too large for memory. An endless one is not etcd's.
    fn spool(&mut self, mut pipe: &File, leading: &[u8]) -> io::Result<File> {
        let mut copy = tempfile::tempfile()?;
        copy.write_all(leading)?;
        while is_etcd_file(leading)
            && let copied @ 1.. = io::copy(&mut Read::take(&mut pipe, 16 << 10), &mut copy)?
        {
            self.count(copied);
        }
        Ok(copy)
    }
}

impl Content {
    fn open(path: &Path) -> io::Result<Self> {
        let file = if is_standard_input(path) {
            if io::stdin().is_terminal() {
                Page::errors().say(styled("Paste the text, then press Ctrl-D on an empty line.", DIM));
            }
            File::from(io::stdin().as_fd().try_clone_to_owned()?)
        } else if path.is_dir() {
            return Ok(Self::Folder(path.into()));
        } else {
            File::open(path)?
        };
        let mut leading = Vec::new();
        (&file).take(LEADING_BYTES).read_to_end(&mut leading)?;
        Ok(Self::File(file, leading))
    }
}

impl Files for Source {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        let (mut file, leading) = match &self.content {
            Content::Folder(folder) => return Ok(walk(folder, "")?),
            Content::File(file, leading) => (file.try_clone()?, leading.clone()),
        };
        if file.stream_position().ok() != Some(leading.len() as u64) {
            file = self.spool(&file, &leading)?;
        }
        let length = file.seek(SeekFrom::End(0))?;
        self.content = Content::File(file, leading);
        Ok(vec![(self.file_name().into(), length)])
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let read = match &self.content {
            Content::Folder(folder) => {
                File::open(folder.join(path)).and_then(|file| file.read_exact_at(buffer, offset))
            }
            Content::File(file, _) => file.read_exact_at(buffer, offset),
        };
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => format!("{path} shrank while it was read"),
            _ => format!("{path}: {error}"),
        })?;
        self.count(buffer.len() as u64);
        Ok(())
    }
}

fn walk(folder: &Path, prefix: &str) -> io::Result<Vec<(String, u64)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let Some(name) = entry.file_name().into_string().ok().filter(|name| harmless(name) == *name) else { continue };
        match fs::metadata(entry.path()) {
            Ok(metadata) if metadata.is_file() => files.push((format!("{prefix}{name}"), metadata.len())),
            _ if ETCD_FOLDERS.contains(&name.as_str()) && prefix.matches('/').count() < 2 => {
                files.extend(walk(&entry.path(), &format!("{prefix}{name}/"))?);
            }
            _ => {}
        }
    }
    Ok(files)
}

fn unreadable(name: &str, cause: impl std::fmt::Display) -> Failure {
    Failure::Input(format!("cannot read '{name}': {cause}"))
}
