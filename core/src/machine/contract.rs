//! A test for other people's storage.

use super::storage::failed;
use crate::value::sort::sorted;
use crate::{Error, MemoryStorage, Record, Result, Storage, Write};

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
    let put = |bucket, key: &str, value: &[u8]| Write { bucket, key: key.to_owned().into(), value: Some(value.into()) };
    let delete = |bucket, key: &str| Write { bucket, key: key.to_owned().into(), value: None };
    let every_byte: Vec<u8> = (0..=255).collect();

    let mut model = MemoryStorage::new();
    expect(storage, &model, "before any write")?;
    let mut step = |storage: &mut _, doing: &str, batch: &[Write]| {
        Storage::write(storage, batch).and_then(|()| model.write(batch)).map_err(failed)?;
        expect(storage, &model, &format!("after {doing}")).map(|()| model.records())
    };

    step(storage, "deleting from a bucket that does not exist", &[delete("members", "1")])?;
    step(storage, "storing a record", &[put("members", "1", b"first")])?;
    step(storage, "replacing a value with a shorter one", &[put("members", "1", b"2nd")])?;
    step(storage, "using one key in two buckets", &[put("members_removed", "1", b"removed")])?;
    step(
        storage,
        "storing keys that are equal as numbers",
        &["10", "1e1", "010"].map(|key| put("members", key, b"x")),
    )?;
    step(storage, "storing keys that differ in case", &["term", "Term"].map(|key| put("meta", key, key.as_bytes())))?;
    step(storage, "storing binary and empty values", &[put("meta", "bytes", &every_byte), put("meta", "empty", b"")])?;
    step(storage, "deleting a key that does not exist", &[delete("members", "2")])?;
    step(storage, "deleting and storing in one batch", &[delete("members", "1"), put("members", "2", b"second")])?;
    step(storage, "storing a large value", &[put("members", "3", &every_byte.repeat(4096))])?;
    let many: Vec<Write> = (0..2000).map(|id| put("members_removed", &format!("{id:x}"), b"removed")).collect();
    let records = step(storage, "a batch of 2000 writes", &many)?;

    let bucket = |record: &Record| ["members", "members_removed"].into_iter().find(|&name| name == record.bucket);
    let all: Vec<Write> = records.iter().map(|record| delete(bucket(record).unwrap_or("meta"), &record.key)).collect();
    step(storage, "deleting every record", &all).map(drop)
}

fn expect(storage: &mut (impl Storage + ?Sized), model: &MemoryStorage, when: &str) -> Result<()> {
    let loaded = sorted(storage.load().map_err(failed)?);
    let wanted = model.records();

    let name = |record: &Record| format!("{:?} in bucket {:?}", record.key, record.bucket);
    let fault = match (first_missing(&wanted, &loaded), first_missing(&loaded, &wanted)) {
        (Some(record), _) => format!("lacks the value stored for {}", name(record)),
        (_, Some(record)) => format!("has a stray value for {}", name(record)),
        _ if loaded.len() != wanted.len() => "has a record twice".into(),
        _ => return Ok(()),
    };
    Err(Error::StorageContract { reason: format!("{when}, what it loads {fault}") })
}

fn first_missing<'a>(records: &'a [Record], from: &[Record]) -> Option<&'a Record> {
    records.iter().find(|record| from.binary_search(record).is_err())
}
