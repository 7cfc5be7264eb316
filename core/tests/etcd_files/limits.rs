//! Files that would cost too much time or memory are refused.

use raft_roster::StorageError;
use raft_roster::inspect::{Files, read_files};

use crate::recorded::data_dirs_of;
use crate::records::{Writer, add_voter, blank, remove, voter_named};

const PAGE: usize = 4096;

fn refusal(log: Writer) -> String {
    log.replay(None).unwrap_err().to_string()
}

#[test]
fn a_log_keeps_only_so_much() {
    let snapshots = (1..=50_000).fold(Writer::new(), |log, index| log.snapshot(1, index));
    assert!(refusal(snapshots).contains("limit of 50000 snapshot records"));
    let terms = (1..=50_001).fold(Writer::new(), |log, index| log.entry(index, index, blank()));
    assert!(refusal(terms).contains("limit of 50000 terms"));
    let large = Writer::committed(&vec![(1, vec![0; 1 << 20]); 9]);
    assert!(refusal(large).contains("limit of 8388608 bytes"));
}

#[test]
fn large_members_are_checked_against_only_so_many_entries() {
    let log = |entries| {
        Writer::committed(&[vec![add_voter(1), voter_named(2, 1_000_000)], vec![remove(3); entries]].concat())
    };
    assert_eq!(log(268).replay(None).unwrap().events.len(), 270);
    assert!(refusal(log(269)).contains("limit of 268435456 bytes of members"));
}

/// A file that goes on in zeros.
struct Padded(&'static str, Vec<u8>, u64);

impl Files for Padded {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        Ok(vec![(self.0.into(), self.2)])
    }

    fn read_at(&mut self, _: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let content = self.1.iter().skip(offset as usize).copied().chain(std::iter::repeat(0));
        buffer.iter_mut().zip(content).for_each(|(place, byte)| *place = byte);
        Ok(())
    }
}

fn backend() -> Vec<u8> {
    std::fs::read(data_dirs_of("lifecycle-snap")[0].path.join("member/snap/db")).unwrap()
}

#[test]
fn a_page_may_not_overflow_without_end() {
    let mut db = backend();
    for meta in [0, PAGE] {
        db[meta + 56..meta + 64].copy_from_slice(&(1_u64 << 20).to_le_bytes());
        let fnv1a = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let checksum = db[meta + 16..meta + 72].iter().fold(0xcbf2_9ce4_8422_2325, fnv1a);
        db[meta + 72..meta + 80].copy_from_slice(&checksum.to_le_bytes());
    }
    db.chunks_mut(PAGE).skip(2).for_each(|page| page[12..16].copy_from_slice(&8192_u32.to_le_bytes()));
    let error = read_files("db", &mut Padded("db", db, 4 << 30)).unwrap_err();
    assert!(error.to_string().contains("limit of 33554432 bytes"), "{error}");
}

#[test]
fn a_large_snapshots_hash_is_not_checked() {
    let evidence = read_files("db", &mut Padded("db", backend(), (16 << 20) + 32)).unwrap();
    assert!(evidence.notes[0].message.contains("its hash was not checked"));
    let copied = read_files("db", &mut Padded("db", backend(), 16 << 20)).unwrap();
    assert!(copied.notes[0].message.contains("has no hash at its end"));
}

#[test]
fn snap_files_are_bounded_in_size_and_number() {
    let error = read_files("dir", &mut Padded("1.snap", Vec::new(), (256 << 20) + 1)).unwrap_err();
    assert!(error.to_string().contains("limit of 268435456 bytes"), "{error}");

    let sound = data_dirs_of("lifecycle-snap")[0].files("snap").remove(0).1;
    let behind = |damaged: usize| {
        let newer = (1..=damaged).map(|number| (format!("{number:02}.snap"), &[][..]));
        read_files("dir", &mut newer.chain([("00.snap".into(), &sound[..])]).collect::<Vec<_>>())
    };
    assert_eq!((behind(63).unwrap().lists.len(), behind(64).is_err()), (1, true));
}
