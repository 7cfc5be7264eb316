//! The parts of one log line.
//!
//! They are searched for rather than parsed, so that they are found in each of etcd's formats, behind any prefix,
//! inside a log collector's JSON, and in a line that is cut short. It is also many times faster.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

use super::row;
use crate::MemberId;

struct Marks {
    level: Finder<'static>,
    message: Finder<'static>,
    error: Finder<'static>,
    peer: Finder<'static>,
}

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks {
    level: Finder::new("{\"level\":\""),
    message: Finder::new("\"msg\":\""),
    error: Finder::new("\"error\":\""),
    peer: Finder::new("\"remote-peer-id\""),
});

/// How far into a line its time may start.
const PREFIX_BYTES: usize = 96;
const QUOTED_CHARS: usize = 300;
/// The fields without which a message says too little.
const TELLING_FIELDS: [&str; 6] = [
    "error",
    "clock-drift",
    "current-server-version",
    "determined-cluster-version",
    "target-cluster-version",
    "environment-variable",
];

#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) line: &'a [u8],
    /// The rest of the line from the value of `level` on, if it is zap's JSON.
    zap: Option<&'a [u8]>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(line: &'a [u8]) -> Self {
        let level = &MARKS.level;
        Self { line, zap: level.find(line).map(|at| &line[at + level.needle().len()..]) }
    }

    /// Whether it has the shape of a log line: zap's JSON, a collector's JSON, or a time that no prompt follows.
    pub(super) fn is_logged(self) -> bool {
        let head = &self.line[..self.line.len().min(PREFIX_BYTES)];
        let is_prompt = |at: usize| head.get(at + 1) == Some(&b' ');
        // Older releases of k0s log their member list.
        self.zap.is_some_and(|zap| !zap.starts_with(b"info\",\"members\":{"))
            || head.starts_with(b"{\"log\":\"")
            || (has_time(head) && !memchr::memchr2_iter(b'$', b'#', head).any(is_prompt))
    }

    pub(super) fn is_json(self) -> bool {
        self.zap.is_some()
    }

    /// Whether it is zap's JSON without its end.
    pub(super) fn is_open(self) -> bool {
        self.zap.is_some_and(|zap| !zap.trim_ascii_end().ends_with(b"}"))
    }

    /// Whether it is a warning of etcdctl's own, which explains a failure that follows.
    pub(super) fn is_etcdctl_warning(self) -> bool {
        let is_warning = self
            .zap
            .and_then(|zap| value(&MARKS.message, zap))
            .is_some_and(|(message, _)| message == b"retrying of unary invoker failed");
        is_warning && !has_time(&self.line[..self.line.len().min(PREFIX_BYTES)])
    }

    /// Whether it is in one of the formats of etcd, k3s and RKE2.
    pub(super) fn is_servers(self) -> bool {
        let marks = [" I | ", " N | ", " W | ", " E | ", "\tinfo\t", "\twarn\t", " level=", "\\\"level\\\":"];
        self.zap.is_some() || marks.iter().any(|mark| memmem::find(self.line, mark.as_bytes()).is_some())
    }

    /// The index of its row in the table. Of zap's fields only the error counts, since others hold users' keys.
    pub(super) fn row(self) -> Option<usize> {
        let Some((zap, (message, rest))) = self.zap.and_then(|zap| Some((zap, value(&MARKS.message, zap)?))) else {
            return row::find([self.line, b""]);
        };
        let error = if zap.starts_with(b"info") { None } else { value(&MARKS.error, rest) };
        let is_fatal = zap.starts_with(b"fatal") || zap.starts_with(b"panic");
        row::find([message, error.map_or(b"", |(error, _)| error)])
            .or_else(|| is_fatal.then(|| row::find([b"level=fatal", b""]))?)
    }

    /// The other member that it is about.
    pub(super) fn peer(self) -> Option<MemberId> {
        const FIELDS: [&str; 4] =
            ["remote-peer-id-from", "remote-member-id", "removed-member-id", "remote-peer-server-name"];
        const WORDS: [&str; 5] = ["peer-id", "peer ", "member ", "peer[", "remote["];
        let usual = MARKS.peer.find(self.line).and_then(|at| id(&self.line[at + MARKS.peer.needle().len()..]));
        usual.or_else(|| self.id_after(&FIELDS)).or_else(|| self.id_after(&WORDS)).map(MemberId)
    }

    /// The ID behind the first of these marks that has one.
    pub(super) fn id_after(self, marks: &[&str]) -> Option<u64> {
        marks
            .iter()
            .find_map(|mark| memmem::find_iter(self.line, mark).find_map(|at| id(&self.line[at + mark.len()..])))
    }

    /// The name of the member that starts, or that has published itself.
    pub(super) fn name(self) -> Option<&'a [u8]> {
        let marks = ["{Name:", ": name = ", "\"name\"", "\"name\\\""];
        let rest =
            marks.iter().find_map(|mark| Some(&self.line[memmem::find(self.line, mark.as_bytes())? + mark.len()..]))?;
        rest.split(|byte| b"\"\\: \r".contains(byte)).find(|word| !word.is_empty())
    }

    /// The date and time at its start, as written and in seconds from some day long ago.
    pub(super) fn time(self) -> Option<(String, u64)> {
        let head = &self.line[..self.line.len().min(2 * PREFIX_BYTES)];
        let time = head.windows(19).find(|window| fits(window, b"0000-00-00T00:00:00"))?;
        let number = |from, to| time[from..to].iter().fold(0, |sum, digit: &u8| sum * 10 + u64::from(digit - b'0'));
        // With March as the first month, a leap day is the last of its year.
        let months = (number(0, 4) * 12 + number(5, 7)).saturating_sub(3);
        let days = months / 12 * 1461 / 4 + (months % 12 * 153 + 2) / 5 + number(8, 10);
        let seconds = ((days * 24 + number(11, 13)) * 60 + number(14, 16)) * 60 + number(17, 19);
        Some((String::from_utf8_lossy(time).replace('T', " "), seconds))
    }

    /// Its message, without the prefix, the stack trace or a logged member list.
    pub(super) fn words(self) -> String {
        let mut line = String::from_utf8_lossy(self.line).replace("\\\\", "\\").replace("\\t", "\t");
        if let Some((start, end)) = line.find(super::dump::MARK).zip(line.rfind("RemovedMemberIDs:[]}")) {
            line.replace_range(start..(end + "RemovedMemberIDs:[]".len()).max(start), "{...");
        }
        let line = if line.contains("\\\"msg\\\"") { line.replace("\\\"", "\"") } else { line };
        let field = |key: &str| {
            let rest = line.split_once(&format!("\"{key}\":"))?.1.trim_start().strip_prefix('"')?;
            let end = ["\",\"", "\", \"", "\"}"].iter().filter_map(|end| rest.find(end)).min();
            Some(&rest[..end.unwrap_or(rest.len())])
        };
        let console = || Some(line.split('\t').nth(3)?.trim_end_matches("\\n\"}"));
        let words = match field("msg").or_else(console) {
            Some(message) => TELLING_FIELDS.iter().fold(message.to_string(), |words, &key| match field(key) {
                Some(error) if key == "error" => format!("{words}: {error}"),
                Some(value) => format!("{words}, {key}={value}"),
                None => words,
            }),
            None => {
                let after = |mark: &&str| Some(line.split_once(*mark)?.1);
                let marks = [" C | ", " E | ", " W | ", " I | ", " msg=\"", "]: "];
                marks.iter().find_map(after).unwrap_or(&line).trim().trim_end_matches('"').into()
            }
        };
        let words = words.replace("\\\"", "\"");
        match words.char_indices().nth(QUOTED_CHARS) {
            Some((end, _)) => format!("{}...", &words[..end]),
            None => words,
        }
    }
}

