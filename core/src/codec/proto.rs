//! Protobuf, as far as our messages and etcd's need it.
//!
//! Fields are read in place. prost copies every field of bytes, and so takes over twice as long for a record of a WAL.

use alloc::collections::BTreeMap;

use crate::prelude::*;
use crate::{Error, Result};

/// How deep unknown groups may nest, as in other readers.
const MAX_GROUPS: usize = 100;

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const BYTES: u64 = 2;
const START_GROUP: u64 = 3;
const END_GROUP: u64 = 4;
const FIXED_32: u64 = 5;

const CUT_SHORT: &str = "it is cut short";
const WRONG_TYPE: &str = "a field has the wrong wire type";

pub(crate) type Read<T = ()> = Result<T, &'static str>;

/// Declares a message as `number name: type` for each field. An `Option` is written even if it holds a zero.
macro_rules! message {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident $(<$life:lifetime>)? {
        $($(#[$doc:meta])* $number:literal $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Default)]
        $visibility struct $name $(<$life>)? { $($(#[$doc])* $field: $type),* }

        const _: () = {
            use $crate::codec::proto::{Field, Message, Read, Value, put_bytes, read_fields};

            impl<'a> Field<'a> for $name $(<$life>)? {
                #[inline]
                fn absorb(&mut self, value: Value<'a>) -> Read {
                    read_fields(value.bytes()?, |number, value| match number {
                        $($number => self.$field.absorb(value),)*
                        _ => Ok(()),
                    })
                }

                fn put(&self, number: u64, out: &mut Vec<u8>) {
                    put_bytes(number, &self.encode(), out);
                }
            }

            impl<'a> Message<'a> for $name $(<$life>)? {
                fn encode(&self) -> Vec<u8> {
                    let mut out = Vec::new();
                    $(if !self.$field.is_zero() {
                        self.$field.put($number, &mut out);
                    })*
                    out
                }
            }
        };
    };
}
pub(crate) use message;

pub(crate) trait Message<'a>: Field<'a> + Default {
    fn encode(&self) -> Vec<u8>;

    fn decode(what: &str, bytes: &'a [u8]) -> Result<Self> {
        Self::read(bytes).map_err(|why| Error::malformed(what, why))
    }

    /// Like `decode`, for a caller that words the error itself.
    #[inline]
    fn read(bytes: &'a [u8]) -> Read<Self> {
        let mut message = Self::default();
        message.absorb(Value::Bytes(bytes)).map(|()| message)
    }
}

pub(crate) trait Field<'a> {
    /// Takes one occurrence of the field. There may be several, even of one that is not repeated.
    fn absorb(&mut self, value: Value<'a>) -> Read;

    fn put(&self, number: u64, out: &mut Vec<u8>);

    /// Whether proto3 leaves it out.
    fn is_zero(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    /// Of a type that none of our fields has.
    Other,
}

impl<'a> Value<'a> {
    pub(crate) fn bytes(self) -> Read<&'a [u8]> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(WRONG_TYPE) }
    }
}

/// Gives the number and value of each field of a message to `absorb`.
#[inline]
pub(crate) fn read_fields<'a>(mut rest: &'a [u8], mut absorb: impl FnMut(u64, Value<'a>) -> Read) -> Read {
    while !rest.is_empty() {
        let (number, wire_type) = key(&mut rest)?;
        let value = match wire_type {
            VARINT => Value::Number(varint(&mut rest)?),
            BYTES => Value::Bytes(delimited(&mut rest)?),
            _ => {
                rest = skip(rest, number, wire_type, 0)?;
                Value::Other
            }
        };
        absorb(number, value)?;
    }
    Ok(())
}

/// Gives what follows the value of a field that is inside `depth` groups.
#[cold]
fn skip(mut rest: &[u8], number: u64, wire_type: u64, depth: usize) -> Read<&[u8]> {
    match wire_type {
        VARINT => drop(varint(&mut rest)?),
        BYTES => drop(delimited(&mut rest)?),
        FIXED_64 => drop(take(&mut rest, 8)?),
        FIXED_32 => drop(take(&mut rest, 4)?),
        START_GROUP if depth == MAX_GROUPS => return Err("its groups nest too deep"),
        START_GROUP => loop {
            match key(&mut rest)? {
                (inner, END_GROUP) if inner == number => break,
                (inner, wire_type) => rest = skip(rest, inner, wire_type, depth + 1)?,
            }
        },
        _ => return Err("a field has no valid wire type"),
    }
    Ok(rest)
}

/// Takes a field's number and wire type off the front.
#[inline]
fn key(rest: &mut &[u8]) -> Read<(u64, u64)> {
    let key = varint(rest)?;
    if (1..1 << 29).contains(&(key >> 3)) { Ok((key >> 3, key & 7)) } else { Err("a field has no valid number") }
}

#[inline]
fn delimited<'a>(rest: &mut &'a [u8]) -> Read<&'a [u8]> {
    let length = varint(rest)?;
    take(rest, length)
}

fn take<'a>(rest: &mut &'a [u8], length: u64) -> Read<&'a [u8]> {
    usize::try_from(length).ok().and_then(|length| rest.split_off(..length)).ok_or(CUT_SHORT)
}

/// Takes a varint off the front.
#[inline(always)]
pub(crate) fn varint(rest: &mut &[u8]) -> Read<u64> {
    let number;
    (number, *rest) = match **rest {
        [byte @ ..0x80, ref after @ ..] => (byte.into(), after),
        _ => long_varint(rest)?,
    };
    Ok(number)
}

#[inline]
fn long_varint(bytes: &[u8]) -> Read<(u64, &[u8])> {
    let mut number = 0;
    for at in 0..10 {
        let Some(&byte) = bytes.get(at) else { return Err(CUT_SHORT) };
        number |= u64::from(byte & 0x7f) << (7 * at);
        if byte < if at == 9 { 2 } else { 0x80 } {
            return Ok((number, &bytes[at + 1..]));
        }
    }
    Err("a number has more than 64 bits")
}

pub(crate) fn put_bytes(number: u64, bytes: &[u8], out: &mut Vec<u8>) {
    put_varint(number << 3 | BYTES, out);
    put_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

fn put_varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

macro_rules! numbers {
    ($($type:ty: $from_wire:expr),*) => {$(
        impl Field<'_> for $type {
            fn absorb(&mut self, value: Value) -> Read {
                let Value::Number(number) = value else { return Err(WRONG_TYPE) };
                *self = $from_wire(number);
                Ok(())
            }

            fn put(&self, number: u64, out: &mut Vec<u8>) {
                put_varint(number << 3 | VARINT, out);
                put_varint(*self as u64, out);
            }

            fn is_zero(&self) -> bool {
                *self as u64 == 0
            }
        }
    )*};
}

numbers!(u64: |n| n, u32: |n| n as u32, i64: |n| n as i64, i32: |n| n as i32, bool: |n| n != 0);

macro_rules! strings {
    ($($type:ty: $from_wire:expr),*) => {$(
        impl<'a> Field<'a> for $type {
            fn absorb(&mut self, value: Value<'a>) -> Read {
                *self = value.bytes().and_then($from_wire)?.into();
                Ok(())
            }

            fn put(&self, number: u64, out: &mut Vec<u8>) {
                put_bytes(number, self.as_ref(), out);
            }

            fn is_zero(&self) -> bool {
                self.is_empty()
            }
        }
    )*};
}

strings!(&'a [u8]: Ok, &'a str: text, String: text);

fn text(bytes: &[u8]) -> Read<&str> {
    str::from_utf8(bytes).map_err(|_| "a string is not UTF-8")
}

impl<'a, T: Field<'a> + Default> Field<'a> for Option<T> {
    fn absorb(&mut self, value: Value<'a>) -> Read {
        self.get_or_insert_default().absorb(value)
    }

    fn put(&self, number: u64, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.put(number, out));
    }
}

/// Never packed, as neither Raft library packs the lists that we read.
impl<'a, T: Field<'a> + Default> Field<'a> for Vec<T> {
    fn absorb(&mut self, value: Value<'a>) -> Read {
        let mut item = T::default();
        item.absorb(value).map(|()| self.push(item))
    }

    fn put(&self, number: u64, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(number, out));
    }
}

message! {
    struct Pair<'a> { 1 key: &'a str, 2 value: &'a str }
}

impl<'a> Field<'a> for BTreeMap<String, String> {
    fn absorb(&mut self, value: Value<'a>) -> Read {
        let Pair { key, value } = Pair::read(value.bytes()?)?;
        self.insert(key.into(), value.into());
        Ok(())
    }

    fn put(&self, number: u64, out: &mut Vec<u8>) {
        self.iter().for_each(|(key, value)| Pair { key, value }.put(number, out));
    }
}
