//! The files of a write-ahead log, taken apart into checked records as their bytes arrive.

use super::damaged;
use super::history::TornTail;
use super::log::Log;
use crate::codec::proto::{Message, message, varint};
use crate::{Error, Result};

/// etcd's default limit on a request is 1.5 MiB, and it warns above 10 MiB.
const MAX_RECORD_BYTES: u64 = 32 << 20;
/// A disk writes this much whole or not at all.
const SECTOR: usize = 512;
/// The length in front of each record, and the multiple to which records are padded.
const WORD: usize = 8;

const METADATA: u64 = 1;
const ENTRY: u64 = 2;
const HARD_STATE: u64 = 3;
const CHECKSUM: u64 = 4;
const SNAPSHOT: u64 = 5;

message! {
    struct Record<'a> { 1 kind: u64, 2 checksum: u64, 3 data: &'a [u8] }
}

message! {
    struct Entry<'a> { 1 entry_type: u64, 2 term: u64, 3 index: u64, 4 data: &'a [u8] }
}

// No checksum covers a record's type. So the shorter messages also declare the field after their last, which
// shows a longer one whose type is damaged.
message! {
    struct Metadata<'a> { 1 member: u64, 2 cluster: u64, 3 excess: &'a [u8] }
}

message! {
    struct HardState<'a> { 1 term: u64, 2 vote: u64, 3 commit: u64, 4 excess: &'a [u8] }
}

message! {
    struct Snapshot<'a> { 1 index: u64, 2 term: u64, 3 configuration: &'a [u8] }
}

/// Reads consecutive files into a [`Log`].
#[derive(Debug, Default)]
pub(super) struct Wal {
    log: Log,
    /// Runs over the data of all records, across files. `None` before the first.
    checksum: Option<u32>,
    file: Option<File>,
}

#[derive(Debug, Default)]
struct File {
    name: String,
    /// Where the next frame starts.
    offset: u64,
    /// The start of a frame whose end has not arrived.
    partial: Vec<u8>,
    state: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Records,
    /// In the preallocated zeros after the last record.
    Zeros,
    /// Past a write that did not finish.
    Torn,
}

/// Whether a short frame with a checksum record comes first.
pub(super) fn is_wal(leading: &[u8]) -> bool {
    matches!(leading, [4..=8, 0, 0, 0, 0, 0, 0, _, 0x08, 0x04, 0x10, ..])
}

/// The number in a name of the form `<sequence>-<index>.wal`, at the end of a path.
pub(super) fn sequence_number(path: &str) -> Option<u64> {
    let (sequence, index) = path.rsplit(['/', '\\']).next()?.strip_suffix(".wal")?.split_once('-')?;
    let hex = |text: &str| u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
    hex(index).and(hex(sequence))
}

impl Wal {
    pub(super) fn begin_file(&mut self, name: &str) -> Result<()> {
        if let Some(before) = &self.file {
            if before.is_torn() {
                return Err(before.damaged("it breaks off, and is not the last file"));
            }
            if let (Some(last), Some(next)) = (sequence_number(&before.name), sequence_number(name))
                && last.checked_add(1) != Some(next)
            {
                let cause = if next > last { "a file is missing between them" } else { "they are out of order" };
                return Err(damaged("WAL file", name, format!("it does not follow {:?}: {cause}", before.name)));
            }
        }
        self.file = Some(File { name: name.into(), ..File::default() });
        Ok(())
    }

