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
    pub(crate) value: Option<Content>,
}

/// The value in a write. The two that every batch may have need no allocation.
#[derive(Clone, Debug, Eq)]
pub(crate) enum Content {
    Bytes(Cow<'static, [u8]>),
    Number([u8; 8]),
}

impl Content {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Number(bytes) => bytes,
        }
    }
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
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
        self.value.as_ref().map(Content::bytes)
    }

    pub(crate) fn place(&self) -> (&str, &str) {
        (self.bucket, self.key())
    }

    pub(crate) fn stores(&self, record: &Record) -> bool {
        self.place() == record.place() && self.value() == Some(&record.value)
    }

    pub(crate) fn into_record(self) -> Option<Record> {
        Some(Record { bucket: self.bucket.into(), key: self.key.into_owned(), value: self.value?.bytes().into() })
    }
}
