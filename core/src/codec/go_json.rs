//! JSON as Go's `encoding/json` writes and reads it, which is what etcd stores and logs.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::ser::{Formatter, Serializer};

use crate::{Error, Member, MemberId, Result};
use keys::Keys;

/// Writes an object field by field, in the order given.
pub(crate) struct Object(Vec<u8>);

impl Object {
    pub(crate) fn new() -> Self {
        Self(Vec::with_capacity(256))
    }

    /// The form of a member in contexts and in the backend. Only a service has labels.
    pub(crate) fn member(member: &Member) -> Self {
        let object = Self::new().field("id", &member.id.0).raft_attributes(member);
        object.attributes(&member.name, &member.client_urls).field_if(
            !member.labels.is_empty(),
            "labels",
            &member.labels,
        )
    }

    pub(crate) fn raft_attributes(self, member: &Member) -> Self {
        let urls = Some(&member.peer_urls).filter(|urls| !urls.is_empty());
        self.field("peerURLs", &urls).flag("isLearner", member.is_learner)
    }

    pub(crate) fn attributes(self, name: &str, client_urls: &[String]) -> Self {
        self.field_if(!name.is_empty(), "name", name).field_if(!client_urls.is_empty(), "clientURLs", client_urls)
    }

    pub(crate) fn field(mut self, key: &str, value: &(impl serde::Serialize + ?Sized)) -> Self {
        self.0.extend_from_slice(if self.0.is_empty() { b"{\"" } else { b",\"" });
        self.0.extend_from_slice(key.as_bytes());
        self.0.extend_from_slice(b"\":");
        // Neither strings, numbers nor a `Vec` can fail.
        let _ = value.serialize(&mut Serializer::with_formatter(&mut self.0, GoEscapes));
        self
    }

    pub(crate) fn field_if(self, present: bool, key: &str, value: &(impl serde::Serialize + ?Sized)) -> Self {
        if present { self.field(key, value) } else { self }
    }

    pub(crate) fn flag(self, key: &str, set: bool) -> Self {
        self.field_if(set, key, &true)
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        self.0.extend_from_slice(if self.0.is_empty() { b"{}" } else { b"}" });
        self.0
    }
}

/// Go also escapes what could end an HTML script.
struct GoEscapes;

impl Formatter for GoEscapes {
    fn write_string_fragment<W: std::io::Write + ?Sized>(&mut self, out: &mut W, text: &str) -> std::io::Result<()> {
        // 0xe2 starts both separators.
        if !text.bytes().any(|byte| matches!(byte, b'<' | b'>' | b'&' | 0xe2)) {
            return out.write_all(text.as_bytes());
        }
        let mut written = 0;
        for (at, special) in text.char_indices().filter(|(_, c)| matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}'))
        {
            out.write_all(&text.as_bytes()[written..at])?;
            write!(out, "\\u{:04x}", u32::from(special))?;
            written = at + special.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

/// Text from a Go string, which need not be UTF-8. Go replaces each stray byte, where Rust replaces a run.
pub(crate) fn lossy(bytes: &[u8]) -> String {
    bytes.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"\u{fffd}".repeat(chunk.invalid().len())).collect()
}

/// The keys of each Go struct that holds a member or a part of one. A key of another struct is skipped unread.
pub(crate) mod keys {
    pub(crate) type Keys = &'static [&'static str];

    /// Of an add or a promotion.
    pub(crate) const CONTEXT: Keys = &["id", "peerURLs", "isLearner", "name", "clientURLs", "isPromote"];
    pub(crate) const MEMBER: Keys = &["id", "peerURLs", "isLearner", "name", "clientURLs"];
    pub(crate) const SERVICE_MEMBER: Keys = &["id", "peerURLs", "isLearner", "name", "clientURLs", "labels"];
    pub(crate) const RAFT_ATTRIBUTES: Keys = &["peerURLs", "isLearner"];
    pub(crate) const ATTRIBUTES: Keys = &["name", "clientURLs"];
}

/// A struct read as Go does: keys in any case, the last duplicate winning, unknown keys skipped,
/// and `null` clearing a list but no other value.
pub(crate) trait GoStruct: Clone {
    /// Reads the value of one of its keys.
    fn read<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error>;

    /// The same struct with the fields that `bytes` gives.
    fn parse(self, what: &str, keys: Keys, bytes: &[u8]) -> Result<Self> {
        let read = |mut fields: Self, text: &str| {
            let mut input = serde_json::Deserializer::from_str(text);
            input.deserialize_any(Fields(&mut fields, keys))?;
            input.end().map(|()| fields)
        };
        match std::str::from_utf8(bytes).map(|text| read(self.clone(), text)) {
            Ok(Ok(fields)) => Ok(fields),
            _ => read(self, &without_lone_surrogates(&lossy(bytes))).map_err(|error| Error::malformed(what, error)),
        }
    }
}

/// Go reads the escape of half a surrogate pair as U+FFFD, and serde_json refuses it.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, replacement) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
            (Some(0xd800..0xe000), _) => (6, Some("\u{fffd}")),
            _ => (if rest.starts_with(r"\\") { 2 } else { 1 }, None),
        };
        mended.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    mended + rest
}

struct Fields<'a, T>(&'a mut T, Keys);

impl<'de, T: GoStruct> Visitor<'de> for Fields<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key_seed(Key(self.1))? {
            match key {
                Some(key) => self.0.read(key, &mut map)?,
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

/// Finds which of these keys the next one is.
struct Key(Keys);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Option<&'static str>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for Key {
    type Value = Option<&'static str>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        let find = |key: &str| self.0.iter().copied().find(|&known| known == key || known.eq_ignore_ascii_case(key));
        // The long s is the only other character that folds to a letter of our keys.
        Ok(find(key).or_else(|| find(&key.replace('ſ', "s"))))
    }
}

pub(crate) fn set<T>(place: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *place = value;
    }
}

/// A `null` in a list keeps what an earlier duplicate of the key had there.
fn set_list(place: &mut Vec<String>, list: Option<Vec<Option<String>>>) {
    let mut earlier = std::mem::take(place).into_iter();
    *place = list.unwrap_or_default().into_iter().map(|item| item.or(earlier.next()).unwrap_or_default()).collect();
}

/// A member or any part of one.
#[derive(Clone)]
pub(crate) struct MemberJson {
    pub(crate) member: Member,
    pub(crate) is_promote: bool,
}

impl MemberJson {
    /// What is left where the JSON says nothing.
    pub(crate) fn blank(id: impl Into<MemberId>) -> Self {
        Self { member: Member::new(id, [""; 0]), is_promote: false }
    }
}

impl GoStruct for MemberJson {
    fn read<'de, A: MapAccess<'de>>(&mut self, key: &str, map: &mut A) -> Result<(), A::Error> {
        let member = &mut self.member;
        match key {
            "id" => set(&mut member.id.0, map.next_value()?),
            "peerURLs" => set_list(&mut member.peer_urls, map.next_value()?),
            "isLearner" => set(&mut member.is_learner, map.next_value()?),
            "name" => set(&mut member.name, map.next_value()?),
            "clientURLs" => set_list(&mut member.client_urls, map.next_value()?),
            "isPromote" => set(&mut self.is_promote, map.next_value()?),
            _ => set(&mut member.labels, map.next_value()?),
        }
        Ok(())
    }
}
