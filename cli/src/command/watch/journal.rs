//! The watcher's log: one line for each change, and none while nothing changes.

use std::collections::BTreeMap;
use std::time::SystemTime;

use raft_roster::MemberId;
use raft_roster::inspect::{Cause, Finding, FindingCode, StatusReport};

use super::board::Board;
use crate::command::Result;
use crate::command::page::Page;
use crate::command::parts::name_of;

pub(super) struct Journal {
    pub(super) board: Board,
    page: Page,
    /// The last sentence of each finding that stands.
    findings: BTreeMap<(FindingCode, Vec<MemberId>, usize), String>,
    holds: Vec<Cause>,
    /// The last line on each topic that has only one state at a time.
    standing: BTreeMap<&'static str, String>,
}

impl Journal {
    pub(super) fn new(board: Board) -> Self {
        Self { board, page: Page::output(), findings: BTreeMap::new(), holds: Vec::new(), standing: BTreeMap::new() }
    }

    pub(super) fn say(&mut self, topic: &str, text: &str) {
        let now = SystemTime::UNIX_EPOCH.elapsed().ok().and_then(|since| der::DateTime::from_unix_duration(since).ok());
        self.page.line(format!("{} {topic}: {text}", now.map(|now| now.to_string()).unwrap_or_default()));
    }

    /// Fails if the log cannot be written, since nothing may be changed without a record.
    pub(super) fn check(&mut self) -> Result<()> {
        self.page.check()
    }

    pub(super) fn note_status(&mut self, report: &StatusReport) {
        self.board.note_status(report);
        self.restate("status", &name_of(report.answer), report.summary.clone());
        if let Some(leader) = report.members.iter().find(|member| Some(member.id) == report.leader) {
            self.restate(
                "leader",
                "leader",
                format!("{} ({}) leads.", leader.name.as_deref().unwrap_or("?"), leader.id),
            );
        }
        // Findings about files and endpoints name no member, so only their order tells them apart.
        let key = |finding: &Finding| {
            let earlier = report.findings.iter().take_while(|other| !std::ptr::eq(*other, finding));
            let twins = earlier.filter(|other| (other.code, &other.members) == (finding.code, &finding.members));
            (finding.code, finding.members.clone(), twins.count())
        };
        let mut before = std::mem::take(&mut self.findings);
        before.retain(|known, message| {
            let stands = report.findings.iter().any(|finding| key(finding) == *known);
            if !stands {
                self.say(&format!("cleared {}", name_of(known.0)), &format!("This is no longer so: {message}"));
            }
            stands
        });
        // A sentence that only counts other entries, bytes or days is no news.
        let words = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
        for finding in &report.findings {
            let key = key(finding);
            if before.get(&key).is_none_or(|message| words(message) != words(&finding.message)) {
                self.say(&format!("{} {}", name_of(finding.severity), name_of(finding.code)), &finding.message);
            }
            self.findings.insert(key, finding.message.clone());
        }
    }

    pub(super) fn note_holds(&mut self, causes: &[Cause]) {
        self.board.note_holds(causes);
        let before = std::mem::replace(&mut self.holds, causes.into());
        let is_new = |cause: &&Cause| !before.iter().any(|it| (it.code, &it.members) == (cause.code, &cause.members));
        for cause in causes.iter().filter(is_new) {
            self.say(&format!("holding {}", name_of(cause.code)), &cause.message);
        }
    }

    pub(super) fn note_error(&mut self, source: &'static str, error: Option<String>) {
        match error {
            Some(message) => {
                self.board.count_error();
                self.restate(source, "error", message);
            }
            None => drop(self.standing.remove(source)),
        }
    }

    fn restate(&mut self, source: &'static str, topic: &str, text: String) {
        let line = format!("{topic}: {text}");
        if self.standing.get(source) != Some(&line) {
            self.say(topic, &text);
            self.standing.insert(source, line);
        }
    }
}
