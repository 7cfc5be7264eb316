//! The notation of inputs, which lets a mutation add or drop bytes without spoiling a length.
//!
//! An input starts with two bytes that make the target's choices. In the rest, marks of two bytes
//! separate the parts, and bracket what protobuf would prefix with its length.

/// It is never part of UTF-8.
const ESCAPE: u8 = 0xf5;
pub const PART: [u8; 2] = [ESCAPE, b'|'];
/// Separates within a part.
pub const PIECE: [u8; 2] = [ESCAPE, b','];
const OPEN: [u8; 2] = [ESCAPE, b'('];
const CLOSE: [u8; 2] = [ESCAPE, b')'];

/// What our own formats put before their message.
const MAGICS: [&[u8]; 3] = [b"\0RR\x01", b"raft-roster\0\x01", b""];

pub fn choices(input: &[u8]) -> ([u8; 2], &[u8]) {
    input.split_first_chunk().map_or(([0; 2], &[]), |(choices, rest)| (*choices, rest))
}

pub fn seed(choices: [u8; 2], parts: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    [choices.into(), parts.into_iter().collect::<Vec<_>>().join(&PART[..])].concat()
}

pub fn pick<T>(options: &[T], choice: u8) -> &T {
    &options[usize::from(choice) % options.len()]
}

pub fn split(bytes: &[u8], mark: [u8; 2]) -> Vec<&[u8]> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in escapes(bytes).filter(|&at| bytes[at..].starts_with(&mark)) {
        parts.push(&bytes[start..at]);
        start = at + mark.len();
    }
    parts.push(&bytes[start..]);
    parts
}

/// The standard library's search is not instrumented, and so far faster than a loop of ours.
fn escapes(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let (mut rest, mut at) = (bytes, 0);
    std::iter::from_fn(move || {
        at += std::io::BufRead::skip_until(&mut rest, ESCAPE).ok()?;
        (!rest.is_empty()).then(|| at - 1)
    })
}

/// Replaces each pair of brackets by the length of what they hold.
pub fn with_lengths(bytes: &[u8]) -> Vec<u8> {
    let (mut message, mut opened, mut copied) = (Vec::new(), Vec::new(), 0);
    for at in escapes(bytes).filter(|&at| bytes[at..].starts_with(&OPEN) || bytes[at..].starts_with(&CLOSE)) {
        message.extend_from_slice(&bytes[copied..at]);
        copied = at + OPEN.len();
        if bytes[at..copied] == OPEN {
            opened.push(message.len());
        } else if let Some(start) = opened.pop() {
            message.splice(start..start, varint((message.len() - start) as u64));
        }
    }
    message.extend_from_slice(&bytes[copied..]);
    message
}

/// The reverse, at every level that reads as protobuf.
pub fn with_brackets(bytes: &[u8]) -> Vec<u8> {
    let magic = MAGICS.into_iter().find(|magic| bytes.starts_with(magic)).unwrap_or_default();
    let Some(fields) = fields(&bytes[magic.len()..]) else { return bytes.into() };
    let written = fields.into_iter().flat_map(|(number, field)| match field {
        Field::Number(value) => number_field(number, value),
        Field::Bytes(inner) => [&varint(number << 3 | 2), &OPEN[..], &with_brackets(inner), &CLOSE].concat(),
    });
    magic.iter().copied().chain(written).collect()
}

enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

fn fields(mut message: &[u8]) -> Option<Vec<(u64, Field<'_>)>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let (key, value) = (take_varint(&mut message)?, take_varint(&mut message)?);
        fields.push(match key & 7 {
            0 => (key >> 3, Field::Number(value)),
            2 => (key >> 3, Field::Bytes(message.split_off(..value as usize)?)),
            _ => return None,
        });
    }
    Some(fields)
}

/// A field of a recorded message.
pub fn number_in(message: &[u8], wanted: u64) -> u64 {
    match fields(message).unwrap().into_iter().find(|(number, _)| *number == wanted) {
        Some((_, Field::Number(value))) => value,
        _ => 0,
    }
}

/// A field of a recorded message.
pub fn bytes_in(message: &[u8], wanted: u64) -> &[u8] {
    match fields(message).unwrap().into_iter().find(|(number, _)| *number == wanted) {
        Some((_, Field::Bytes(bytes))) => bytes,
        _ => &[],
    }
}

pub fn number_field(number: u64, value: u64) -> Vec<u8> {
    [varint(number << 3), varint(value)].concat()
}

pub fn bytes_field(number: u64, bytes: &[u8]) -> Vec<u8> {
    [&varint(number << 3 | 2), &varint(bytes.len() as u64), bytes].concat()
}

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(10);
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

/// Only the shortest form counts, so that it is written back as it was.
fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let written = bytes.split_off(..=bytes.iter().position(|&byte| byte < 0x80)?)?;
    let value = written.iter().rfold(0, |value, byte| value << 7 | u64::from(byte & 0x7f));
    (varint(value) == written).then_some(value)
}
