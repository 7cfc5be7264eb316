//! How scalars, text, lists and JSON get to and from their C forms.

use std::collections::BTreeMap;
use std::net::IpAddr;

use raft_roster::{ClusterId, Error, MemberId, RequestId, Result, Version};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::layout::{ROSTER_JSON_VERSION, roster_id, roster_json, roster_maybe_bool, roster_maybe_u64, roster_pair};
use crate::pointer::{Arena, List, Owned, Ref, invalid, roster_bytes, roster_str};

/// A value of the core that has the C form `C`.
pub trait Export<C> {
    /// Makes that form, with all that it points to in the arena.
    fn export(&self, arena: &Arena) -> C;

    /// Makes it for C to own.
    fn owned(&self) -> Owned<C> {
        Owned::new(|arena| self.export(arena))
    }
}

/// The C form of the core's `T`.
pub trait Import<T> {
    /// Checks and copies it. Errors call it `what`.
    fn import(&self, what: &str) -> Result<T>;
}

/// Implements [`Export`] for each `Core => C`, from an expression.
macro_rules! export {
    ($($([$($generics:tt)*])? |$value:tt: $core:ty, $arena:tt| -> $c:ty $body:block)*) => {$(
        impl<$($($generics)*)?> Export<$c> for $core {
            fn export(&self, $arena: &Arena) -> $c {
                let $value = self;
                $body
            }
        }
    )*};
}

/// Implements [`Import`] for each `C => Core`, from an expression.
macro_rules! import {
    ($($([$($generics:tt)*])? |$value:tt: $c:ty, $what:tt| -> $core:ty $body:block)*) => {$(
        impl<$($($generics)*)?> Import<$core> for $c {
            fn import(&self, $what: &str) -> Result<$core> {
                let $value = self;
                $body
            }
        }
    )*};
}
pub(crate) use {export, import};

macro_rules! unchanged {
    ($($scalar:ty),*) => {$(
        export! { |value: $scalar, _| -> $scalar { *value } }
        import! { |value: $scalar, _| -> $scalar { Ok(*value) } }
    )*};
}
unchanged!(bool, i32, i64, u32, u64, usize);

macro_rules! ids {
    ($($id:ident),*) => {$(
        export! {
            |id: $id, _| -> roster_id { id.0 }
            |id: Option<$id>, _| -> roster_id { id.map_or(0, u64::from) }
        }
        import! {
            |id: roster_id, _| -> $id { Ok($id(*id)) }
            |id: roster_id, _| -> Option<$id> { Ok((*id != 0).then_some($id(*id))) }
        }
    )*};
}
ids!(MemberId, ClusterId, RequestId);

export! {
    [C, T: Export<C> + ?Sized] |value: &T, arena| -> C { T::export(value, arena) }
    [C, T: Export<C>] |items: [T], arena| -> List<C> { arena.list(items.iter().map(|item| item.export(arena))) }
    [C, T: Export<C>] |items: Vec<T>, arena| -> List<C> { items[..].export(arena) }
    [C, T: Export<C>] |value: Option<T>, arena| -> Ref<C> {
        value.as_ref().map_or(Ref::NULL, |value| arena.keep(value.export(arena)))
    }
    [T: Export<roster_str>] |text: Option<T>, arena| -> roster_str {
        text.as_ref().map_or(roster_str::ABSENT, |text| text.export(arena))
    }
    |count: Option<usize>, _| -> i64 { count.map_or(-1, |count| count as i64) }
    |bytes: Vec<u8>, arena| -> roster_bytes { arena.bytes(bytes) }
    |text: str, arena| -> roster_str { arena.text(text) }
    |text: String, arena| -> roster_str { arena.text(text) }
    |version: Version, arena| -> roster_str { arena.text(&version.to_string()) }
    |map: BTreeMap<String, String>, arena| -> List<roster_pair> {
        arena.list(map.iter().map(|(key, value)| roster_pair { key: arena.text(key), value: arena.text(value) }))
    }
    [T: Serialize] |word: Word<T>, arena| -> roster_str { arena.text(&word.text()) }
}

import! {
    [T, C: Import<T>] |list: List<C>, what| -> Vec<T> {
        let items = list.get(what)?;
        let mut values = Vec::with_capacity(items.len().min(1024));
        for item in items {
            values.push(item.import(what)?);
        }
        Ok(values)
    }
    [T, C: Import<T>] |pointer: Ref<C>, what| -> Option<T> {
        pointer.optional().map(|value| value.import(what)).transpose()
    }
    |bytes: roster_bytes, what| -> Vec<u8> { bytes.get(what).map(Vec::from) }
    |text: roster_str, what| -> String { text.get(what).map(String::from) }
    |text: roster_str, what| -> Option<String> { Ok(text.optional(what)?.map(String::from)) }
    |text: roster_str, what| -> Version { text.get(what)?.parse() }
    |text: roster_str, what| -> Option<Version> { text.optional(what)?.map(str::parse).transpose() }
    |text: roster_str, what| -> Option<IpAddr> {
        let parse = |text: &str| text.parse().map_err(|_| invalid(format!("{text:?} is not an IP address")));
        text.optional(what)?.map(parse).transpose()
    }
    |maybe: roster_maybe_bool, what| -> Option<bool> { known(maybe.value, maybe.is_known, what) }
    |maybe: roster_maybe_u64, what| -> Option<u64> { known(maybe.value, maybe.is_known, what) }
}

impl<T> Import<BTreeMap<String, T>> for List<roster_pair>
where
    roster_str: Import<T>,
{
    fn import(&self, what: &str) -> Result<BTreeMap<String, T>> {
        let mut map = BTreeMap::new();
        for pair in self.get(what)? {
            let key = pair.key.get(what)?;
            if map.insert(key.into(), pair.value.import(what)?).is_some() {
                return Err(invalid(format!("{what} has the key {key:?} twice")));
            }
        }
        Ok(map)
    }
}

/// Refuses a value that is not marked as known, since `.up = true` compiles and would otherwise say nothing.
fn known<T: Default + PartialEq>(value: T, is_known: bool, what: &str) -> Result<Option<T>> {
    if is_known || value == T::default() {
        Ok(is_known.then_some(value))
    } else {
        Err(invalid(format!("{what} has a value, and its is_known is false")))
    }
}

/// An enumeration that crosses as one of the header's constants.
pub trait Numbered: Copy + PartialEq + 'static {
    /// Each value, after its constant.
    const NUMBERS: &[(u32, Self)];
}

/// Implements [`Numbered`] and both conversions for each enumeration.
macro_rules! numbers {
    ($($core:ident { $($number:ident => $variant:ident,)* })*) => {$(
        impl Numbered for $core {
            const NUMBERS: &[(u32, Self)] = &[$(($number, Self::$variant)),*];
        }
        export! { |value: $core, _| -> u32 { Self::NUMBERS.iter().find(|row| row.1 == *value).map_or(0, |row| row.0) } }
    )*};
}
pub(crate) use numbers;

import! {
    [T: Numbered] |number: u32, what| -> T {
        let row = T::NUMBERS.iter().find(|row| row.0 == *number);
        row.map(|row| row.1).ok_or_else(|| invalid(format!("{what} has the unknown value {number}")))
    }
}

/// A value of an enumeration that crosses as text, spelled as in JSON.
pub struct Word<T>(pub T);

impl<T: Serialize> Word<T> {
    pub fn text(&self) -> String {
        serde_json::to_value(&self.0).and_then(serde_json::from_value).expect("JSON spells it as a string")
    }
}

impl roster_str {
    /// The value of an enumeration that JSON spells like this.
    pub fn word<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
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
