//! Stored records, and writes to them.

use crate::prelude::*;
use alloc::borrow::Cow;

/// One stored value. Wherever etcd's backend has the same record, all three parts equal etcd's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record {
    /// The group of records that it is in.
    pub bucket: String,
    /// Its name within the bucket.
    pub key: String,
    /// Its content.
    pub value: Vec<u8>,
}

impl Record {
    pub(crate) fn place(&self) -> (&str, &str) {
        (&self.bucket, &self.key)
    }
}

/// Stores or deletes one record. A batch holds at most one write for each record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub(crate) bucket: &'static str,
    pub(crate) key: Cow<'static, str>,
    pub(crate) value: Option<Vec<u8>>,
}

impl Write {
    /// The record's bucket.
    pub fn bucket(&self) -> &str {
        self.bucket
    }

    /// The record's key.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The value to store, or `None` to delete the record if it exists.
    pub fn value(&self) -> Option<&[u8]> {
        self.value.as_deref()
    }

    pub(crate) fn place(&self) -> (&str, &str) {
        (self.bucket, self.key())
    }

    pub(crate) fn stores(&self, record: &Record) -> bool {
        self.place() == record.place() && self.value() == Some(&record.value)
    }

    pub(crate) fn into_record(self) -> Option<Record> {
        Some(Record { bucket: self.bucket.into(), key: self.key.into_owned(), value: self.value? })
    }
}
