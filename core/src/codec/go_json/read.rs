//! Reading into a struct as Go does: keys in any case, the last duplicate winning, unknown keys
//! skipped, and `null` clearing a list but no other value.

use alloc::borrow::Cow;
use alloc::collections::BTreeMap;

use crate::prelude::*;
use crate::value::bytes::split_run;
use crate::{Error, Result};

/// Go's limit.
const MAX_DEPTH: usize = 10_000;

/// The error is what was expected.
type Read<T = ()> = Result<T, &'static str>;

/// Has `field` read the value of each of `keys` that the object holds.
pub(crate) fn read_struct(
    what: &str,
    json: &[u8],
    keys: &[&str],
    mut field: impl FnMut(&str, &mut Reader) -> Read,
) -> Result<()> {
    let mut input = Reader { rest: json };
    let read = input.object(|key, input| match find(keys, key) {
        Some(key) => field(key, input),
        None => input.skip(),
    });
    read.and_then(|()| input.peek().map_or(Ok(()), |_| Err("the end"))).map_err(|expected| {
        Error::malformed(what, format!("expected {expected} at byte {} of its JSON", json.len() - input.rest.len()))
    })
}

fn find<'a>(keys: &[&'a str], key: &[u8]) -> Option<&'a str> {
    keys.iter().copied().find(|known| known.as_bytes() == key).or_else(|| {
        // Besides capitals, only the long s folds to a letter of our keys.
        let key: String = lossy(key).chars().map(|c| if c == 'ſ' { 's' } else { c }).collect();
        keys.iter().copied().find(|known| known.eq_ignore_ascii_case(&key))
    })
}

/// Text from a Go string, which need not be UTF-8. Go replaces each stray byte, where Rust replaces a run.
pub(crate) fn lossy(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    text
}

