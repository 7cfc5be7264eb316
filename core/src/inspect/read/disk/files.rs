//! The host's files, and telling which of etcd's each one is.

use super::{bolt, damaged, snap, wal};
use crate::machine::storage::failed;
use crate::value::sort::sort_by;
use crate::{Error, Result, StorageError};

/// Read-only access to one file, or to all files under a directory.
///
/// Long reads come as calls of at most 256 KiB, from which a host can show progress, or which it can
/// fail to cancel. Its error comes back as the cause of [`Error::Storage`].
pub trait Files {
    /// Each file's path and length in bytes.
    ///
    /// Paths are relative to the directory, with `/` between their parts. Those more than three parts
    /// deep may be left out. A lone file may have any path, even an empty one. A directory is listed again
    /// if its files seem damaged, since etcd may have been writing to them. If etcd ran with `--wal-dir`,
    /// list that directory's files under `member/wal`.
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError>;

    /// Fills `buffer` from a listed file. The range always lies within the listed length.
    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError>;

    /// Whether to check the hash of a saved snapshot of this length, which means reading all of it.
    ///
    /// By default that is done up to 16 MiB.
    fn checks_hash(&mut self, length: u64) -> bool {
        length <= 16 << 20
    }
}

/// Files in memory: each path with its content.
impl<Content: AsRef<[u8]>> Files for Vec<(String, Content)> {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        Ok(self.iter().map(|(path, content)| (path.clone(), content.as_ref().len() as u64)).collect())
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let content = self.iter().find(|(listed, _)| listed == path).map(|(_, content)| content.as_ref());
        let range = content.and_then(|content| content.get(usize::try_from(offset).ok()?..)?.get(..buffer.len()));
        buffer.copy_from_slice(range.ok_or_else(|| format!("{path:?} has no such bytes"))?);
        Ok(())
    }
}

/// Whether a file that starts with these bytes is a backend, a snapshot, a `.snap` file or a WAL file.
///
/// The first 64 bytes are enough. Such a file is for [`read_files`](super::read_files).
pub fn is_etcd_file(leading: &[u8]) -> bool {
    Kind::of_content(leading).is_some()
}

/// How often to read files that keep changing.
pub(super) const ATTEMPTS: usize = 8;
pub(super) const IS_BEING_WRITTEN: &str = "etcd is writing to it, and it changed during every attempt to read it; \
    try again, stop the member, or read a file from `etcdctl snapshot save`";

const LEADING_BYTES: usize = 64;
/// Small enough to stay in the processor's cache from the read to the checksum.
const PIECE: usize = 256 << 10;
/// Where etcd's files lie, seen from a data directory, from `member`, and from beside them.
const FOLDERS: [&str; 5] = ["member/wal", "member/snap", "wal", "snap", ""];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Wal,
    Snap,
    Backend,
    /// `<index>.snap.db`: a backend from the leader, not yet put in the place of `db`.
    ReceivedBackend(u64),
    VersionText,
}

impl Kind {
    fn of_content(leading: &[u8]) -> Option<Self> {
        match leading {
            _ if bolt::is_bolt(leading) => Some(Self::Backend),
            _ if wal::is_wal(leading) => Some(Self::Wal),
            _ if snap::is_snap(leading) => Some(Self::Snap),
            _ => None,
        }
    }

    fn of_path(path: &str) -> Option<Self> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        match name {
            // Archivers on macOS leave a hidden twin beside each file.
            _ if !FOLDERS.contains(&folder) || name.starts_with('.') => None,
            "db" => Some(Self::Backend),
            "version.txt" => Some(Self::VersionText),
            _ if wal::sequence_number(name).is_some() => Some(Self::Wal),
            _ if name.ends_with(".snap") => Some(Self::Snap),
            _ => u64::from_str_radix(name.strip_suffix(".snap.db")?, 16).ok().map(Self::ReceivedBackend),
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Wal => "WAL file",
            Self::Snap => ".snap file",
            Self::Backend | Self::ReceivedBackend(_) => "backend",
            Self::VersionText => "file",
        }
    }
}

/// One of etcd's files in a source.
#[derive(Clone)]
pub(super) struct EtcdFile {
    pub(super) kind: Kind,
    /// What to call it in messages.
    pub(super) name: String,
    path: String,
    length: u64,
}

/// A file or a directory that the host has named.
pub(super) struct Source<'f> {
    files: &'f mut dyn Files,
    /// In order of path.
    found: Vec<EtcdFile>,
}

