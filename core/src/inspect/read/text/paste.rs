//! Undoes what terminals, editors, mail and chat do to text, and walks through its lines.

use crate::value::limits::Limit;

const TEXT_BYTES: Limit = Limit::new("bytes of text", 8 << 20);

/// UTF-8 or UTF-16, with or without a byte order mark, as text whose lines end in `\n`.
pub(in crate::inspect) fn decode(bytes: &[u8]) -> Result<String, String> {
    TEXT_BYTES.check(bytes.len()).map_err(|error| error.to_string())?;
    let utf16 = |unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => Ok(String::from_utf16_lossy(&pairs.iter().copied().map(unit).collect::<Vec<_>>())),
        _ => Err("it is binary, or UTF-16 that ends in half a character"),
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..0x80, 0, _, 0, ..] => utf16(u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..0x80, 0, ..] => utf16(u16::from_be_bytes)?,
        // A prompt may be in any encoding. A value that is not UTF-8 is refused where it is read.
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    if text.contains('\0') {
        return Err("it is binary, not text".into());
    }
    // `kubectl exec -t` doubles the carriage return.
    Ok(text.replace('\u{feff}', "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
}

/// The same lines without colours, indentation, quoting or typographic spaces.
pub(super) fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    for line in text.lines() {
        let line = without_colours(line).replace(['\u{a0}', '\u{202f}'], " ").replace(['\u{200b}', '\u{1a}'], "");
        cleaned.push_str(unquoted(&line));
        cleaned.push('\n');
    }
    cleaned
}

fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    let after_code = |piece| str::split_once(piece, |c| ('@'..='~').contains(&c)).map_or("", |(_, rest)| rest);
    std::iter::once(first).chain(pieces.map(after_code)).collect()
}

fn unquoted(line: &str) -> &str {
    let mut line = line.trim_start_matches(|c: char| c == '>' || c.is_whitespace()).trim_end();
    line = line.trim_matches('`');
    // Ansible and its like print each line as a string in a list.
    let inside = line.strip_suffix(',').unwrap_or(line).strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match inside {
        Some(inside) if super::row::is_whole_line(inside) => inside.trim(),
        _ => line,
    }
}

/// Whether the line is what somebody typed, which may quote anything.
pub(super) fn is_command(line: &str) -> bool {
    let is_program = |word: &str| ["etcdctl", "curl", "wget", "jq", "grep"].iter().any(|name| word.ends_with(name));
    line.split_whitespace().any(is_program)
}

/// Whether the line stands for lines that were left out.
pub(super) fn is_elision(line: &str) -> bool {
    matches!(line.trim_matches(['[', ']', '(', ')', '<', '>', ' ']), "..." | "...." | "…" | "snip" | "truncated")
}

/// A place in cleaned text. Blank lines mean nothing in any form, and are passed over.
pub(super) struct Paste<'a> {
    text: &'a str,
    rest: &'a str,
    /// Where the last thing that was taken ends.
    taken: usize,
}

impl<'a> Paste<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, rest: text.trim_start(), taken: 0 }
    }

    pub(super) fn rest(&self) -> &'a str {
        self.rest
    }

    pub(super) fn peek(&self) -> Option<&'a str> {
        self.rest.lines().next()
    }

    pub(super) fn take(&mut self) -> Option<&'a str> {
        let line = self.peek()?;
        self.skip(line.len());
        Some(line)
    }

    /// Moves on by this many bytes, or a few more to reach the start of a character.
    pub(super) fn skip(&mut self, bytes: usize) {
        let rest = (bytes..self.rest.len()).find_map(|at| self.rest.get(at..)).unwrap_or_default();
        self.taken = self.text.len() - rest.len();
        self.rest = rest.trim_start();
    }

    /// The line that was taken last.
    pub(super) fn previous(&self) -> &'a str {
        self.text[..self.taken].rsplit('\n').next().unwrap_or_default()
    }

    pub(super) fn is_mid_line(&self) -> bool {
        let passed = &self.text[..self.text.len() - self.rest.len()];
        !passed.ends_with('\n')
    }

    pub(super) fn is_one_line(&self) -> bool {
        self.taken == 0 && self.peek() == Some(self.rest.trim_end())
    }

    /// The number of the line that was taken last.
    pub(super) fn line_number(&self) -> usize {
        self.text[..self.taken].trim_end().matches('\n').count() + 1
    }
}