/// Each typed read leaves its place as it is if the value is `null`.
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(crate) fn bool(&mut self, place: &mut bool) -> Read {
        if !self.eat("null") {
            *place = self.eat("true") || self.expect("false", "true or false").map(|()| false)?;
        }
        Ok(())
    }

    pub(crate) fn u64(&mut self, place: &mut u64) -> Read {
        if !self.eat("null") {
            // A fraction or an exponent is left over, and fails next.
            let digits = self.integer()?;
            if (digits.len(), digits) > (20, b"18446744073709551615") {
                return Err("a number of 64 bits");
            }
            *place = digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
        }
        Ok(())
    }

    pub(crate) fn string(&mut self, place: &mut String) -> Read {
        if !self.eat("null") {
            *place = String::from_utf8(self.quoted()?.into()).unwrap_or_else(|error| lossy(error.as_bytes()));
        }
        Ok(())
    }

    /// Items are read over those of an earlier duplicate of the key.
    pub(crate) fn list<T: Default>(&mut self, place: &mut Vec<T>, item: impl Fn(&mut Self, &mut T) -> Read) -> Read {
        let mut length = 0;
        self.items("[", "]", "a list", |input| {
            length += 1;
            if place.len() < length {
                place.push(T::default());
            }
            item(input, &mut place[length - 1])
        })?;
        place.truncate(length);
        Ok(())
    }

    pub(crate) fn map(&mut self, place: &mut BTreeMap<String, String>) -> Read {
        self.object(|key, input| {
            let mut value = String::new();
            input.string(&mut value)?;
            place.insert(lossy(key), value);
            Ok(())
        })
    }

    fn object(&mut self, mut value: impl FnMut(&[u8], &mut Self) -> Read) -> Read {
        self.items("{", "}", "an object", |input| value(&input.key()?, input))
    }

    #[inline]
    fn items(&mut self, open: &str, close: &str, name: &'static str, mut item: impl FnMut(&mut Self) -> Read) -> Read {
        if self.eat("null") || self.expect(open, name).map(|()| self.eat(close))? {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.eat(close) {
                return Ok(());
            }
            self.expect(",", "a comma")?;
        }
    }

    /// Passes over the value of a struct's field, without recursion.
    fn skip(&mut self) -> Read {
        let mut closers = Vec::new();
        loop {
            if let Some((_, close)) = [("[", "]"), ("{", "}")].into_iter().find(|(open, _)| self.eat(open)) {
                closers.push(close);
                if closers.len() == MAX_DEPTH {
                    return Err("less nesting");
                }
                if self.peek() != close.bytes().next() {
                    self.key_before(close)?;
                    continue;
                }
            } else {
                self.scalar()?;
            }
            while closers.pop_if(|close| self.eat(close)).is_some() {}
            let Some(close) = closers.last() else { return Ok(()) };
            self.expect(",", "a comma")?;
            self.key_before(close)?;
        }
    }

    fn key_before(&mut self, close: &str) -> Read {
        if close == "}" { self.key().map(drop) } else { Ok(()) }
    }

    fn key(&mut self) -> Read<Cow<'a, [u8]>> {
        let key = self.quoted()?;
        self.expect(":", "a colon").map(|()| key)
    }

    fn scalar(&mut self) -> Read {
        if self.peek() == Some(b'"') {
            return self.quoted().map(drop);
        }
        if self.eat("true") || self.eat("false") || self.eat("null") {
            return Ok(());
        }
        self.take("-");
        self.integer().map_err(|_| "a value")?;
        if self.take(".") {
            self.digits()?;
        }
        if self.take("e") || self.take("E") {
            let _ = self.take("+") || self.take("-");
            self.digits()?;
        }
        Ok(())
    }

    fn integer(&mut self) -> Read<&'a [u8]> {
        if self.take("0") { Ok(b"0") } else { self.digits() }
    }

    fn digits(&mut self) -> Read<&'a [u8]> {
        let digits;
        (digits, self.rest) = split_run!(self.rest, b'0'..=b'9');
        if digits.is_empty() { Err("a digit") } else { Ok(digits) }
    }

    #[inline(always)]
    fn quoted(&mut self) -> Read<Cow<'a, [u8]>> {
        self.expect("\"", "a string")?;
        let start = self.plain();
        if self.take("\"") { Ok(start.into()) } else { self.escaped(start.into()).map(Cow::Owned) }
    }

    /// Reads the rest of a string, from its first escape.
    #[cold]
    fn escaped(&mut self, mut text: Vec<u8>) -> Read<Vec<u8>> {
        while !self.take("\"") {
            text.extend_from_slice(self.escape()?.encode_utf8(&mut [0; 4]).as_bytes());
            text.extend_from_slice(self.plain());
        }
        Ok(text)
    }

    /// Takes what stands for itself in a string.
    fn plain(&mut self) -> &'a [u8] {
        let plain;
        (plain, self.rest) = split_run!(self.rest, b' '..=b'!' | b'#'..=b'[' | b']'..);
        plain
    }

    fn escape(&mut self) -> Read<char> {
        if let Some(first) = code_unit(self.rest) {
            let (code, length) = match (first, self.rest.get(6..).and_then(code_unit)) {
                (0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) => (0x10000 + (first - 0xd800) * 0x400 + low - 0xdc00, 12),
                _ => (first, 6),
            };
            self.rest = &self.rest[length..];
            return Ok(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        let [b'\\', letter, rest @ ..] = self.rest else { return Err("the end of the string") };
        let at = b"\"\\/bfnrt".iter().position(|known| known == letter).ok_or("a valid escape")?;
        self.rest = rest;
        Ok(b"\"\\/\x08\x0c\n\r\t"[at].into())
    }

    fn expect(&mut self, token: &str, name: &'static str) -> Read {
        if self.eat(token) { Ok(()) } else { Err(name) }
    }

    /// Takes a token that comes after any spaces.
    fn eat(&mut self, token: &str) -> bool {
        self.peek() == token.bytes().next() && self.take(token)
    }

    fn peek(&mut self) -> Option<u8> {
        while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest.first().copied()
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token.as_bytes()).map(|rest| self.rest = rest).is_some()
    }
}

/// The UTF-16 unit of a `\uXXXX` at the start.
fn code_unit(text: &[u8]) -> Option<u32> {
    let digits = text.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))
}