    pub(super) fn feed(&mut self, mut bytes: &[u8]) -> Result<()> {
        let Self { log, checksum, file } = self;
        let file = file.as_mut().ok_or_else(|| Error::InvalidArgument { reason: "no file was begun".into() })?;
        // Only a frame that straddles two pieces is copied.
        while !file.partial.is_empty() && !bytes.is_empty() {
            let mut partial = std::mem::take(&mut file.partial);
            let size = file.frame(&partial)?.map_or(WORD, |frame| frame.size);
            let (wanted, rest) = bytes.split_at(size.saturating_sub(partial.len()).min(bytes.len()));
            partial.reserve_exact(size.saturating_sub(partial.len()));
            partial.extend_from_slice(wanted);
            bytes = rest;
            if file.read(&partial, checksum, log)?.is_empty() {
                partial.clear();
            }
            file.partial = partial;
        }
        let rest = file.read(bytes, checksum, log)?;
        file.partial.extend_from_slice(rest);
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Log> {
        let file = self.file.ok_or_else(|| Error::InvalidArgument { reason: "no WAL file was given".into() })?;
        if self.log.identity.is_none() {
            return Err(file.damaged("it ends before it names its member and cluster"));
        }
        if file.frame(&file.partial)?.is_some_and(|frame| frame.contradicts(&file.partial)) {
            return Err(file.damaged("a record's length is wrong"));
        }
        let mut log = self.log;
        log.torn_tail = file.is_torn().then_some(TornTail { file: file.name, offset: file.offset });
        Ok(log)
    }
}

/// The sizes of a record, and of the record with its length word and padding.
#[derive(Clone, Copy)]
struct Frame {
    record: usize,
    size: usize,
}

impl Frame {
    /// Whether the record's own fields give it another length, which no unfinished write explains.
    fn contradicts(self, bytes: &[u8]) -> bool {
        let Some(start) = bytes.get(WORD..) else { return false };
        let stated = || {
            let mut rest = start;
            let [first, _, second, _, third, data] = [(); 6].map(|()| varint(&mut rest).ok());
            let header = start.get(..start.len() - rest.len())?;
            // A header that ends in a zero may have lost its end.
            let is_whole = [first?, second?, third?] == [0x08, 0x10, 0x1a] && header.last() != Some(&0);
            data?.checked_add(header.len() as u64).filter(|_| is_whole)
        };
        stated().is_some_and(|length| length != self.record as u64)
    }
}

impl File {
    /// Reads all whole frames, and gives back the rest.
    fn read<'a>(&mut self, mut bytes: &'a [u8], checksum: &mut Option<u32>, log: &mut Log) -> Result<&'a [u8]> {
        while self.state == State::Records {
            let Some(frame) = self.frame(bytes)? else { return Ok(bytes) };
            let Some((whole, rest)) = bytes.split_at_checked(frame.size) else { return Ok(bytes) };
            if frame.record == 0 {
                self.state = State::Zeros;
            } else if let Some((kind, data)) = self.verify(frame, whole, checksum)? {
                hand_over(kind, data, log).map_err(|why| self.damaged(&why))?;
                self.offset += frame.size as u64;
            } else {
                self.state = State::Torn;
            }
            bytes = rest;
        }
        if self.state == State::Zeros && !is_zero(bytes) {
            self.state = State::Torn;
        }
        Ok(&[])
    }

    /// `None` until the length word is whole.
    #[inline]
    fn frame(&self, bytes: &[u8]) -> Result<Option<Frame>> {
        let Some(&word) = bytes.first_chunk() else { return Ok(None) };
        let word = u64::from_le_bytes(word);
        let record = word & (u64::MAX >> 8);
        let padding = record.wrapping_neg() % WORD as u64;
        if word >> 56 != if padding == 0 { 0 } else { 0x80 | padding } {
            return Err(self.damaged("a record's length is not valid"));
        }
        if record > MAX_RECORD_BYTES {
            return Err(self.damaged(&format!("a record claims {record} bytes, and the limit is {MAX_RECORD_BYTES}")));
        }
        Ok(Some(Frame { record: record as usize, size: WORD + (record + padding) as usize }))
    }

    /// The record's type and data, or `None` if it was not written to its end.
    #[inline]
    fn verify<'a>(&self, frame: Frame, whole: &'a [u8], running: &mut Option<u32>) -> Result<Option<(u64, &'a [u8])>> {
        let body = whole.get(WORD..).unwrap_or_default();
        let fault = match body.get(..frame.record).map(Record::read) {
            Some(Ok(Record { kind, checksum: stated, data })) if (kind == CHECKSUM) == (self.offset == 0) => {
                // The first file that is read is taken at its word for all that came before it.
                let found = running.map_or(stated as u32, |before| crc32c::crc32c_append(before, data));
                if u64::from(found) == stated {
                    *running = Some(found);
                    return Ok(Some((kind, data)));
                }
                if kind == CHECKSUM { "it does not continue the file before it" } else { "a record fails its checksum" }
            }
            _ => "a record cannot be decoded",
        };
        let to_boundary = SECTOR - ((self.offset + WORD as u64) % SECTOR as u64) as usize;
        let (head, tail) = body.split_at(to_boundary.min(body.len()));
        let lacks_a_sector = is_zero(head) || tail.chunks(SECTOR).any(is_zero);
        if lacks_a_sector && !frame.contradicts(whole) { Ok(None) } else { Err(self.damaged(fault)) }
    }

    fn is_torn(&self) -> bool {
        self.state == State::Torn || self.offset == 0 || !is_zero(&self.partial)
    }

    #[cold]
    fn damaged(&self, why: &str) -> Error {
        damaged("WAL file", &self.name, format!("at byte {}, {why}", self.offset))
    }
}

#[inline]
fn hand_over(kind: u64, data: &[u8], log: &mut Log) -> Result<(), String> {
    let undecodable = || Err(format!("a record of type {kind} cannot be decoded"));
    match kind {
        ENTRY => match Entry::read(data) {
            Ok(Entry { entry_type, term, index, data }) => log.append(entry_type, term, index, data),
            _ => undecodable(),
        },
        HARD_STATE => match HardState::read(data) {
            Ok(HardState { commit, excess: [], .. }) => log.commit(commit),
            _ => undecodable(),
        },
        SNAPSHOT => match Snapshot::read(data) {
            Ok(Snapshot { index, term, .. }) => log.mark_snapshot(index, term),
            _ => undecodable(),
        },
        METADATA => match Metadata::read(data) {
            Ok(Metadata { member, cluster, excess: [] }) => log.identify(member.into(), cluster.into()),
            _ => undecodable(),
        },
        CHECKSUM => Ok(()),
        _ => Err(format!("a record has the unknown type {kind}")),
    }
}

/// Without an early exit this is vectorised, and a file can end in 64 MB of zeros.
fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |bits, byte| bits | byte) == 0
}
