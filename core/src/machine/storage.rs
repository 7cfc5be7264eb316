//! The host's storage.

use alloc::collections::BTreeMap;

use crate::codec::stored::applied_index_in;
use crate::prelude::*;
use crate::{Error, Record, Result, Write};

/// Whatever error the host's storage has. It becomes the cause of [`Error::Storage`].
pub type StorageError = Box<dyn core::error::Error + Send + Sync>;

/// Where a replica keeps its records. Test yours with [`check_storage`](crate::check_storage).
pub trait Storage {
    /// Gives every stored record, in any order.
    fn load(&mut self) -> Result<Vec<Record>, StorageError>;

    /// Passes every stored record to `each`, in any order. A machine opens through this, so a store that implements it
    /// never has all of its removed IDs in memory as records.
    fn scan(&mut self, each: &mut dyn FnMut(Record)) -> Result<(), StorageError> {
        self.load().map(|records| records.into_iter().for_each(each))
    }

    /// Stores a batch durably, and either all of it or none. After an error it may be either.
    ///
    /// Only one machine may write to a store. One that could be shared must refuse a stale batch.
    fn write(&mut self, batch: &[Write]) -> Result<(), StorageError>;
}

pub(crate) fn failed(cause: StorageError) -> Error {
    Error::Storage { cause: cause.into() }
}

/// Storage that lasts as long as the value does.
///
/// It refuses a batch that does not advance the applied index, as that of a second machine would not, with
/// [`Error::StalePrepared`].
#[derive(Clone, Debug, Default, Eq)]
pub struct MemoryStorage {
    /// In order of name, and none empty. They are so few that a scan finds one fastest.
    buckets: Vec<(String, BTreeMap<String, Vec<u8>>)>,
    /// The applied index of the last write since the last load. `push` loads first, and may take the index back.
    written_index: Option<u64>,
}

impl PartialEq for MemoryStorage {
    fn eq(&self, other: &Self) -> bool {
        self.buckets == other.buckets
    }
}

impl MemoryStorage {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every record, in order of bucket and key.
    pub fn records(&self) -> Vec<Record> {
        let records = self.buckets.iter().flat_map(|(bucket, values)| {
            values.iter().map(|(key, value)| Record { bucket: bucket.clone(), key: key.clone(), value: value.clone() })
        });
        records.collect()
    }

    fn put(&mut self, bucket: &str, key: &str, value: &[u8]) {
        let at = self.position(bucket).unwrap_or_else(|| {
            let at = self.buckets.partition_point(|(name, _)| name.as_str() < bucket);
            self.buckets.insert(at, (bucket.into(), BTreeMap::new()));
            at
        });
        match self.buckets[at].1.get_mut(key) {
            Some(old) => value.clone_into(old),
            None => drop(self.buckets[at].1.insert(key.into(), value.into())),
        }
    }

    fn delete(&mut self, bucket: &str, key: &str) {
        let Some(at) = self.position(bucket) else { return };
        self.buckets[at].1.remove(key);
        if self.buckets[at].1.is_empty() {
            self.buckets.remove(at);
        }
    }

    fn position(&self, bucket: &str) -> Option<usize> {
        self.buckets.iter().position(|(name, _)| name == bucket)
    }
}

impl FromIterator<Record> for MemoryStorage {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut storage = Self::new();
        records.into_iter().for_each(|record| storage.put(&record.bucket, &record.key, &record.value));
        storage
    }
}

impl Storage for MemoryStorage {
    fn load(&mut self) -> Result<Vec<Record>, StorageError> {
        self.written_index = None;
        Ok(self.records())
    }

    fn write(&mut self, batch: &[Write]) -> Result<(), StorageError> {
        if let index @ Some(_) = batch.iter().find_map(applied_index_in) {
            if index <= self.written_index {
                return Err(Error::StalePrepared {}.into());
            }
            self.written_index = index;
        }
        for write in batch {
            match write.value() {
                Some(value) => self.put(write.bucket(), write.key(), value),
                None => self.delete(write.bucket(), write.key()),
            }
        }
        Ok(())
    }
}
