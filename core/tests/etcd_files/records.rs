//! A plain reader and writer of WAL records, which shares no code with the one under test.

use prost::Message;
use raft_roster::inspect::History;
use raft_roster::{Result, Rules};

use crate::recorded::replay;

pub const ENTRY: u64 = 2;
pub const HARD_STATE: u64 = 3;

#[derive(Message)]
pub struct Record {
    #[prost(uint64, required, tag = "1")]
    pub kind: u64,
    #[prost(uint32, required, tag = "2")]
    pub checksum: u32,
    #[prost(bytes = "vec", tag = "3")]
    pub data: Vec<u8>,
}

/// A hard state, a snapshot record and the metadata have the same first fields.
#[derive(Message)]
pub struct RawEntry {
    #[prost(uint64, required, tag = "1")]
    pub kind: u64,
    #[prost(uint64, required, tag = "2")]
    pub term: u64,
    #[prost(uint64, tag = "3")]
    pub index: u64,
    #[prost(bytes = "vec", tag = "4")]
    pub data: Vec<u8>,
}

/// Each record of a sound file, with the offset at which its frame ends.
pub fn records(file: &[u8]) -> Vec<(Record, usize)> {
    let (mut records, mut at) = (Vec::new(), 0);
    while let Some(length @ 1..) = file.get(at..at + 4).map(|word| u32::from_le_bytes(word.try_into().unwrap())) {
        let record = Record::decode(&file[at + 8..][..length as usize]).unwrap();
        at += 8 + (length as usize).next_multiple_of(8);
        records.push((record, at));
    }
    records
}

/// A log of cases that no recording has.
#[derive(Clone, Default)]
pub struct Writer {
    pub bytes: Vec<u8>,
    checksum: u32,
}

impl Writer {
    /// The log of member 1 in cluster 0xc, which starts as etcd's first file does.
    pub fn new() -> Self {
        Self::default().record(4, Vec::new()).numbers(1, [1, 0xc, 0]).snapshot(0, 0)
    }

    fn record(mut self, kind: u64, data: Vec<u8>) -> Self {
        self.checksum = crc32c::crc32c_append(self.checksum, &data);
        let record = Record { kind, checksum: self.checksum, data }.encode_to_vec();
        let padding = record.len().next_multiple_of(8) - record.len();
        let flag = if padding == 0 { 0 } else { (0x80 | padding as u64) << 56 };
        self.bytes.extend((record.len() as u64 | flag).to_le_bytes().into_iter().chain(record).chain(vec![0; padding]));
        self
    }

    fn numbers(self, record: u64, [kind, term, index]: [u64; 3]) -> Self {
        self.record(record, RawEntry { kind, term, index, data: Vec::new() }.encode_to_vec())
    }

    pub fn snapshot(self, term: u64, index: u64) -> Self {
        self.numbers(5, [index, term, 0])
    }

    pub fn commit(self, index: u64) -> Self {
        self.numbers(HARD_STATE, [9, 1, index])
    }

    pub fn entry(self, term: u64, index: u64, (kind, data): (u64, Vec<u8>)) -> Self {
        self.record(ENTRY, RawEntry { kind, term, index, data }.encode_to_vec())
    }

    /// These entries from index 1, all committed.
    pub fn committed(entries: &[(u64, Vec<u8>)]) -> Self {
        let log = entries.iter().zip(1..).fold(Self::new(), |log, (entry, index)| log.entry(1, index, entry.clone()));
        log.commit(entries.len() as u64)
    }

    pub fn replay(&self, rules: Option<Rules>) -> Result<History> {
        replay(rules, &[], &[("log".into(), self.bytes.clone())], 4096)
    }
}

fn conf_change(change_type: u64, id: u64, context: &str) -> (u64, Vec<u8>) {
    let data = if context.is_empty() { Vec::new() } else { format!(r#"{{"id":{id},{context}}}"#).into() };
    (1, RawEntry { kind: 7, term: change_type, index: id, data }.encode_to_vec())
}

pub fn add_voter(id: u64) -> (u64, Vec<u8>) {
    conf_change(0, id, &format!(r#""peerURLs":["http://m{id}:2380"]"#))
}

pub fn voter_named(id: u64, length: usize) -> (u64, Vec<u8>) {
    conf_change(0, id, &format!(r#""peerURLs":["http://m{id}:2380"],"name":"{}""#, "n".repeat(length)))
}

pub fn add_learner(id: u64) -> (u64, Vec<u8>) {
    conf_change(3, id, &format!(r#""peerURLs":["http://m{id}:2380"],"isLearner":true"#))
}

pub fn promote(id: u64) -> (u64, Vec<u8>) {
    conf_change(0, id, r#""peerURLs":null,"isPromote":true"#)
}

pub fn update(id: u64) -> (u64, Vec<u8>) {
    conf_change(2, id, r#""peerURLs":["http://moved:2380"]"#)
}

pub fn remove(id: u64) -> (u64, Vec<u8>) {
    conf_change(1, id, "")
}

pub fn v2_put(path: &str, value: &str) -> (u64, Vec<u8>) {
    let text = |key: u8, text: &str| [&[key, text.len() as u8], text.as_bytes()].concat();
    (0, [vec![0x08, 7], text(0x12, "PUT"), text(0x1a, path), text(0x22, value)].concat())
}

pub fn blank() -> (u64, Vec<u8>) {
    (0, Vec::new())
}
