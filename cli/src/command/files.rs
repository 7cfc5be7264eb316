//! The core's readers, for files on this machine. Nothing here opens a source for writing.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use clap::Args;
use raft_roster::inspect::{
    DeclaredCluster, Evidence, Files, History, JoinSettings, TextReader, is_etcd_file, read_declared, read_files,
    read_history, read_settings,
};
use raft_roster::{Error, Rules, StorageError};

use super::archive::{Format, LEADING_BYTES, Room, Unpacked, has_etcd_name, leading_of, name, unpack};
use super::bundle::Bundle;
use super::page::{DIM, Page, Spinner, harmless, styled};
use super::{Failure, Result, bad_input};

/// Beyond the limit that the core has for settings.
const TEXT_BYTES: u64 = 16 << 20;
/// Twice the largest backend that etcd recommends.
const UNPACKED_BYTES: u64 = 16 << 30;
const PIECE_BYTES: usize = 64 << 10;
const ETCD_FOLDERS: [&str; 3] = ["member", "snap", "wal"];

pub(super) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The settings in these files together, if there are any.
pub(super) fn merged_settings(paths: &[PathBuf]) -> Result<Option<JoinSettings>> {
    let mut merged: Option<JoinSettings> = None;
    for path in paths {
        let settings = Source::open(path)?.settings()?;
        match &mut merged {
            Some(earlier) => earlier.merge(settings),
            None => merged = Some(settings),
        }
    }
    Ok(merged)
}

/// The cluster that this file declares.
pub(super) fn declared(path: &Path) -> Result<DeclaredCluster> {
    Ok(read_declared(&path.display().to_string(), &Source::open(path)?.text()?)?)
}

/// How to read etcd's own files.
#[derive(Args)]
pub(super) struct FileOptions {
    /// Where the data directory's WAL is, if etcd ran with --wal-dir.
    #[arg(long, value_name = "PATH")]
    pub(super) wal_dir: Option<PathBuf>,
    /// Skip the check of a snapshot's hash, which reads the whole file.
    #[arg(long)]
    pub(super) skip_hash_check: bool,
}

impl FileOptions {
    /// Opens sources of evidence, and unpacks those that are archives.
    pub(super) fn open<'a>(&self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<Vec<Source>> {
        let open = |path: &PathBuf| Ok(Source { skips_hash: self.skip_hash_check, ..Source::open(path)?.unpacked()? });
        let mut sources = paths.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        if let Some(path) = &self.wal_dir {
            let mut directories = sources.iter_mut().filter(|source| source.content.is_directory());
            let (Some(directory), None) = (directories.next(), directories.next()) else {
                return bad_input("With --wal-dir, give exactly one data directory.");
            };
            let files = walk(path, "").map_err(|error| unreadable(&path.display().to_string(), error))?;
            if !files.iter().any(|(name, _)| is_in_wal_dir(name)) {
                return bad_input(format!("'{}' holds no WAL file.", path.display()));
            }
            directory.wal_dir = Some(path.clone());
        }
        Ok(sources)
    }
}

fn is_in_wal_dir(path: &str) -> bool {
    path.ends_with(".wal") && !path.contains('/')
}

/// A file, a pipe or a directory.
pub(super) struct Source {
    name: String,
    content: Content,
    /// What the logs and outputs in an archive say.
    texts: Evidence,
    /// It takes the place of the directory's own `wal`.
    wal_dir: Option<PathBuf>,
    skips_hash: bool,
    /// The length of the snapshot whose hash is being checked.
    hashing: Option<u64>,
    bytes_read: u64,
    spinner: Spinner,
}

enum Content {
    Folder(PathBuf),
    /// An open file, and what has been read from its start.
    File(File, Vec<u8>),
    /// A directory out of an archive, and where each of its files lies.
    Unpacked(File, BTreeMap<String, Range<u64>>),
    /// An archive with none of etcd's own files.
    Texts,
}

impl Source {
    fn open(path: &Path) -> Result<Self> {
        let name = if is_standard_input(path) { "<stdin>".into() } else { path.display().to_string() };
        let content = Content::open(path).map_err(|error| unreadable(&name, error))?;
        Ok(Self {
            name,
            content,
            texts: Evidence::default(),
            wal_dir: None,
            skips_hash: false,
            hashing: None,
            bytes_read: 0,
            spinner: Spinner::new(),
        })
    }

    fn unpacked(self) -> Result<Self> {
        let Content::File(file, leading) = &self.content else { return Ok(self) };
        let Some(format) = Format::of(leading) else { return Ok(self) };
        let (folder, mut bundle) = (std::env::temp_dir(), Bundle::new(&self.name));
        let unpacked = unpack(format, file, leading, Room { folder: &folder, bytes: UNPACKED_BYTES }, &mut bundle);
        let content = unpacked.and_then(|unpacked| match unpacked {
            Unpacked::Nothing => Ok(Content::Texts),
            Unpacked::File(file) => leading_of(&file).map(|leading| Content::File(file, leading)),
            Unpacked::Directory(file, places) => Ok(Content::Unpacked(file, places)),
        });
        let content = content.map_err(|error| Failure::Input(format!("cannot unpack '{}': {error}", self.name)))?;
        Ok(Self { texts: bundle.finish(matches!(content, Content::Texts))?, content, ..self })
    }

