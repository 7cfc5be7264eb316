//! Backups and data directories in zip, tar, gzip and zstd.
//!
//! What is kept of an archive goes into one temporary file that has no name, so no path in an archive is ever opened.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use raft_roster::inspect::is_etcd_file;

/// Enough to see the mark in a tar header.
pub(super) const LEADING_BYTES: u64 = 512;
/// Twice the largest backend that etcd recommends.
const MOST_BYTES: u64 = 16 << 30;
/// A file that is not etcd's can only be text.
const MOST_TEXT_BYTES: u64 = 2 << 30;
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

pub(super) enum Unpacked {
    /// A backup, or the only file that there was.
    File(File),
    /// One member's files, and where each lies in the temporary file.
    Directory(File, BTreeMap<String, Range<u64>>),
}

/// `input` has been read as far as `leading`. `progress` gets the number of bytes unpacked so far.
pub(super) fn unpack(format: Format, input: &File, leading: &[u8], progress: impl FnMut(u64)) -> io::Result<Unpacked> {
    let mut spool = Spool::new(progress)?;
    let stream = leading.chain(input);
    match format {
        Format::Tar => spool.add_stream(stream)?,
        Format::Gzip => spool.add_stream(flate2::read::MultiGzDecoder::new(stream))?,
        Format::Zstd => spool.add_stream(zstd::Decoder::new(stream)?)?,
        Format::Zip if input.metadata()?.is_file() => spool.add_zip(input)?,
        // A zip file's table of contents is at its end.
        Format::Zip => {
            let mut copy = Spool::new(|_| {})?;
            copy.copy(stream, MOST_BYTES, true)?;
            spool.add_zip(&copy.file)?;
        }
    }
    spool.finish()
}

struct Spool<P> {
    file: File,
    length: u64,
    /// It counts what was skipped too.
    unpacked: u64,
    entries: usize,
    files: usize,
    etcds: BTreeMap<String, Range<u64>>,
    progress: P,
}

impl<P: FnMut(u64)> Spool<P> {
    fn new(progress: P) -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        Ok(Self { file, length: 0, unpacked: 0, entries: 0, files: 0, etcds: BTreeMap::new(), progress })
    }

    fn add_zip(&mut self, input: &File) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(io::BufReader::new(input))?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let path = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
            self.add(&path, entry.is_file(), entry.size(), entry)?;
        }
        Ok(())
    }

    /// A tar archive, or else one file.
    fn add_stream(&mut self, mut stream: impl Read) -> io::Result<()> {
        let leading = leading_of(&mut stream)?;
        let stream = leading.chain(stream);
        if Format::of(&leading) != Some(Format::Tar) {
            return self.add("", true, 0, stream);
        }
        let allowance = Cell::new(MOST_HEADER_BYTES);
        let mut archive = tar::Archive::new(Rationed(stream, &allowance));
        for entry in archive.entries()? {
            let entry = entry?;
            let (path, kind) = (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), entry.header().entry_type());
            if path.contains("GNUSparseFile.") {
                return Err(io::Error::other("it has sparse files in the pax format; unpack it with tar first"));
            }
            allowance.set(u64::MAX);
            self.add(&path, kind.is_file() || kind.is_gnu_sparse(), entry.size(), entry)?;
            allowance.set(MOST_HEADER_BYTES);
        }
        // The checksum of a compressed archive comes after its last entry.
        self.copy(archive.into_inner().0, MOST_TEXT_BYTES, false)
    }

    fn add(&mut self, path: &str, is_file: bool, stated_length: u64, mut content: impl Read) -> io::Result<()> {
        self.entries += 1;
        if self.entries > MOST_ENTRIES || path.len() > MOST_PATH_BYTES {
            let limits = format!("it passes the limit of {MOST_ENTRIES} entries, or of {MOST_PATH_BYTES} bytes a path");
            return Err(io::Error::other(limits));
        }
        if stated_length > MOST_BYTES {
            return Err(too_large(MOST_BYTES));
        }
        // Archivers on macOS leave a hidden twin beside each file.
        let name = path.rsplit('/').next().unwrap_or_default();
        let is_file = is_file && !name.starts_with("._");
        let leading = leading_of(&mut content)?;
        let is_etcds = is_file && (is_etcd_file(&leading) || has_etcd_name(name) || name == "version.txt");
        self.files += usize::from(is_file);

        let start = self.length;
        let may_be_text = is_file && self.files == 1;
        let most = if is_etcds || !may_be_text { MOST_BYTES } else { MOST_TEXT_BYTES };
        self.copy(leading.chain(content), most, is_etcds || may_be_text)?;
        if is_etcds {
            self.etcds.insert(path.into(), start..self.length);
        }
        Ok(())
    }

    /// Zeros are left as holes, since a WAL file is mostly those.
    fn copy(&mut self, mut content: impl Read, most: u64, is_kept: bool) -> io::Result<()> {
        static ZEROS: [u8; PIECE as usize] = [0; PIECE as usize];
        let (start, mut piece) = (self.unpacked, Vec::new());
        while let length @ 1.. = content.by_ref().take(PIECE).read_to_end(&mut piece)? {
            self.unpacked += length as u64;
            if self.unpacked > MOST_BYTES || self.unpacked - start > most {
                return Err(too_large(if self.unpacked > MOST_BYTES { MOST_BYTES } else { most }));
            }
            if is_kept && !ZEROS.starts_with(&piece) {
                self.file.write_all_at(&piece, self.length)?;
            }
            self.length += if is_kept { length as u64 } else { 0 };
            piece.clear();
            (self.progress)(self.unpacked);
        }
        self.file.set_len(self.length)
    }

    fn finish(mut self) -> io::Result<Unpacked> {
        if self.files == 1 {
            self.file.rewind()?;
            return Ok(Unpacked::File(self.file));
        }
        // k3s and RKE2 keep old snapshots beside their data directory.
        let homes = || self.etcds.keys().filter(|path| !path.ends_with("version.txt")).map(|path| home(path));
        let has_data_directory = homes().any(|(_, is_data_directory)| is_data_directory);
        let homes: BTreeSet<&str> = homes().filter(|home| home.1 == has_data_directory).map(|home| home.0).collect();
        match Vec::from_iter(homes)[..] {
            [] => Err(io::Error::other("it holds neither a snapshot nor a data directory of etcd")),
            [home] => {
                let inside = |(path, at): (&String, &Range<u64>)| Some((path.strip_prefix(home)?.into(), at.clone()));
                Ok(Unpacked::Directory(self.file, self.etcds.iter().filter_map(inside).collect()))
            }
            [first, second, ..] => Err(io::Error::other(format!(
                "it holds etcd's files in several places, such as {first:?} and {second:?}; unpack it, and name each"
            ))),
        }
    }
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

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it unpacks to more than the limit of {} GiB", limit >> 30))
}

/// A reader that fails once it has used up its allowance.
struct Rationed<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let too_long = || io::Error::other(format!("a header in it passes the limit of {MOST_HEADER_BYTES} bytes"));
        self.1.set(self.1.get().checked_sub(length as u64).ok_or_else(too_long)?);
        Ok(length)
    }
}
