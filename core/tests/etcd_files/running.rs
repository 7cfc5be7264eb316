//! The files of a member that writes to them while they are read.

use raft_roster::StorageError;
use raft_roster::inspect::{Evidence, Files, read_files};

use crate::recorded::data_dirs_of;

type Directory = Vec<(String, Vec<u8>)>;

/// A directory that is changed before each call. The change is told how many calls of its kind came before.
struct Running<L, R> {
    files: Directory,
    calls: [usize; 2],
    on_list: L,
    on_read: R,
}

impl<L: Fn(usize, &mut u64), R: Fn(usize, &mut Vec<u8>)> Files for Running<L, R> {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        let mut listed = self.files.list()?;
        (self.on_list)(self.calls[0], &mut listed.iter_mut().find(|(path, _)| path == "db").unwrap().1);
        self.calls[0] += 1;
        Ok(listed)
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        (self.on_read)(self.calls[1], &mut self.files[0].1);
        self.calls[1] += 1;
        self.files.read_at(path, offset, buffer)
    }
}

fn directory() -> Directory {
    let member = &data_dirs_of("lifecycle")[0];
    let mut files = vec![("db".into(), std::fs::read(member.path.join("member/snap/db")).unwrap())];
    files.extend(member.files("wal"));
    files
}

fn read(on_list: impl Fn(usize, &mut u64), on_read: impl Fn(usize, &mut Vec<u8>)) -> Result<Evidence, String> {
    let mut running = Running { files: directory(), calls: [0; 2], on_list, on_read };
    read_files("dir", &mut running).map_err(|error| error.to_string())
}

/// Gives both meta pages later transactions.
fn commit(db: &mut [u8]) {
    for meta in db.chunks_mut(4096).take(2) {
        let next = u64::from_le_bytes(meta[64..72].try_into().unwrap()) + 2;
        meta[64..72].copy_from_slice(&next.to_le_bytes());
        let fnv1a = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let checksum = meta[16..72].iter().fold(0xcbf2_9ce4_8422_2325, fnv1a);
        meta[72..80].copy_from_slice(&checksum.to_le_bytes());
    }
}

#[test]
fn a_backend_that_grew_after_it_was_listed_is_read_again() {
    let at_rest = read_files("dir", &mut directory()).unwrap();
    assert_eq!(read(|calls, length| *length = if calls < 1 { 8192 } else { *length }, |_, _| {}), Ok(at_rest));
    assert!(read(|_, length| *length = 8192, |_, _| {}).unwrap_err().contains("cut short"));
    assert!(read(|calls, length| *length = 8192 + calls as u64, |_, _| {}).unwrap_err().contains("etcd is writing"));
}

#[test]
fn pages_that_were_reused_during_the_read_are_not_believed() {
    let (at_rest, sound) = (read_files("dir", &mut directory()).unwrap(), directory().remove(0).1);
    let reuse = |calls, db: &mut Vec<u8>| match calls {
        2 => db[8192..].fill(0xff),
        3 => {
            db.clone_from(&sound);
            commit(db);
        }
        _ => {}
    };
    let mut lone = Running {
        files: vec![directory().remove(0)],
        calls: [0; 2],
        on_list: |_, _: &mut u64| {},
        on_read: |calls: usize, db: &mut Vec<u8>| reuse(calls.saturating_sub(1), db),
    };
    assert_eq!(read_files("dir", &mut lone).unwrap().lists[0].members, at_rest.lists[0].members);
    assert!(read(|_, _| {}, |_, db| commit(db)).unwrap_err().contains("etcd is writing"));
}
