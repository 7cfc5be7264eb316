//! Reading the arguments of a call.
//!
//! The CBOR crates tell serde that they are not human-readable, so that an IP address could not be text. They would also
//! bring in the code that prints floats, and check again what `src/codec.ts` has checked.

use std::fmt::{self, Display};

use raft_roster::Error;
use serde::Deserialize;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Expected, Unexpected, Visitor};

// As in `src/cbor.ts`.
const UNSIGNED: u8 = 0x00;
const NEGATIVE: u8 = 0x20;
const BYTES: u8 = 0x40;
const TEXT: u8 = 0x60;
const ARRAY: u8 = 0x80;
const MAP: u8 = 0xa0;
const FALSE: u8 = 0xf4;
const TRUE: u8 = 0xf5;
const NULL: u8 = 0xf6;
const UNCOUNTED: u8 = 0x1f;
const END: u8 = 0xff;

/// The arguments that are yet to be read.
pub struct Arguments<'a>(&'a [u8]);

impl<'a> Arguments<'a> {
    /// The arguments in this buffer.
    pub fn new(written: &'a [u8]) -> Self {
        Self(written)
    }

    /// Reads the next one.
    #[inline(never)]
    pub fn read<T: Deserialize<'a>>(&mut self) -> crate::Result<T> {
        T::deserialize(self).map_err(|Refusal(reason)| Error::InvalidArgument { reason: reason.into() }.into())
    }

    /// Steps over the next byte if it is this one.
    fn takes(&mut self, byte: u8) -> bool {
        let rest = self.0.strip_prefix(&[byte]);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    /// The value or the length of the next item, which must be of this kind.
    fn head(&mut self, kind: u8) -> Read<u64> {
        let [first, rest @ ..] = self.0 else { return Err(unchecked()) };
        self.0 = rest;
        match first ^ kind {
            small @ ..24 => Ok(small.into()),
            size @ 24..28 => Ok(self.slice(1 << (size - 24))?.iter().fold(0, |high, &low| high << 8 | u64::from(low))),
            UNCOUNTED => Ok(u64::MAX),
            _ => Err(unchecked()),
        }
    }

    fn slice(&mut self, length: u64) -> Read<&'a [u8]> {
        let Some((slice, rest)) = self.0.split_at_checked(length as usize) else { return Err(unchecked()) };
        self.0 = rest;
        Ok(slice)
    }

    fn content(&mut self, kind: u8) -> Read<&'a [u8]> {
        let length = self.head(kind)?;
        self.slice(length)
    }

    fn text(&mut self) -> Read<&'a str> {
        str::from_utf8(self.content(TEXT)?).map_err(|_| unchecked())
    }

    fn kind(&self) -> u8 {
        self.0.first().map_or(END, |first| first & 0xe0)
    }
}

/// Why the core's own type refuses a value.
#[derive(Debug)]
pub struct Refusal(Box<str>);

type Read<T> = Result<T, Refusal>;

#[cold]
fn unchecked() -> Refusal {
    Refusal("a value has the wrong type".into())
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

impl de::Error for Refusal {
    fn custom<T: Display>(message: T) -> Self {
        Self(message.to_string().into())
    }

    fn invalid_type(_: Unexpected, _: &dyn Expected) -> Self {
        unchecked()
    }

    fn invalid_value(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("a value must be {expected}"))
    }
}

/// Reads these types with one visit each, so that no visitor's other methods are compiled.
macro_rules! read_as {
    ($($($method:ident$(($($unused:ty),*))?)|+ => |$input:ident, $visitor:ident| $visit:expr;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, $($(_: $unused,)*)? $visitor: V) -> Read<V::Value> {
            let $input = self;
            $visit
        }
    )+)*};
}

impl<'de> de::Deserializer<'de> for &mut Arguments<'de> {
    type Error = Refusal;

    /// This is how serde reads an enum with data, and all that is inside it.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.kind() {
            UNSIGNED => self.deserialize_u64(visitor),
            NEGATIVE => visitor.visit_i64(!self.head(NEGATIVE)? as i64),
            TEXT => self.deserialize_str(visitor),
            ARRAY => self.deserialize_seq(visitor),
            MAP => self.deserialize_map(visitor),
            _ if self.takes(NULL) => visitor.visit_none(),
            _ => self.deserialize_bool(visitor),
        }
    }

    read_as! {
        deserialize_bool => |input, visitor| visitor.visit_bool(!input.takes(FALSE) && input.takes(TRUE));
        deserialize_u32 | deserialize_u64 => |input, visitor| visitor.visit_u64(input.head(UNSIGNED)?);
        deserialize_str | deserialize_string => |input, visitor| visitor.visit_borrowed_str(input.text()?);
        deserialize_identifier => |input, visitor| visitor.visit_borrowed_bytes(input.content(TEXT)?);
        deserialize_bytes => |input, visitor| visitor.visit_borrowed_bytes(input.content(BYTES)?);
        deserialize_option => |input, visitor| {
            if input.takes(NULL) { visitor.visit_none() } else { visitor.visit_some(input) }
        };
        deserialize_seq | deserialize_tuple(usize) => |input, visitor| {
            visitor.visit_seq(Parts { left: input.head(ARRAY)?, input })
        };
        deserialize_map | deserialize_struct(&str, &[&str]) => |input, visitor| {
            visitor.visit_map(Parts { left: input.head(MAP)?, input })
        };
        deserialize_enum(&str, &[&str]) => |input, visitor| {
            visitor.visit_enum(BorrowedStrDeserializer::new(input.text()?))
        };
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 f64 char byte_buf unit unit_struct newtype_struct tuple_struct ignored_any
    }
}

/// The items of an array, or the entries of a map.
struct Parts<'a, 'de> {
    input: &'a mut Arguments<'de>,
    left: u64,
}

impl<'de> de::SeqAccess<'de> for Parts<'_, 'de> {
    type Error = Refusal;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        if self.left == 0 || self.input.takes(END) {
            return Ok(None);
        }
        self.left -= 1;
        seed.deserialize(&mut *self.input).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        self.left.try_into().ok()
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_, 'de> {
    type Error = Refusal;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Read<Option<K::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Read<V::Value> {
        seed.deserialize(&mut *self.input)
    }
}
