//! Pieces of sentences.

use crate::value::sort::distinct;
use crate::{Cluster, Error, MemberId, Version};

/// Users' text with its control characters spelled out, so that a sentence is safe to print.
pub(crate) fn printable(text: &str) -> String {
    let spell = |c: char| if matches!(c, '"' | '\'' | '\\') { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().map(spell).collect()
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn list(items: impl IntoIterator<Item: ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `1 voter`, `2 voters`.
pub(crate) fn count(number: u32, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `1.5 MiB`.
pub(crate) fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

/// `cannot survive another failure`, `can survive 1 failure`.
pub(crate) fn survives(failures: u32) -> String {
    if failures == 0 {
        "cannot survive another failure".into()
    } else {
        format!("can survive {}", count(failures, "failure"))
    }
}

/// The form of a verb that agrees with these members.
pub(crate) fn agree<'a>(ids: &[MemberId], one: &'a str, many: &'a str) -> &'a str {
    if ids.len() == 1 { one } else { many }
}

/// `3.5`.
pub(crate) fn line(version: &Version) -> String {
    format!("{}.{}", version.major(), version.minor())
}

/// An error's message as a sentence.
pub(crate) fn sentence(error: &Error) -> String {
    let text = error.to_string();
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// Anything that knows members' names.
pub(crate) trait Names {
    fn names(&self) -> impl Iterator<Item = (MemberId, &str)>;

    /// A member's name, with its ID if the name is shared, or its ID if it has no name.
    fn label(&self, id: MemberId) -> String {
        match self.names().find(|&(other, name)| other == id && !name.is_empty()) {
            None => id.to_string(),
            Some((_, name)) if self.names().filter(|other| other.1 == name).count() == 1 => printable(name),
            Some((_, name)) => format!("{} ({id})", printable(name)),
        }
    }

    /// The labels in alphabetical order, so that a sentence does not depend on the order of its sources.
    fn labels(&self, ids: &[MemberId]) -> String {
        list(distinct(ids.iter().map(|&id| self.label(id))))
    }
}

impl Names for Cluster {
    fn names(&self) -> impl Iterator<Item = (MemberId, &str)> {
        self.members().iter().map(|member| {
            let expected = self.expected_names.iter().find(|(id, _)| *id == member.id && !member.is_started());
            (member.id, expected.map_or(&member.name, |(_, name)| name).as_str())
        })
    }
}
