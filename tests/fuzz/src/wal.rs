//! WAL files. Each part is a record's type and its data, to which the frame and the checksum are added.

use std::path::Path;

use raft_roster::inspect::{History, Replay, read_history};
use raft_roster::{Result, Rules};

use crate::input::{self, PART, bytes_field, bytes_in, number_field, number_in};
use crate::{recordings, replica};

/// A record of this type starts a file.
const CHECKSUM: u8 = 4;
/// In place of a type: the part goes into the file as it is.
const UNFRAMED: u8 = 0;

/// Reading in pieces gives what reading whole files does.
pub fn run(input: &[u8]) -> bool {
    let ([rules, piece], rest) = input::choices(input);
    let rules = (rules < 128).then(|| replica::rules(rules));
    let mut files = files(&input::split(rest, PART));
    let in_pieces = replay(rules.clone(), &files, usize::from(piece) * 8 + 3);
    let whole = read_history("dir", &mut files, rules.as_ref());
    match (&in_pieces, &whole) {
        (Ok(pieces), Ok(whole)) => {
            let end = |history: &History| (history.commit_index, history.torn_tail.as_ref().map(|tail| tail.offset));
            assert_eq!((&pieces.events, &pieces.cluster, end(pieces)), (&whole.events, &whole.cluster, end(whole)));
        }
        (Err(_), Err(_)) => {}
        _ => panic!("in pieces: {in_pieces:?}\nwhole: {whole:?}"),
    }
    whole.is_ok()
}

fn replay(rules: Option<Rules>, files: &[(String, Vec<u8>)], piece: usize) -> Result<History> {
    let mut replay = Replay::new(rules)?;
    for (name, bytes) in files {
        replay.begin_file(name)?;
        bytes.chunks(piece).try_for_each(|piece| replay.feed(piece))?;
    }
    replay.finish()
}

pub(crate) fn files(parts: &[&[u8]]) -> Vec<(String, Vec<u8>)> {
    let (mut files, mut checksum) = (vec![Vec::new()], 0);
    for (&kind, data) in parts.iter().filter_map(|part| part.split_first()) {
        if kind == CHECKSUM && !files[0].is_empty() {
            files.push(Vec::new());
        }
        let file = files.last_mut().unwrap();
        if kind == UNFRAMED {
            file.extend_from_slice(data);
            continue;
        }
        let data = input::with_lengths(data);
        checksum = crc32c::crc32c_append(checksum, &data);
        let mut record = [number_field(1, kind.into()), number_field(2, checksum.into())].concat();
        if !data.is_empty() {
            record.append(&mut bytes_field(3, &data));
        }
        let padding = record.len().wrapping_neg() % 8;
        let flag = if padding == 0 { 0 } else { (0x80 | padding as u64) << 56 };
        file.extend_from_slice(
            &[&(record.len() as u64 | flag).to_le_bytes(), &record[..], &[0; 8][..padding]].concat(),
        );
    }
    let name = |number: usize| format!("member/wal/{number:016x}-{:016x}.wal", 0);
    files.into_iter().enumerate().map(|(number, file)| (name(number), file)).collect()
}

/// The type and data of each record in a recorded data directory.
pub(crate) fn recorded(dir: &Path) -> Vec<(u8, Vec<u8>)> {
    let mut records = Vec::new();
    for file in recordings::files_in(dir, |name| name.ends_with(".wal")) {
        let mut rest = &file[..];
        while let Some(length @ 1..) = rest.first_chunk().map(|&word| u32::from_le_bytes(word) as usize) {
            let record = &rest[8..][..length];
            records.push((number_in(record, 1) as u8, bytes_in(record, 3).into()));
            rest = &rest[8 + length.next_multiple_of(8)..];
        }
    }
    records
}

pub(crate) fn parts(dir: &Path) -> impl Iterator<Item = Vec<u8>> {
    recorded(dir).into_iter().map(|(kind, data)| [vec![kind], input::with_brackets(&data)].concat())
}

/// Every recorded log, and some files as they are on disk.
pub fn seeds() -> Vec<Vec<u8>> {
    let logs = recordings::data_dirs().zip([0, 128].into_iter().cycle());
    let framed = logs.map(|((dir, line), unknown)| input::seed([line + unknown, 40], parts(&dir)));
    let files = recordings::files(|name| name.ends_with(".wal")).into_iter().step_by(16);
    framed.chain(files.map(|file| input::seed([128, 9], [[vec![UNFRAMED], file].concat()]))).collect()
}
