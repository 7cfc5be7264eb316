//! Users' text inside a message.

use core::fmt::{self, Display, Write};

use crate::prelude::*;

/// Shows text in quotes, with an escape for whatever could steer a terminal or pass unseen.
///
/// `Debug` does much the same, and costs the browser 4 kB of Unicode tables.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' => write!(f, "\\{c}"),
            '\t' => f.write_str("\\t"),
            '\n' => f.write_str("\\n"),
            '\r' => f.write_str("\\r"),
            _ if is_unseen(c) => write!(f, "\\u{{{:x}}}", u64::from(c)),
            _ => f.write_char(c),
        })?;
        f.write_char('"')
    }
}

/// Controls, odd spaces, and Unicode's default ignorable code points, among which are those that reorder text.
fn is_unseen(c: char) -> bool {
    let is_ignorable = matches!(
        u32::from(c),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
            | 0x202a..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfffb
            | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff
    );
    is_ignorable || c.is_control() || (c.is_whitespace() && c != ' ')
}

/// `[a, b]`
pub(crate) fn list(items: impl Iterator<Item: Display>) -> String {
    let mut text = String::from("[");
    for (at, item) in items.enumerate() {
        let _ = write!(text, "{}{item}", if at == 0 { "" } else { ", " });
    }
    text + "]"
}

/// `["a", "b"]`
pub(crate) fn quoted_list(texts: &[String]) -> String {
    list(texts.iter().map(|text| Quoted(text)))
}