/// The string behind a key in JSON, and what follows it.
fn value<'a>(key: &Finder, json: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let rest = &json[key.find(json)? + key.needle().len()..];
    let end = memchr::memchr_iter(b'"', rest).find(|&at| !rest[..at].ends_with(b"\\"));
    Some(rest.split_at(end.unwrap_or(rest.len())))
}

/// An ID in hex behind any punctuation. One that the line ends in may have lost digits.
fn id(text: &[u8]) -> Option<u64> {
    let text = &text[text.iter().position(|byte| !b"\"\\:= ".contains(byte))?..];
    let end = text.iter().position(|byte| !byte.is_ascii_hexdigit())?;
    let is_whole = end >= 8 && b"\"\\ ,)]".contains(&text[end]);
    u64::from_str_radix(str::from_utf8(&text[..end]).ok().filter(|_| is_whole)?, 16).ok()
}

/// Whether a time of day comes before any JSON or quoted text.
fn has_time(head: &[u8]) -> bool {
    let opens = |at: &usize| !head[..*at].ends_with(b"=");
    let head = &head[..memchr::memchr2_iter(b'{', b'"', head).find(opens).unwrap_or(head.len())];
    memchr::memchr_iter(b':', head).filter(|&colon| colon >= 2).any(|colon| {
        let is_apart = colon == 2 || b" T[".contains(&head[colon - 3]);
        is_apart && head.get(colon - 2..colon + 7).is_some_and(|time| fits(time, b"00:00:00") && time[8] != b':')
    })
}

/// Whether the text starts with this shape, in which `0` is any digit.
fn fits(text: &[u8], shape: &[u8]) -> bool {
    shape.iter().zip(text).all(|(&wanted, &byte)| match wanted {
        b'0' => byte.is_ascii_digit(),
        b'T' => byte == b'T' || byte == b' ',
        b'-' => byte == b'-' || byte == b'/',
        _ => byte == wanted,
    })
}