    /// Reads any kind of source that the core knows, recognising it by content.
    pub(super) fn evidence(mut self) -> Result<Evidence> {
        if matches!(self.content, Content::Texts) {
            return Ok(self.texts);
        }
        // Damage at the very start hides what a file is, and then its name is the best clue.
        let has_etcd_name = has_etcd_name(name(&self.name));
        if let Content::File(file, leading) = &self.content
            && !is_etcd_file(leading)
        {
            let (mut file, leading) =
                (file.try_clone().map_err(|error| unreadable(&self.name, error))?, leading.clone());
            match self.stream_text(&file, &leading) {
                // What a pipe has given is gone, and then only its start is judged.
                Err(_) if has_etcd_name => drop(file.seek(SeekFrom::Start(leading.len() as u64))),
                read => return read,
            }
        }
        let mut evidence = read_files(&self.name.clone(), &mut self).map_err(|error| self.explain(error))?;
        evidence.merge(self.texts);
        Ok(evidence)
    }

    /// A log may be far larger than memory.
    fn stream_text(&mut self, mut file: &File, leading: &[u8]) -> Result<Evidence> {
        let (mut reader, mut piece) = (TextReader::new(&self.name), vec![0; PIECE_BYTES]);
        reader.feed(leading)?;
        while may_go_on(leading)
            && let length @ 1.. = file.read(&mut piece).map_err(|error| unreadable(&self.name, error))?
        {
            reader.feed(&piece[..length])?;
            self.count(length as u64);
        }
        Ok(reader.finish()?)
    }

    pub(super) fn history(mut self, rules: Option<&Rules>) -> Result<History> {
        read_history(&self.name.clone(), &mut self, rules).map_err(|error| self.explain(error))
    }

    fn settings(mut self) -> Result<JoinSettings> {
        let text = self.text()?;
        Ok(read_settings(&self.name, &text)?)
    }

    fn text(&mut self) -> Result<Vec<u8>> {
        let Content::File(file, text) = &mut self.content else {
            return bad_input(format!("'{}' is a directory, and a file is needed here.", self.name));
        };
        if may_go_on(text) {
            Read::take(&*file, TEXT_BYTES).read_to_end(text).map_err(|error| unreadable(&self.name, error))?;
        }
        if text.len() as u64 > TEXT_BYTES {
            return bad_input(format!("'{}' is too long to be a member's settings or a declared cluster.", self.name));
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
        let (name, done) = (&self.name, self.bytes_read / 1_000_000);
        self.spinner.show(|| match self.hashing {
            Some(length) => format!("Checking the hash of {name}: {done} of {} MB", length / 1_000_000),
            None => format!("Reading {name}: {done} MB"),
        });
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
    fn is_directory(&self) -> bool {
        matches!(self, Self::Folder(_) | Self::Unpacked(..))
    }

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
        leading_of(&file).map(|leading| Self::File(file, leading))
    }
}

impl Files for Source {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        let mut files = match &self.content {
            Content::Texts => Vec::new(),
            Content::Folder(folder) => walk(folder, "")?,
            Content::Unpacked(_, places) => places.iter().map(|(path, at)| (path.clone(), at.end - at.start)).collect(),
            Content::File(file, leading) => {
                let (mut file, leading) = (file.try_clone()?, leading.clone());
                if file.stream_position().ok() != Some(leading.len() as u64) {
                    file = self.spool(&file, &leading)?;
                }
                let length = file.seek(SeekFrom::End(0))?;
                self.content = Content::File(file, leading);
                vec![(name(&self.name).into(), length)]
            }
        };
        if let Some(folder) = &self.wal_dir {
            files.retain(|(path, _)| !path.ends_with(".wal"));
            files.extend(walk(folder, "")?.into_iter().filter(|(path, _)| is_in_wal_dir(path)));
        }
        Ok(files)
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let read = match (&self.content, self.wal_dir.as_ref().filter(|_| is_in_wal_dir(path))) {
            (_, Some(folder)) | (Content::Folder(folder), _) => read_in_use(&folder.join(path), offset, buffer),
            (Content::Texts, _) => Err(io::ErrorKind::NotFound.into()),
            (Content::File(file, _), _) => file.read_exact_at(buffer, offset),
            (Content::Unpacked(file, places), _) => {
                file.read_exact_at(buffer, places.get(path).ok_or("no such file")?.start + offset)
            }
        };
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => format!("{path} shrank while it was read"),
            _ => format!("{path}: {error}"),
        })?;
        self.count(buffer.len() as u64);
        Ok(())
    }

    fn checks_hash(&mut self, length: u64) -> bool {
        (self.hashing, self.bytes_read) = (Some(length).filter(|_| !self.skips_hash), 0);
        !self.skips_hash
    }
}

/// A terminal that has said that the input is over would wait for more if it were asked again.
fn may_go_on(leading: &[u8]) -> bool {
    leading.len() as u64 == LEADING_BYTES
}

/// A running member cuts the unused zeros off a full WAL file, purges old files, and replaces its backend. What has gone
/// since the listing reads as zeros, and if that looks like damage, the core lists the directory again.
fn read_in_use(path: &Path, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    let read = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(offset))?;
        file.chain(io::repeat(0)).read_exact(buffer)
    });
    match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => io::repeat(0).read_exact(buffer),
        read => read,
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
