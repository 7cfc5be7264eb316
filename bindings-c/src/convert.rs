//! Between the core's values and their C forms.

use std::ffi::c_void;
use std::sync::{RwLock, TryLockError};

use raft_roster::{Error, MemberId, Result, Version};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ffi::{Arena, List, Owned, Ref, roster_bytes, roster_str};

/// The version of the JSON forms in this header. They are described by the schemas in `tests/schema`.
pub const ROSTER_JSON_VERSION: u32 = 1;

/// The ID of a member, a cluster or a request.
pub type roster_id = u64;

/// A value as JSON, with the version of its form. IDs in it are strings of hex digits.
#[repr(C)]
pub struct roster_json {
    version: u32,
    text: roster_str,
}

/// A value of the core that has a C form.
pub trait Export {
    /// That form.
    type C;

    /// Makes it, with all that it points to in the arena.
    fn export(&self, arena: &Arena) -> Self::C;
}

/// The C form of a value of the core.
pub trait Import {
    /// That value.
    type Core;

    /// Checks and copies it. Errors call it `what`.
    fn import(&self, what: &str) -> Result<Self::Core>;
}

impl<T: Export + ?Sized> Export for &T {
    type C = T::C;

    fn export(&self, arena: &Arena) -> T::C {
        T::export(self, arena)
    }
}

impl<T: Export> Export for [T] {
    type C = List<T::C>;

    fn export(&self, arena: &Arena) -> Self::C {
        arena.list(self.iter().map(|item| item.export(arena)))
    }
}

impl Export for [u8] {
    type C = roster_bytes;

    fn export(&self, arena: &Arena) -> roster_bytes {
        arena.bytes(self)
    }
}

impl Export for str {
    type C = roster_str;

    fn export(&self, arena: &Arena) -> roster_str {
        arena.text(self)
    }
}

impl Export for String {
    type C = roster_str;

    fn export(&self, arena: &Arena) -> roster_str {
        arena.text(self)
    }
}

impl Export for Version {
    type C = roster_str;

    fn export(&self, arena: &Arena) -> roster_str {
        arena.text(&self.to_string())
    }
}

impl Export for MemberId {
    type C = roster_id;

    fn export(&self, _: &Arena) -> roster_id {
        self.0
    }
}

impl<T: Import> Import for List<T> {
    type Core = Vec<T::Core>;

    fn import(&self, what: &str) -> Result<Self::Core> {
        self.get(what)?.iter().map(|item| item.import(what)).collect()
    }
}

impl<T: Import> Import for Ref<T> {
    type Core = T::Core;

    fn import(&self, what: &str) -> Result<T::Core> {
        self.get(what)?.import(what)
    }
}

impl Import for roster_str {
    type Core = String;

    fn import(&self, what: &str) -> Result<String> {
        self.get(what).map(String::from)
    }
}

impl Import for roster_id {
    type Core = MemberId;

    fn import(&self, _: &str) -> Result<MemberId> {
        Ok(MemberId(*self))
    }
}

impl roster_str {
    /// The text as a version.
    pub fn version(&self, what: &str) -> Result<Version> {
        self.get(what)?.parse()
    }

    /// The text as a version, unless it is absent.
    pub fn optional_version(&self, what: &str) -> Result<Option<Version>> {
        self.optional(what)?.map(str::parse).transpose()
    }

    /// The value of an enumeration that JSON spells like this.
    pub fn variant<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        serde_json::from_value(self.get(what)?.into()).map_err(|error| invalid(format!("{what}: {error}")))
    }
}

impl roster_json {
    /// A value as JSON that C owns.
    pub fn of(value: &impl Serialize) -> Result<Owned<Self>> {
        let text = serde_json::to_string(value).map_err(|error| Error::Internal { reason: error.to_string() })?;
        Ok(Owned::new(|arena| Self { version: ROSTER_JSON_VERSION, text: arena.text(&text) }))
    }

    /// Reads the value, which is the default if the text is absent.
    pub fn read_or_default<T: DeserializeOwned + Default>(&self, what: &str) -> Result<T> {
        if self.text.optional(what)?.is_some() { self.read(what) } else { Ok(T::default()) }
    }

    /// Reads the value.
    pub fn read<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        match self.version {
            0 => Err(invalid(format!("{what} has no JSON version"))),
            ROSTER_JSON_VERSION => {
                serde_json::from_str(self.text.get(what)?).map_err(|error| invalid(format!("{what}: {error}")))
            }
            found => Err(Error::NewerFormat {
                what: "JSON".into(),
                found: found.into(),
                supported: ROSTER_JSON_VERSION.into(),
            }),
        }
    }
}

/// The state of a handle. It never waits, so a callback that calls back in cannot deadlock.
pub struct Guarded<T>(RwLock<T>);

impl<T> Guarded<T> {
    /// Guards a value.
    pub fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    /// Reads it, unless it is being changed.
    pub fn read<R>(&self, body: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        body(&*self.0.try_read().map_err(refusal)?)
    }

    /// Changes it, unless it is in use.
    pub fn write<R>(&self, body: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        body(&mut *self.0.try_write().map_err(refusal)?)
    }
}

fn refusal<T>(error: TryLockError<T>) -> Error {
    match error {
        TryLockError::WouldBlock => Error::Reentered {},
        TryLockError::Poisoned(_) => Error::Internal { reason: "an earlier call on this object panicked".into() },
    }
}

/// The C number of a value, or 0 if the table lacks it.
pub fn number_of<T: PartialEq>(table: &[(u32, T)], value: &T) -> u32 {
    table.iter().find(|(_, known)| known == value).map_or(0, |(number, _)| *number)
}

/// The value with a C number.
pub fn numbered<T: Copy>(table: &[(u32, T)], number: u32, what: &str) -> Result<T> {
    let row = table.iter().find(|(known, _)| *known == number);
    row.map(|(_, value)| *value).ok_or_else(|| invalid(format!("{what} has the unknown value {number}")))
}

/// How JSON spells a value of an enumeration.
pub fn name_of(variant: &impl Serialize) -> Result<String> {
    let name = serde_json::to_value(variant).and_then(serde_json::from_value);
    name.map_err(|error| Error::Internal { reason: error.to_string() })
}

/// An ID, unless it is 0.
pub fn optional_id<T: From<u64>>(id: roster_id) -> Option<T> {
    (id != 0).then(|| id.into())
}

/// Refuses what a later header would put in a `reserved` field, since ignoring it would be a misread.
pub fn require_unused(reserved: &Ref<c_void>, what: &str) -> Result<()> {
    if reserved.is_null() { Ok(()) } else { Err(invalid(format!("the reserved field of {what} is not NULL"))) }
}

/// The error for a bad argument.
pub fn invalid(reason: impl Into<String>) -> Error {
    Error::InvalidArgument { reason: reason.into() }
}
