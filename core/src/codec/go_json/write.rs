//! Writing the very bytes that Go would.

use alloc::collections::BTreeMap;

use crate::MemberId;
use crate::prelude::*;
use crate::value::bytes::split_run;

/// Writes an object field by field, in the order given.
pub(crate) struct Object(Vec<u8>);

impl Object {
    pub(crate) fn new() -> Self {
        Self(Vec::with_capacity(256))
    }

    /// The key is ours, and needs no escapes.
    #[inline(always)]
    pub(crate) fn field(mut self, key: &str, value: &impl Json) -> Self {
        self.0.extend_from_slice(if self.0.is_empty() { b"{\"" } else { b",\"" });
        self.0.extend_from_slice(key.as_bytes());
        self.0.extend_from_slice(b"\":");
        value.write(&mut self.0);
        self
    }

    #[inline(always)]
    pub(crate) fn field_if(self, present: bool, key: &str, value: &impl Json) -> Self {
        if present { self.field(key, value) } else { self }
    }

    pub(crate) fn flag(self, key: &str, set: bool) -> Self {
        self.field_if(set, key, &true)
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        if self.0.is_empty() {
            self.0.push(b'{');
        }
        self.0.push(b'}');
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
        let (ordinary, _) = split_run!(self.as_bytes(), b'-'..=b':' | b'A'..=b'Z' | b'a'..=b'z');
        out.extend_from_slice(ordinary);
        self[ordinary.len()..].chars().for_each(|character| write_character(character, out));
        out.push(b'"');
    }
}

fn write_character(character: char, out: &mut Vec<u8>) {
    match character {
        '"' | '\\' => out.extend([b'\\', character as u8]),
        '\x08' => out.extend(b"\\b"),
        '\x0c' => out.extend(b"\\f"),
        '\n' => out.extend(b"\\n"),
        '\r' => out.extend(b"\\r"),
        '\t' => out.extend(b"\\t"),
        // Go also escapes what could end an HTML script.
        ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
            out.extend(format!("\\u{:04x}", u32::from(character)).as_bytes())
        }
        _ => out.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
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

fn enclose<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(T, &mut Vec<u8>),
) {
    out.push(open);
    for (at, item) in items.enumerate() {
        if at > 0 {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(close);
}
