//! The values that hold bytes, and so have no form in serde. Each crosses as an array, as `src/binary.ts` has it.

use raft_roster::{Cluster, Entry, Proposal, Record, Write};
use serde::{Serialize, Serializer};

use crate::{Arguments, Result};

/// An argument.
pub trait FromWire: Sized {
    /// Reads it as the next one.
    fn read(arguments: &mut Arguments) -> Result<Self>;
}

impl FromWire for Entry {
    fn read(arguments: &mut Arguments) -> Result<Self> {
        let (kind, term, index, data): (_, _, _, &[u8]) = arguments.read()?;
        Ok(Self { kind, term, index, data: data.into() })
    }
}

impl FromWire for Vec<Record> {
    fn read(arguments: &mut Arguments) -> Result<Self> {
        arguments.read().map(records)
    }
}

/// A cluster comes from another module as its rules and its records.
impl FromWire for Cluster {
    fn read(arguments: &mut Arguments) -> Result<Self> {
        let (rules, rows) = arguments.read()?;
        Ok(Self::from_records(rules, &records(rows))?)
    }
}

fn records(rows: Vec<(String, String, &[u8])>) -> Vec<Record> {
    rows.into_iter().map(|(bucket, key, value)| Record { bucket, key, value: value.into() }).collect()
}

/// A result.
pub trait ToWire {
    /// Its form for serde.
    fn wire(&self) -> impl Serialize;
}

/// serde would write a slice of bytes as an array of numbers.
struct Bytes<B>(B);

impl<B: AsRef<[u8]>> Serialize for Bytes<B> {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        out.serialize_bytes(self.0.as_ref())
    }
}

impl ToWire for [u8] {
    fn wire(&self) -> impl Serialize {
        Bytes(self)
    }
}

impl<T: ToWire> ToWire for [T] {
    fn wire(&self) -> impl Serialize {
        Vec::from_iter(self.iter().map(T::wire))
    }
}

impl<T: ToWire> ToWire for Option<T> {
    fn wire(&self) -> impl Serialize {
        self.as_ref().map(T::wire)
    }
}

impl ToWire for Entry {
    fn wire(&self) -> impl Serialize {
        (self.kind, self.term, self.index, self.data.wire())
    }
}

impl ToWire for Proposal {
    fn wire(&self) -> impl Serialize {
        (self.request_id, self.kind, self.data.wire())
    }
}

impl ToWire for Record {
    fn wire(&self) -> impl Serialize {
        (&self.bucket, &self.key, self.value.wire())
    }
}

impl ToWire for Write {
    fn wire(&self) -> impl Serialize {
        (self.bucket(), self.key(), self.value().map(Bytes))
    }
}

impl ToWire for Cluster {
    fn wire(&self) -> impl Serialize {
        let rows = self.records().into_iter().map(|Record { bucket, key, value }| (bucket, key, Bytes(value)));
        (self.rules(), Vec::from_iter(rows))
    }
}