/// Reads a source. A running member's files change under the reader, and can then seem damaged, so damage in a
/// directory counts only once it shows twice in the same way.
pub(super) fn read_settled<T>(name: &str, files: &mut dyn Files, read: impl Fn(Source) -> Result<T>) -> Result<T> {
    let mut last = None;
    for _ in 0..ATTEMPTS {
        let mut listed = files.list().map_err(failed)?;
        sort_by(&mut listed, Ord::cmp);
        let damage = match Source::open(name, files, listed.clone()).and_then(&read) {
            Err(damage @ Error::Malformed { .. }) if listed.len() > 1 => damage,
            result => return result,
        };
        let seen = Some((listed, damage.to_string()));
        if seen == last {
            return Err(damage);
        }
        last = seen;
    }
    Err(damaged("source", name, IS_BEING_WRITTEN))
}

impl<'f> Source<'f> {
    /// In a directory, etcd's own names count, so that leftovers are skipped and a damaged file is
    /// not. A lone file, or one in a directory without such names, is known by its content.
    fn open(name: &str, files: &'f mut dyn Files, listed: Vec<(String, u64)>) -> Result<Self> {
        let is_lone = listed.len() == 1;
        let has_names = listed.iter().any(|(path, _)| Kind::of_path(path).is_some());
        let mut found = Vec::new();
        for (path, length) in listed {
            let mut kind = Kind::of_path(&path);
            if !path.contains('/') && (is_lone || !has_names) || is_lone && kind.is_none() {
                let mut leading = vec![0; length.min(LEADING_BYTES as u64) as usize];
                if length > 0 {
                    files.read_at(&path, 0, &mut leading).map_err(failed)?;
                }
                kind = Kind::of_content(&leading).or(kind);
            }
            let is_the_source = is_lone && (path.is_empty() || name.ends_with(&path) || Kind::of_path(&path).is_none());
            let name = if is_the_source { name.into() } else { format!("{}/{path}", name.trim_end_matches('/')) };
            found.extend(kind.map(|kind| EtcdFile { kind, name, path, length }));
        }

        let source = Self { files, found };
        if source.found.iter().all(|file| file.kind == Kind::VersionText) {
            let expected = "a data directory, a snapshot, a backend, a .snap file or a WAL file";
            return Err(damaged("source", name, format!("it is not {expected} of etcd")));
        }
        if let [first, second, ..] = source.all(Kind::Backend).as_slice() {
            let why = format!(
                "it holds several backends, such as {:?} and {:?}; give just one of them",
                first.name, second.name
            );
            return Err(damaged("source", name, why));
        }
        Ok(source)
    }

    pub(super) fn is_one_file(&self) -> bool {
        self.found.len() == 1
    }

    pub(super) fn all(&self, kind: Kind) -> Vec<EtcdFile> {
        self.found.iter().filter(|file| file.kind == kind).cloned().collect()
    }

    pub(super) fn file<'a>(&'a mut self, found: &'a EtcdFile) -> File<'a> {
        File { files: self.files, found, length: found.length }
    }
}

/// A file, open for reading.
pub(super) struct File<'f> {
    files: &'f mut dyn Files,
    found: &'f EtcdFile,
    pub(super) length: u64,
}

impl File<'_> {
    /// Fewer bytes where the file ends first.
    pub(super) fn read_up_to(&mut self, offset: u64, most: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.length.saturating_sub(offset).min(most as u64) as usize];
        for (piece, at) in bytes.chunks_mut(PIECE).zip((offset..self.length).step_by(PIECE)) {
            self.files.read_at(&self.found.path, at, piece).map_err(failed)?;
        }
        Ok(bytes)
    }

    pub(super) fn read_all(&mut self, limit: usize) -> Result<Vec<u8>> {
        if self.length > limit as u64 {
            return Err(self.damaged(format!("it passes the limit of {limit} bytes")));
        }
        self.read_up_to(0, limit)
    }

    /// Shows the file up to `end`, piece by piece.
    pub(super) fn stream(&mut self, end: u64, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut piece = Vec::new();
        for at in (0..end).step_by(PIECE) {
            piece.resize((end - at).min(PIECE as u64) as usize, 0);
            self.files.read_at(&self.found.path, at, &mut piece).map_err(failed)?;
            take(&piece)?;
        }
        Ok(())
    }

    pub(super) fn checks_hash(&mut self) -> bool {
        self.files.checks_hash(self.length)
    }

    pub(super) fn name(&self) -> &str {
        &self.found.name
    }

    pub(super) fn damaged(&self, why: impl ToString) -> Error {
        damaged(self.found.kind.noun(), self.name(), why)
    }
}
