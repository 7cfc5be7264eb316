//! How long each state has lasted, and what has been tried. It crosses to the host as text.

use serde::{Deserialize, Serialize};

use super::RepairKind;
use super::sight::{Health, Sight};
use crate::inspect::assess::directory::spell_id;
use crate::value::limits::Limit;
use crate::{Error, MemberId, Result};

const BYTES: Limit = Limit::new("bytes in the memory of repair", 1 << 20);
const HOUR_MS: u64 = 3_600_000;
/// The pause after a failure doubles this many times.
const MOST_DOUBLINGS: u32 = 5;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    now_ms: u64,
    members: Vec<Record>,
    /// How long the members and their roles have been as they are.
    unchanged_ms: u64,
    attempts: Vec<Attempts>,
    /// The voters that have left in the last hour, and when. Those that others removed count too.
    removals: Vec<(MemberId, u64)>,
}

/// Only the time between two looks that agree counts for anything.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Record {
    id: MemberId,
    is_voter: bool,
    pub(super) health: Health,
    /// How long it has had that health without a break.
    pub(super) steady_ms: u64,
    /// How long it has been dead in all. A return that does not last, as in a crash loop, only pauses this.
    pub(super) dead_ms: u64,
    /// How long it has not been known to be dead.
    respite_ms: u64,
}

impl Record {
    fn after(mut self, last: &Self, passed_ms: u64, settle_ms: u64) -> Self {
        if self.health == last.health {
            self.steady_ms = last.steady_ms.saturating_add(passed_ms);
        }
        self.dead_ms = last.dead_ms;
        match (last.health == Health::Dead, self.health == Health::Dead) {
            (true, true) => self.dead_ms = last.dead_ms.saturating_add(passed_ms),
            (false, false) => self.respite_ms = last.respite_ms.saturating_add(passed_ms),
            _ => {}
        }
        if self.respite_ms >= settle_ms {
            self.dead_ms = 0;
        }
        self
    }
}

/// The attempts at one repair that no look has shown to have worked.
#[derive(Serialize, Deserialize)]
struct Attempts {
    kind: RepairKind,
    /// The name of a newcomer, or else the member's ID.
    subject: String,
    count: u32,
    /// It is set at the first look after the attempt, however long that took.
    retry_at_ms: Option<u64>,
}

impl Memory {
    /// A memory from later than now is from another clock, and says nothing.
    pub(super) fn read(text: &str, now_ms: u64) -> Result<Self> {
        BYTES.check(text.len())?;
        let memory: Self = serde_json::from_str(if text.is_empty() { "{}" } else { text })
            .map_err(|error| Error::malformed("memory of repair", error.to_string()))?;
        Ok(if memory.now_ms <= now_ms { memory } else { Self::default() })
    }

    pub(super) fn write(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Takes in a look. One without a sight leaves every member's health unsure.
    pub(super) fn note(&mut self, sight: Option<&Sight>, settle_ms: u64, now_ms: u64) {
        // Nothing is known of a long gap between looks. The time of an attempt, or of others' work, is not ours to count.
        let has_tried = self.attempts.iter().any(|attempts| attempts.retry_at_ms.is_none());
        let is_hindered = sight.is_some_and(|sight| sight.hindrance.is_some());
        let passed_ms = if has_tried || is_hindered { 0 } else { (now_ms - self.now_ms).min(settle_ms) };
        self.now_ms = now_ms;

        let before = std::mem::take(&mut self.members);
        let look: Vec<(MemberId, bool, Health)> = match sight {
            Some(it) => {
                it.health.iter().map(|&(id, health)| (id, it.cluster.configuration().is_voter(id), health)).collect()
            }
            None => before.iter().map(|record| (record.id, record.is_voter, Health::Unsure)).collect(),
        };
        for (id, is_voter, health) in look {
            let last = before.iter().find(|record| record.id == id);
            let new = Record { id, is_voter, health, steady_ms: 0, dead_ms: 0, respite_ms: 0 };
            self.members.push(last.map_or(new, |last| new.after(last, passed_ms, settle_ms)));
        }
        let roles = |records: &[Record]| Vec::from_iter(records.iter().map(|record| (record.id, record.is_voter)));
        let is_unchanged = sight.is_some() && roles(&before) == roles(&self.members);
        self.unchanged_ms = if is_unchanged { self.unchanged_ms.saturating_add(passed_ms) } else { 0 };

        self.removals.retain(|&(_, at_ms)| now_ms.saturating_sub(at_ms) < HOUR_MS);
        for gone in before.iter().filter(|record| record.is_voter) {
            if self.of(gone.id).is_none() && self.removals.iter().all(|&(id, _)| id != gone.id) {
                self.removals.push((gone.id, now_ms));
            }
        }
        self.review_attempts(sight, settle_ms);
    }

    /// Forgets those that have worked, and those that are an hour overdue.
    fn review_attempts(&mut self, sight: Option<&Sight>, settle_ms: u64) {
        let is_well =
            |record: &&Record| record.is_voter && record.health == Health::Sound && record.steady_ms >= settle_ms;
        let name = |id| Some(sight?.cluster.member(id)?.name.clone());
        let well = self.members.iter().filter(is_well).flat_map(|record| [Some(spell_id(record.id)), name(record.id)]);
        let well: Vec<String> = well.flatten().collect();
        self.attempts.retain_mut(|Attempts { subject, count, retry_at_ms, .. }| {
            let pause_ms = settle_ms.saturating_mul(1 << count.saturating_sub(1).min(MOST_DOUBLINGS));
            let retry_at_ms = *retry_at_ms.get_or_insert(self.now_ms.saturating_add(pause_ms));
            !well.contains(subject) && self.now_ms.saturating_sub(retry_at_ms) < HOUR_MS
        });
    }

    pub(super) fn of(&self, id: MemberId) -> Option<Record> {
        self.members.iter().copied().find(|record| record.id == id)
    }

    pub(super) fn unchanged_ms(&self) -> u64 {
        self.unchanged_ms
    }

    pub(super) fn removals_this_hour(&self) -> usize {
        self.removals.len()
    }

    pub(super) fn failures(&self, kind: RepairKind, subject: &str) -> u32 {
        self.attempts(kind, subject).map_or(0, |attempts| attempts.count)
    }

    pub(super) fn is_backing_off(&self, kind: RepairKind, subject: &str) -> bool {
        self.attempts(kind, subject).is_some_and(|attempts| attempts.retry_at_ms > Some(self.now_ms))
    }

    /// Whatever it did must settle before anything more is done.
    pub(super) fn note_attempt(&mut self, kind: RepairKind, subject: String, settle_ms: u64) {
        let count = self.failures(kind, &subject).saturating_add(1);
        if (kind, count) == (RepairKind::Restart, 1) {
            // However late the first restart comes, the member gets its full time to load its data.
            let its = self.members.iter_mut().filter(|record| spell_id(record.id) == subject);
            its.for_each(|record| record.dead_ms = record.dead_ms.min(settle_ms));
        }
        self.attempts.retain(|attempts| attempts.kind != kind || attempts.subject != subject);
        self.attempts.push(Attempts { kind, subject, count, retry_at_ms: None });
        self.members.iter_mut().for_each(|record| record.steady_ms = 0);
        self.unchanged_ms = 0;
    }

    fn attempts(&self, kind: RepairKind, subject: &str) -> Option<&Attempts> {
        self.attempts.iter().find(|attempts| attempts.kind == kind && attempts.subject == subject)
    }
}
