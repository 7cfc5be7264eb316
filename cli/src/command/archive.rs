//! Backups, data directories and logs in zip, tar, gzip and zstd.
//!
//! etcd's own files go into one temporary file that has no name, and all others are passed on in pieces. So no path in an
//! archive is ever opened.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use raft_roster::inspect::is_etcd_file;

/// Enough to see the mark in a tar header.
pub(super) const LEADING_BYTES: u64 = 512;
const MOST_ENTRIES: usize = 100_000;
/// tar keeps a long name or a list of holes in memory.
const MOST_HEADER_BYTES: u64 = 1 << 20;
const MOST_PATH_BYTES: usize = 4096;
const PIECE: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Zip,
    Tar,
    Gzip,
    Zstd,
}

impl Format {
    pub(super) fn of(leading: &[u8]) -> Option<Self> {
        match leading {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ if matches!(leading.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")) => Some(Self::Tar),
            _ => None,
        }
    }
}

/// The files of etcd's own that an archive holds.
pub(super) enum Unpacked {
    Nothing,
    /// A backup.
    File(File),
    /// One member's files, and where each lies in the temporary file.
    Directory(File, BTreeMap<String, Range<u64>>),
}

/// Where the temporary file goes, and how much may be unpacked in all.
#[derive(Clone, Copy)]
pub(super) struct Room<'a> {
    pub(super) folder: &'a Path,
    pub(super) bytes: u64,
}

/// Gets what is not kept in the temporary file.
pub(super) trait Onlooker {
    /// The next piece of a file that is not etcd's. A gzip or zstd file that holds no tar archive has the empty path.
    fn text(&mut self, path: &str, piece: &[u8]) -> io::Result<()>;
    /// The number of bytes unpacked so far.
    fn progress(&mut self, bytes: u64);
}

/// `input` has been read as far as `leading`.
pub(super) fn unpack(
    format: Format,
    input: &File,
    leading: &[u8],
    room: Room,
    onlooker: &mut dyn Onlooker,
) -> io::Result<Unpacked> {
    let mut spool = Spool::new(room, onlooker)?;
    let stream = leading.chain(input);
    match format {
        Format::Tar | Format::Gzip | Format::Zstd => spool.add_stream(decompressed(Some(format), stream)?)?,
        Format::Zip if input.metadata()?.is_file() => spool.add_zip(input)?,
        // A zip file's table of contents is at its end.
        Format::Zip => {
            let mut copy = Spool::new(room, spool.onlooker)?;
            copy.copy(stream, Place::Spool)?;
            let copy = copy.file;
            spool.add_zip(&copy)?;
        }
    }
    spool.finish()
}

fn decompressed<'a>(format: Option<Format>, stream: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match format {
        Some(Format::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(stream)),
        Some(Format::Zstd) => Box::new(zstd::Decoder::new(stream)?),
        _ => Box::new(stream),
    })
}

/// Where the content of an entry goes.
#[derive(Clone, Copy)]
enum Place<'a> {
    Spool,
    Text(&'a str),
    Nowhere,
}

struct Spool<'a> {
    file: File,
    length: u64,
    /// It counts what was not kept too.
    unpacked: u64,
    most_bytes: u64,
    entries: usize,
    etcds: BTreeMap<String, Range<u64>>,
    onlooker: &'a mut dyn Onlooker,
}

impl<'a> Spool<'a> {
    fn new(room: Room, onlooker: &'a mut dyn Onlooker) -> io::Result<Self> {
        let (file, etcds) = (tempfile::tempfile_in(room.folder)?, BTreeMap::new());
        Ok(Self { file, length: 0, unpacked: 0, most_bytes: room.bytes, entries: 0, etcds, onlooker })
    }

