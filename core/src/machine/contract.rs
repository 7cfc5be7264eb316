//! A test for other people's storage.

use super::storage::failed;
use crate::prelude::*;
use crate::value::sort::sorted;
use crate::{Error, MemoryStorage, Record, Result, Storage, Write};

const MEMBERS: &str = "members";
const REMOVED: &str = "members_removed";
const META: &str = "meta";

/// A write as its bucket, key and value.
type Row<'a> = (&'static str, &'a str, Option<&'a [u8]>);

const STEPS: &[(&str, &[Row])] = &[
    ("deleting from a bucket that does not exist", &[(MEMBERS, "1", None)]),
    ("storing a record", &[(MEMBERS, "1", Some(b"first"))]),
    ("replacing a value with a shorter one", &[(MEMBERS, "1", Some(b"2nd"))]),
    ("using one key in two buckets", &[(REMOVED, "1", Some(b"removed"))]),
    (
        "storing keys that are equal as numbers",
        &[(MEMBERS, "10", Some(b"x")), (MEMBERS, "1e1", Some(b"x")), (MEMBERS, "010", Some(b"x"))],
    ),
    ("storing keys that differ in case", &[(META, "term", Some(b"term")), (META, "Term", Some(b"Term"))]),
    ("storing an empty value", &[(META, "empty", Some(b""))]),
    ("deleting a key that does not exist", &[(MEMBERS, "2", None)]),
    ("deleting and storing in one batch", &[(MEMBERS, "1", None), (MEMBERS, "2", Some(b"second"))]),
];

/// Tests that a store keeps what it is given, and leaves it empty again.
///
/// Pass an empty store. It cannot test what happens in a crash: atomicity and durability are yours
/// to get right.
///
/// ```
/// raft_roster::check_storage(&mut raft_roster::MemoryStorage::new())?;
/// # Ok::<(), raft_roster::Error>(())
/// ```
pub fn check_storage(storage: &mut (impl Storage + ?Sized)) -> Result<()> {
    let mut trial = Trial { storage, model: MemoryStorage::new() };
    trial.expect("before any write, when it must be empty")?;
    for (doing, rows) in STEPS {
        trial.step(doing, rows.iter().copied().map(write).collect())?;
    }
    for (doing, length) in [("storing every byte", 256), ("storing a large value", 1 << 20)] {
        let value: Vec<u8> = (0..length).map(|at: u32| at as u8).collect();
        trial.step(doing, vec![write((META, "bytes", Some(&value)))])?;
    }
    let many = (0..2000_u64).map(|id| write((REMOVED, &format!("{id:x}"), Some(b"removed"))));
    trial.step("a batch of 2000 writes", many.collect())?;
    let records = trial.model.records();
    let bucket = |record: &Record| [MEMBERS, REMOVED].into_iter().find(|&name| name == record.bucket).unwrap_or(META);
    trial.step(
        "deleting every record",
        records.iter().map(|record| write((bucket(record), &record.key, None))).collect(),
    )
}

fn write((bucket, key, value): Row) -> Write {
    Write { bucket, key: key.to_owned().into(), value: value.map(|value| value.to_vec().into()) }
}

struct Trial<'a, S: ?Sized> {
    storage: &'a mut S,
    /// What the storage should hold.
    model: MemoryStorage,
}

impl<S: Storage + ?Sized> Trial<'_, S> {
    fn step(&mut self, doing: &str, batch: Vec<Write>) -> Result<()> {
        self.storage.write(&batch).and_then(|()| self.model.write(&batch)).map_err(failed)?;
        self.expect(&format!("after {doing}"))
    }

    fn expect(&mut self, when: &str) -> Result<()> {
        let (wanted, loaded) = (self.model.records(), sorted(self.storage.load().map_err(failed)?));
        let lacking = wanted.iter().find(|record| loaded.binary_search(record).is_err());
        let stray = loaded.iter().enumerate().find(|&(at, record)| wanted.get(at) != Some(record));
        let (fault, Record { bucket, key, .. }) = match (lacking, stray) {
            (Some(record), _) => ("lacks the value stored", record),
            (None, Some((_, record))) => ("has a stray or second value", record),
            (None, None) => return Ok(()),
        };
        Err(Error::StorageContract {
            reason: format!("{when}, what it loads {fault} for {key:?} in bucket {bucket:?}"),
        })
    }
}
