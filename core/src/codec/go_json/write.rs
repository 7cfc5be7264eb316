//! Writing the very bytes that Go would.

use alloc::collections::BTreeMap;

use crate::MemberId;
use crate::prelude::*;

/// Writes an object field by field, in the order given.
pub(crate) struct Object(Vec<u8>);

impl Object {
    pub(crate) fn new() -> Self {
        Self(Vec::with_capacity(256))
    }

    /// The key is ours, and needs no escapes.
    pub(crate) fn field(mut self, key: &str, value: &dyn Json) -> Self {
        self.0.extend_from_slice(if self.0.is_empty() { b"{\"" } else { b",\"" });
        self.0.extend_from_slice(key.as_bytes());
        self.0.extend_from_slice(b"\":");
        value.write(&mut self.0);
        self
    }

    pub(crate) fn field_if(self, present: bool, key: &str, value: &dyn Json) -> Self {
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

pub(crate) trait Json {
    fn write(&self, out: &mut Vec<u8>);
}

impl Json for bool {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(if *self { b"true" } else { b"false" });
    }
}

impl Json for u64 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(itoa::Buffer::new().format(*self).as_bytes());
    }
}

impl Json for MemberId {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
    }
}

impl Json for &str {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(b'"');
        let mut written = 0;
        // Go also escapes what could end an HTML script.
        let is_special = |c: char| matches!(c, ..' ' | '"' | '\\' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}');
        for (at, special) in self.char_indices().filter(|&(_, c)| is_special(c)) {
            out.extend_from_slice(&self.as_bytes()[written..at]);
            match b"\"\\\x08\x0c\n\r\t".iter().position(|&short| char::from(short) == special) {
                Some(short) => out.extend_from_slice(&[b'\\', b"\"\\bfnrt"[short]]),
                None => out.extend_from_slice(format!("\\u{:04x}", u32::from(special)).as_bytes()),
            }
            written = at + special.len_utf8();
        }
        out.extend_from_slice(&self.as_bytes()[written..]);
        out.push(b'"');
    }
}

impl Json for String {
    fn write(&self, out: &mut Vec<u8>) {
        self.as_str().write(out);
    }
}

impl<T: Json> Json for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.write(out),
            None => out.extend_from_slice(b"null"),
        }
    }
}

impl<T: Json> Json for &[T] {
    fn write(&self, out: &mut Vec<u8>) {
        enclose(out, *b"[]", self.iter(), T::write);
    }
}

impl<K: Json, V: Json> Json for BTreeMap<K, V> {
    fn write(&self, out: &mut Vec<u8>) {
        enclose(out, *b"{}", self.iter(), |(key, value), out| {
            key.write(out);
            out.push(b':');
            value.write(out);
        });
    }
}

fn enclose<T>(out: &mut Vec<u8>, [open, close]: [u8; 2], items: impl Iterator<Item = T>, write: fn(T, &mut Vec<u8>)) {
    out.push(open);
    for (at, item) in items.enumerate() {
        if at > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(close);
}
