//! Archives, which the command unpacks. An input is the archive itself, and its choices may compress it once more.

// The command keeps this module to itself, and the rest of it would only slow the build.
#[path = "../../../cli/src/command/archive.rs"]
mod unpacking;

use std::fs;
use std::io::{self, Cursor, Seek, Write};
use std::os::unix::fs::MetadataExt;

use self::unpacking::{Format, Onlooker, Room, Unpacked, leading_of, unpack};
use crate::{input, recordings};

/// Low enough for a short input to pass it.
const MOST_BYTES: u64 = 1 << 20;
const BLOCK: usize = 512;

/// Counts the bytes of text.
struct Count(u64);

impl Onlooker for Count {
    fn text(&mut self, _: &str, piece: &[u8]) -> io::Result<()> {
        self.0 += piece.len() as u64;
        Ok(())
    }

    fn progress(&mut self, _: u64) {}
}

/// Unpacks it. No more than the limit comes out, and no file with a name appears in the folder or around it.
pub fn run(input: &[u8]) -> bool {
    let ([wrapping, _], rest) = input::choices(input);
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("inner");
    fs::create_dir(&folder).unwrap();
    let mut file = tempfile::tempfile().unwrap();
    let wrap = input::pick(&[<[u8]>::to_vec, gzip, zstd], wrapping);
    file.write_all(&wrap(&with_checksums(rest))).unwrap();
    file.rewind().unwrap();
    let leading = leading_of(&file).unwrap();
    let Some(format) = Format::of(&leading) else { return false };

    let mut text = Count(0);
    let unpacked = unpack(format, &file, &leading, Room { folder: &folder, bytes: MOST_BYTES }, &mut text);
    assert_eq!([&folder, home.path()].map(|path| fs::read_dir(path).unwrap().count()), [0, 1]);

    let mut kept = 0;
    if let Ok(Unpacked::File(spool) | Unpacked::Directory(spool, _)) = &unpacked {
        let metadata = spool.metadata().unwrap();
        assert_eq!(metadata.nlink(), 0);
        kept = metadata.len();
    }
    if let Ok(Unpacked::Directory(_, places)) = &unpacked {
        assert!(places.values().all(|at| at.start <= at.end && at.end <= kept), "{places:?}");
    }
    assert!(kept + text.0 <= MOST_BYTES);
    unpacked.is_ok()
}

/// A recorded member's files and a log, in each format, and archives that try to leave the folder or pass the limit.
pub fn seeds() -> Vec<Vec<u8>> {
    let (dir, _) = recordings::data_dirs().next().unwrap();
    let start = |end| recordings::files_in(&dir, |name| name.ends_with(end))[0][..BLOCK].to_vec();
    let log = b"2024-05-01 10:00:00.000000 C | etcdmain: member 1 has already been bootstrapped\n";
    let contents: [Vec<(&str, Vec<u8>)>; 5] = [
        vec![("etcd/member/snap/db", start("db")), ("etcd/member/wal/0.wal", start(".wal")), ("etcd/._a", vec![1])],
        vec![("snapshot", start("db"))],
        vec![("etcd.log", log.into()), ("etcd.log.1.gz", gzip(log)), ("etcd.log.2.zst", zstd(log))],
        vec![("../db", start("db")), ("../version.txt", b"3.5.1".into()), ("inner/../a", log.into())],
        vec![("large.gz", gzip(&vec![0; 2 * MOST_BYTES as usize]))],
    ];
    let tars = contents.iter().flat_map(|files| [0, 1, 2].map(|wrapping| (wrapping, tar(files))));
    let others = contents.iter().map(|files| zip(files)).chain([gzip(log), zstd(log), gzip(&tar(&contents[0]))]);
    tars.chain(others.map(|archive| (0, archive)))
        .map(|(wrapping, archive)| input::seed([wrapping, 0], [archive]))
        .collect()
}

/// Repairs the checksum of each block that looks like a tar header.
fn with_checksums(archive: &[u8]) -> Vec<u8> {
    let mut archive = archive.to_vec();
    for block in archive.chunks_exact_mut(BLOCK).filter(|block| block[257..].starts_with(b"ustar")) {
        let mut header = tar::Header::from_byte_slice(block).clone();
        header.set_cksum();
        block.copy_from_slice(header.as_bytes());
    }
    archive
}

fn tar(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = tar::Header::new_gnu();
        // The library's own setter refuses a path with `..`.
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, &content[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        archive.start_file(*path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn zstd(content: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(content, 1).unwrap()
}
