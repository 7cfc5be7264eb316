//! JSON as Go's `encoding/json` writes and reads it, which is what etcd stores and logs.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::ser::{Formatter, Serializer};

use crate::{Error, Member, Result};

/// Writes an object field by field, in the order given.
pub(crate) struct Object(Vec<u8>);

impl Object {
    pub(crate) fn new() -> Self {
        Self(Vec::with_capacity(128))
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

/// A member or any part of one, read as Go does: keys in any case, the last duplicate winning,
/// unknown keys skipped, and `null` clearing a list but no other value.
pub(crate) struct MemberJson {
    pub(crate) member: Member,
    pub(crate) is_promote: bool,
}

impl MemberJson {
    pub(crate) fn parse(what: &str, bytes: &[u8]) -> Result<Self> {
        let parsed = match std::str::from_utf8(bytes) {
            Ok(text) => serde_json::from_str(text),
            Err(_) => serde_json::from_str(&String::from_utf8_lossy(bytes)),
        };
        parsed.map_err(|error| Error::malformed(what, error))
    }
}

impl<'de> Deserialize<'de> for MemberJson {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Self { member: Member::new(0, [""; 0]), is_promote: false })
    }
}

impl<'de> Visitor<'de> for MemberJson {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a member object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let member = &mut self.member;
        while let Some(key) = map.next_key()? {
            match key {
                Key::Id => set(&mut member.id.0, map.next_value()?),
                Key::Name => set(&mut member.name, map.next_value()?),
                Key::IsLearner => set(&mut member.is_learner, map.next_value()?),
                Key::IsPromote => set(&mut self.is_promote, map.next_value()?),
                Key::PeerUrls => member.peer_urls = strings(map.next_value()?),
                Key::ClientUrls => member.client_urls = strings(map.next_value()?),
                Key::Labels => set(&mut member.labels, map.next_value()?),
                Key::Other => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}

fn set<T>(place: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *place = value;
    }
}

fn strings(list: Option<Vec<Option<String>>>) -> Vec<String> {
    list.unwrap_or_default().into_iter().map(Option::unwrap_or_default).collect()
}

#[derive(Clone, Copy)]
enum Key {
    Id,
    PeerUrls,
    IsLearner,
    Name,
    ClientUrls,
    IsPromote,
    Labels,
    Other,
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_str(Self::Other)
    }
}

impl Visitor<'_> for Key {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: serde::de::Error>(self, key: &str) -> Result<Self, E> {
        const KEYS: [(&str, Key); 7] = [
            ("id", Key::Id),
            ("peerURLs", Key::PeerUrls),
            ("isLearner", Key::IsLearner),
            ("name", Key::Name),
            ("clientURLs", Key::ClientUrls),
            ("isPromote", Key::IsPromote),
            ("labels", Key::Labels),
        ];
        // The long s is the only other character that folds to a letter of these keys.
        if !key.is_ascii() && key.contains('ſ') {
            return self.visit_str(&key.replace('ſ', "s"));
        }
        Ok(KEYS.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map_or(Self::Other, |&(_, key)| key))
    }
}
