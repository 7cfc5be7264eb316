//! Data directories, whose stores may disagree in any way. A part is a backend, a `.snap` file or a WAL record.

use raft_roster::inspect::{read_files, read_history};

use crate::input::{self, PART};
use crate::{advice, backend, recordings, snap, wal};

const BACKEND: u8 = b'B';
/// Its next byte is the index in its name.
const RECEIVED: u8 = b'R';
const SNAP: u8 = b'S';
const VERSION: u8 = b'V';

/// Reads the history, or else reads the members and asks for advice on them.
pub fn run(input: &[u8]) -> bool {
    let ([question, wants_history], rest) = input::choices(input);
    let (mut files, mut records) = (Vec::new(), Vec::new());
    for part in input::split(rest, PART).into_iter().take(4096) {
        let (path, content) = match part {
            _ if files.len() == 16 => break,
            [BACKEND, pages @ ..] => ("member/snap/db".into(), backend::file(pages)),
            [RECEIVED, index, pages @ ..] => (format!("member/snap/{index:016x}.snap.db"), backend::file(pages)),
            [SNAP, pieces @ ..] => (format!("member/snap/{}.snap", files.len()), snap::file(pieces)),
            [VERSION, text @ ..] => ("version.txt".into(), text.into()),
            _ => {
                records.push(part);
                continue;
            }
        };
        files.push((path, content));
    }
    if !records.is_empty() {
        files.extend(wal::files(&records));
    }
    if wants_history == 1 {
        return read_history("dir", &mut files, None).is_ok();
    }
    read_files("dir", &mut files).inspect(|evidence| advice::ask(evidence, question)).is_ok()
}

/// Every recorded directory.
pub fn seeds() -> Vec<Vec<u8>> {
    let seeds = recordings::data_dirs().zip(0..).map(|((dir, _), choice): (_, u8)| {
        let backends = recordings::files_in(&dir, |name| name == "db");
        let snaps = recordings::files_in(&dir, |name| name.ends_with(".snap"));
        let backends = backends.iter().map(|file| [vec![BACKEND], backend::pages(file)].concat());
        let snaps = snaps.iter().rev().take(2).map(|file| [vec![SNAP], snap::pieces(file)].concat());
        let version = [&[VERSION], &b"3.5.12/etcd3"[..]].concat();
        input::seed([choice, choice % 3], wal::parts(&dir).chain(backends).chain(snaps).chain([version]))
    });
    seeds.collect()
}
