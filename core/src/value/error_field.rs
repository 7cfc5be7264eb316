//! The details of an error, in the few shapes that every language can hold.

use alloc::sync::Arc;
use core::fmt;
use core::ops::Deref;

use serde::Serialize;

use crate::prelude::*;
use crate::{ClusterId, MemberId, Version};

/// The value of one of an error's fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldValue {
    /// A member or cluster ID.
    Id(u64),
    /// Member IDs.
    Ids(Vec<MemberId>),
    /// A count or a log index.
    Number(u64),
    /// Text or a version.
    Text(String),
    /// Several texts.
    Texts(Vec<String>),
}

/// Which kind of [`FieldValue`] a field always has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are FieldValue's")]
pub enum FieldKind {
    Id,
    Ids,
    Number,
    Text,
    Texts,
}

impl Serialize for FieldValue {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Id(id) => MemberId(*id).serialize(out),
            Self::Ids(ids) => ids.serialize(out),
            Self::Number(number) => number.serialize(out),
            Self::Text(text) => text.serialize(out),
            Self::Texts(texts) => texts.serialize(out),
        }
    }
}

pub(super) trait Field {
    const KIND: FieldKind;
    fn value(&self) -> FieldValue;
}

macro_rules! fields {
    ($($type:ty => $kind:ident($convert:expr),)*) => {$(
        impl Field for $type {
            const KIND: FieldKind = FieldKind::$kind;

            fn value(&self) -> FieldValue {
                FieldValue::$kind($convert(self))
            }
        }
    )*};
}

fields! {
    MemberId => Id(|id: &MemberId| id.0),
    ClusterId => Id(|id: &ClusterId| id.0),
    Vec<MemberId> => Ids(Clone::clone),
    u64 => Number(Clone::clone),
    String => Text(Clone::clone),
    Version => Text(ToString::to_string),
    HostError => Text(ToString::to_string),
    Vec<String> => Texts(Clone::clone),
}

/// An error of the host's own, kept whole so that it can be downcast.
#[derive(Clone, Debug)]
pub struct HostError(Arc<dyn core::error::Error + Send + Sync>);

impl From<Box<dyn core::error::Error + Send + Sync>> for HostError {
    fn from(error: Box<dyn core::error::Error + Send + Sync>) -> Self {
        Self(error.into())
    }
}

impl Deref for HostError {
    type Target = dyn core::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl fmt::Display for HostError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl PartialEq for HostError {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for HostError {}