    fn add_zip(&mut self, input: &File) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(io::BufReader::new(input))?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let path = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            self.add_entry(&path, entry.is_file(), entry.size(), entry)?;
        }
        Ok(())
    }

    /// A tar archive, or else one file.
    fn add_stream(&mut self, mut stream: impl Read) -> io::Result<()> {
        let leading = leading_of(&mut stream)?;
        let stream = leading.chain(stream);
        if Format::of(&leading) != Some(Format::Tar) {
            return self.add_file("", stream);
        }
        let allowance = Cell::new(MOST_HEADER_BYTES);
        let mut archive = tar::Archive::new(Rationed(stream, &allowance));
        for entry in archive.entries()? {
            let entry = entry?;
            let (path, kind) = (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), entry.header().entry_type());
            if path.contains("GNUSparseFile.") {
                return Err(io::Error::other("it has sparse files in the pax format; unpack it with tar first"));
            }
            self.count(MOST_HEADER_BYTES - allowance.replace(u64::MAX))?;
            self.add_entry(&path, kind.is_file() || kind.is_gnu_sparse(), entry.size(), entry)?;
            allowance.set(MOST_HEADER_BYTES);
        }
        // The checksum of a compressed archive comes after its last entry.
        self.copy(archive.into_inner().0, Place::Nowhere)
    }

    fn add_entry(&mut self, path: &str, is_file: bool, stated_length: u64, mut content: impl Read) -> io::Result<()> {
        self.entries += 1;
        if self.entries > MOST_ENTRIES {
            return Err(io::Error::other(format!("it has more than the limit of {MOST_ENTRIES} entries")));
        }
        if path.len() > MOST_PATH_BYTES {
            return Err(io::Error::other(format!("a path in it is longer than the limit of {MOST_PATH_BYTES} bytes")));
        }
        if stated_length > self.most_bytes {
            return Err(self.too_large());
        }
        // Archivers on macOS leave a hidden twin beside each file.
        if !is_file || name(path).starts_with("._") {
            return self.copy(content, Place::Nowhere);
        }
        let leading = leading_of(&mut content)?;
        let mut content = leading.chain(content);
        // logrotate compresses each old log by itself.
        let format @ Some(Format::Gzip | Format::Zstd) = Format::of(&leading) else {
            return self.add_file(path, content);
        };
        self.count(stated_length)?;
        let added = self.add_file(path, decompressed(format, content.by_ref().take(stated_length))?);
        added.map_err(|error| io::Error::other(format!("at {path:?}: {error}")))?;
        self.copy(content, Place::Nowhere)
    }

    fn add_file(&mut self, path: &str, mut content: impl Read) -> io::Result<()> {
        let (leading, start) = (leading_of(&mut content)?, self.length);
        if !is_etcd_file(&leading) && !has_etcd_name(name(path)) && name(path) != "version.txt" {
            return self.copy(leading.chain(content), Place::Text(path));
        }
        self.copy(leading.chain(content), Place::Spool)?;
        self.etcds.insert(path.into(), start..self.length);
        Ok(())
    }

    fn copy(&mut self, mut content: impl Read, place: Place) -> io::Result<()> {
        static ZEROS: [u8; PIECE as usize] = [0; PIECE as usize];
        let mut piece = Vec::new();
        while let length @ 1.. = content.by_ref().take(PIECE).read_to_end(&mut piece)? {
            self.count(length as u64)?;
            match place {
                Place::Spool => {
                    // Zeros are left as holes, since a WAL file is mostly those.
                    if !ZEROS.starts_with(&piece) {
                        self.file.write_all_at(&piece, self.length)?;
                    }
                    self.length += length as u64;
                    self.file.set_len(self.length)?;
                }
                Place::Text(path) => self.onlooker.text(path, &piece)?,
                Place::Nowhere => {}
            }
            piece.clear();
        }
        Ok(())
    }

    fn count(&mut self, bytes: u64) -> io::Result<()> {
        self.unpacked += bytes;
        self.onlooker.progress(self.unpacked);
        if self.unpacked > self.most_bytes { Err(self.too_large()) } else { Ok(()) }
    }

    fn too_large(&self) -> io::Error {
        io::Error::other(format!("it unpacks to more than the limit of {} GiB", self.most_bytes >> 30))
    }

    fn finish(mut self) -> io::Result<Unpacked> {
        // k3s and RKE2 keep old snapshots beside their data directory.
        let homes = || self.etcds.keys().filter(|path| !path.ends_with("version.txt")).map(|path| home(path));
        let has_data_directory = homes().any(|(_, is_data_directory)| is_data_directory);
        let homes: BTreeSet<&str> = homes().filter(|home| home.1 == has_data_directory).map(|home| home.0).collect();
        match Vec::from_iter(homes)[..] {
            [] => Ok(Unpacked::Nothing),
            [_] if self.etcds.len() == 1 && self.etcds.values().all(|at| at.start == 0) => {
                self.file.rewind()?;
                Ok(Unpacked::File(self.file))
            }
            [home] => {
                let inside = |(path, at): (&String, &Range<u64>)| Some((path.strip_prefix(home)?.into(), at.clone()));
                Ok(Unpacked::Directory(self.file, self.etcds.iter().filter_map(inside).collect()))
            }
            [first, second, ..] => Err(io::Error::other(format!(
                "it holds etcd's files in several folders, such as {first:?} and {second:?}; unpack it yourself, and \
                give each folder separately"
            ))),
        }
    }
}

/// The last part of a path.
pub(super) fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

pub(super) fn has_etcd_name(name: &str) -> bool {
    name == "db" || name.ends_with(".snap") || name.ends_with(".wal")
}

/// The folder that a file belongs to, with its last slash, and whether that is laid out as a data directory.
fn home(path: &str) -> (&str, bool) {
    let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
    let above = |inner| folder.strip_suffix(inner).filter(|above| above.is_empty() || above.ends_with('/'));
    let home = ["member/snap/", "member/wal/", "snap/", "wal/"].into_iter().find_map(above);
    (home.unwrap_or(folder), home.is_some())
}

pub(super) fn leading_of(content: impl Read) -> io::Result<Vec<u8>> {
    let mut leading = Vec::new();
    content.take(LEADING_BYTES).read_to_end(&mut leading)?;
    Ok(leading)
}

/// A reader that fails once it has used up its allowance.
struct Rationed<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let too_long =
            || io::Error::other(format!("a header in it is longer than the limit of {MOST_HEADER_BYTES} bytes"));
        self.1.set(self.1.get().checked_sub(length as u64).ok_or_else(too_long)?);
        Ok(length)
    }
}
