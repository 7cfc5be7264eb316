//! What a row of the table of messages holds, and how a line is matched against all rows at once.

use std::sync::LazyLock;

use aho_corasick::automaton::Automaton;
use aho_corasick::dfa::DFA;

use super::table::ROWS;

/// A kind of line.
pub(crate) struct Row {
    /// Its name in the evidence, which never changes.
    pub(crate) kind: &'static str,
    /// The line holds one of these.
    pub(super) words: &'static [&'static str],
    /// It holds one of these too, if there are any.
    pub(super) with: &'static [&'static str],
    pub(super) role: Role,
}

pub(super) enum Role {
    Trouble(Trouble),
    /// It shows that earlier trouble is over.
    Ends(Until),
    /// The start of a process, with its name.
    Start,
    /// The ID under which the process runs.
    Identity,
    /// The running cluster as a joiner saw it, without the reason for the failure.
    CutDump,
    /// A piece of some command's output, behind a time.
    Output,
    /// It has a later row's words, and says nothing about membership.
    Noise,
    /// A fatal line of no other row.
    Fatal,
}

/// What a line means. `{peer}` stands for the member that it is about.
pub(crate) struct Trouble {
    /// What it proves, as the code of a finding.
    pub(crate) proves: &'static str,
    pub(crate) cause: &'static str,
    pub(crate) fix: &'static str,
    pub(super) until: Until,
}

/// What shows that a kind of trouble is over.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Until {
    /// The same member gets an entry of its own committed, which ends its start.
    Serving,
    /// A leader is elected, or the line stops repeating.
    Elected,
    /// The same peer connects or is removed, or the line stops repeating.
    PeerSettled,
    /// A later change of members succeeds, or the log goes on for long without the line.
    Changed,
    /// The line stops repeating.
    Silence,
    /// A later start or change succeeds, or the line stops repeating. Anything else in the text says more than it.
    Answered,
}

impl Trouble {
    /// Whether it keeps a member from running, even one that has been a working part of the cluster.
    pub(crate) fn stops_member(&self) -> bool {
        const CODES: [&str; 9] = [
            "member-removed",
            "data-lost",
            "data-damaged",
            "downgrade-refused",
            "incompatible-version",
            "v2-content-refused",
            "learner-limit",
            "invalid-setting",
            "address-in-use",
        ];
        CODES.contains(&self.proves)
    }
}

impl Row {
    pub(crate) fn trouble(&self) -> Option<&Trouble> {
        if let Role::Trouble(trouble) = &self.role { Some(trouble) } else { None }
    }

    /// Whether it shows only a symptom.
    pub(super) fn is_vague(&self) -> bool {
        self.trouble().is_some_and(|trouble| trouble.until == Until::Answered)
    }

    pub(crate) fn named(kind: &str) -> Option<&'static Self> {
        ROWS.iter().find(|row| row.kind == kind)
    }
}

/// Sets of rows, one bit for each.
#[derive(Clone, Copy, Default)]
struct Hits {
    words: u128,
    with: u128,
}

const _: () = assert!(ROWS.len() <= u128::BITS as usize);

struct Search {
    automaton: DFA,
    /// For each pattern of the automaton, the rows that have it.
    hits: Vec<Hits>,
    /// The rows that need no second pattern.
    plain: u128,
}

static SEARCH: LazyLock<Search> = LazyLock::new(|| {
    let (mut patterns, mut plain) = (std::collections::BTreeMap::<&str, Hits>::new(), 0);
    for (at, row) in ROWS.iter().enumerate() {
        row.words.iter().for_each(|words| patterns.entry(words).or_default().words |= 1 << at);
        row.with.iter().for_each(|words| patterns.entry(words).or_default().with |= 1 << at);
        plain |= u128::from(row.with.is_empty()) << at;
    }
    let automaton = DFA::new(patterns.keys());
    Search { automaton: automaton.expect("the table is small"), hits: patterns.into_values().collect(), plain }
});

/// The index of the first row that fits these parts of one line.
pub(super) fn find(parts: [&[u8]; 2]) -> Option<usize> {
    let search = &*SEARCH;
    let mut found = Hits { words: 0, with: search.plain };
    for part in parts.into_iter().filter(|part| !part.is_empty()) {
        for hit in search.automaton.try_find_overlapping_iter(part.into()).expect("the search is unanchored") {
            let Hits { words, with } = search.hits[hit.pattern().as_usize()];
            found = Hits { words: found.words | words, with: found.with | with };
        }
    }
    let rows = found.words & found.with;
    (rows != 0).then(|| rows.trailing_zeros() as usize)
}
