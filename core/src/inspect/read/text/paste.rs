//! Undoes what terminals, editors, mail and chat do to text, and walks through its lines.

use super::lines::Decoder;

/// UTF-8 or UTF-16, with or without a byte order mark, as text whose lines end in `\n`.
pub(in crate::inspect) fn decode(bytes: &[u8]) -> Result<String, String> {
    let (mut decoder, mut buffer) = (Decoder::default(), Vec::new());
    // A prompt may be in any encoding. A value that is not UTF-8 is refused where it is read.
    let text = String::from_utf8_lossy(decoder.decode(bytes, true, &mut buffer));
    if decoder.is_cut() || text.contains('\0') {
        return Err("it is binary, not text".into());
    }
    // `kubectl exec -t` doubles the carriage return.
    Ok(text.replace('\u{feff}', "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n"))
}

/// A line without colours, bold marks, indentation, a mail's quoting or typographic spaces.
pub(super) fn clean(line: &str) -> String {
    let line =
        without_colours(line).replace(['\u{a0}', '\u{202f}'], " ").replace(['\u{feff}', '\u{200b}', '\u{1a}'], "");
    let line = line.trim_start_matches(|c: char| c == '>' || c.is_whitespace()).trim_end();
    line.trim_start_matches("**").trim_end_matches("**").trim_matches('`').trim().into()
}

fn without_colours(line: &str) -> String {
    let mut pieces = line.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default();
    let after_code = |piece| str::split_once(piece, |c| ('@'..='~').contains(&c)).map_or("", |(_, rest)| rest);
    std::iter::once(first).chain(pieces.map(after_code)).collect()
}

/// Ansible and its like print each line as a string in a list, of which people paste only a part.
fn unquoted(line: &str) -> &str {
    let inside = line.strip_suffix(',').unwrap_or(line).strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    match inside {
        Some(inside) if super::row::is_whole_line(inside) => inside.trim(),
        _ => line,
    }
}

/// Whether the line is what somebody typed, which may quote anything.
pub(super) fn is_command(line: &str) -> bool {
    line.split_whitespace().any(is_program)
}

/// Whether it is a command, and not a sentence that tells of one and may go on to quote its error.
pub(super) fn is_typed(line: &str) -> bool {
    let words = || line.split_whitespace();
    let leads_to_program = |word: &str| {
        word.ends_with(['$', '#', '%', '>', '|']) || word.contains('=') || ["--", "sudo", "exec", "+"].contains(&word)
    };
    let is_search = words().any(|word| word.ends_with("grep"));
    is_search || words().position(is_program).is_some_and(|at| at == 0 || words().take(at).any(leads_to_program))
}

fn is_program(word: &str) -> bool {
    ["etcdctl", "curl", "wget", "jq", "grep"].iter().any(|name| word.ends_with(name))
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
    /// The number of each line in the source. The last one stands for any further lines.
    numbers: &'a [u64],
    /// How many lines end before `rest`, and before the last thing that was taken.
    passed: usize,
    passed_by_taken: usize,
}

impl<'a> Paste<'a> {
    pub(super) fn new(text: &'a str, numbers: &'a [u64]) -> Self {
        Self { text, rest: text.trim_start(), taken: 0, numbers, passed: 0, passed_by_taken: 0 }
    }

    pub(super) fn rest(&self) -> &'a str {
        self.rest
    }

    pub(super) fn peek(&self) -> Option<&'a str> {
        self.rest.lines().next().map(unquoted)
    }

    pub(super) fn take(&mut self) -> Option<&'a str> {
        let line = self.rest.lines().next()?;
        self.skip(line.len());
        Some(unquoted(line))
    }

    /// Moves on by this many bytes, or a few more to reach the start of a character.
    pub(super) fn skip(&mut self, bytes: usize) {
        let rest = (bytes..self.rest.len()).find_map(|at| self.rest.get(at..)).unwrap_or_default();
        let ends_before = |rest: &str| self.rest[..self.rest.len() - rest.len()].matches('\n').count();
        let taken = self.rest[..self.rest.len() - rest.len()].trim_end();
        self.passed_by_taken = self.passed + taken.matches('\n').count();
        self.passed += ends_before(rest.trim_start());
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
    pub(super) fn line_number(&self) -> u64 {
        self.number(self.passed_by_taken)
    }

    pub(super) fn next_line_number(&self) -> u64 {
        self.number(self.passed)
    }

    fn number(&self, index: usize) -> u64 {
        self.numbers.get(index).or(self.numbers.last()).copied().unwrap_or(1)
    }

    /// How many bytes and lines come before the line that was taken last.
    pub(super) fn before_previous(&self) -> (usize, usize) {
        let before = &self.text[..self.taken - self.previous().len()];
        (before.len(), before.matches('\n').count())
    }
}
