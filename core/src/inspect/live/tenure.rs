//! What the lock means for a run: when it may go on, when it must wait, and when it must end.

use super::claim::{Claim, Standing};
use super::observer::Observer;
use super::progress::{ApplierTurn, EndingCode};
use crate::Result;
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::findings::lock::{held_by, how_to_free};
use crate::inspect::advise::status::StatusReport;
use crate::inspect::words::printable;

/// The lock of a run that was killed lapses after this long.
const LEASE_MS: u64 = 15_000;
/// Whoever holds the lock for longer than this is renewing it, or has reserved it.
const LAPSE_MS: u64 = LEASE_MS + 5_000;

pub(super) enum Clearance {
    Go,
    /// The run goes on without the lock, and must say this.
    Unlocked(String),
    /// The run must look again, and may have something to say.
    Wait(Option<String>),
    End(EndingCode, String),
}

pub(super) struct Tenure {
    pub(super) claim: Claim,
    /// When the look that is under way, or has just ended, began.
    pub(super) look_began_ms: u64,
    waiting_since_ms: Option<u64>,
    /// What the run last said about going on without the lock.
    warning: Option<String>,
}

impl Tenure {
    pub(super) fn new(holder: &str) -> Result<Self> {
        Ok(Self { claim: Claim::new(holder, LEASE_MS)?, look_began_ms: 0, waiting_since_ms: None, warning: None })
    }

    /// Why the run must end, if it has lost the lock.
    pub(super) fn loss(&self, now_ms: u64) -> Option<String> {
        let Standing::Lost(successor) = self.claim.standing(now_ms) else { return None };
        let how = successor.map_or("its lease ran out, or its key was deleted".into(), |lock| {
            format!("{} now holds it", printable(&lock.holder))
        });
        Some(format!("This run has lost the lock: {how}. Nothing more was changed."))
    }

    /// Whether the run may act on this look, which must have been made under the lock from its start.
    pub(super) fn clear(
        &mut self,
        now_ms: u64,
        observer: &Observer,
        status: &StatusReport,
        limit_ms: u64,
    ) -> Clearance {
        let is_leaderless = status.findings.iter().any(|finding| finding.code == FindingCode::NoLeader);
        if is_leaderless || status.votes.and_then(|votes| votes.has_quorum) != Some(true) {
            // Starting a member may be what brings the quorum back, and no lease runs out meanwhile.
            return if self.claim.has_begun() {
                Clearance::Go
            } else {
                self.warn("The lock cannot be taken without a quorum")
            };
        }
        self.claim.aim(observer, status);
        let waited_ms = now_ms.saturating_sub(*self.waiting_since_ms.get_or_insert(now_ms));
        let clearance = match self.claim.standing(now_ms) {
            Standing::Held { since_ms } if since_ms <= self.look_began_ms => Clearance::Go,
            Standing::Refused(refusal) => self.warn(&format!("etcd refuses to write the lock ({refusal})")),
            Standing::Taken(lock) if waited_ms >= LAPSE_MS.min(limit_ms) => {
                Clearance::End(EndingCode::Locked, format!("{} {}", held_by(&lock.holder), how_to_free()))
            }
            Standing::Taken(lock) => Clearance::Wait(Some(format!(
                "{} If the holder is a run that was killed, the lock expires within {} s.",
                held_by(&lock.holder),
                LEASE_MS / 1000
            ))),
            Standing::Pending(error) => {
                let why = error.map(|error| format!("The lock could not be taken or renewed: {error}"));
                match why.clone().unwrap_or("The lock could not be taken or renewed in time.".into()) {
                    summary if waited_ms > limit_ms => Clearance::End(EndingCode::TimedOut, summary),
                    _ => Clearance::Wait(why),
                }
            }
            Standing::Held { .. } | Standing::Lost(_) => Clearance::Wait(None),
        };
        self.waiting_since_ms.take_if(|_| !matches!(clearance, Clearance::Wait(_)));
        clearance
    }

    /// Adds the lock's calls to a turn, and holds back its ending until the lock has been released.
    pub(super) fn see_to(&mut self, now_ms: u64, turn: &mut ApplierTurn) {
        if turn.ending.is_some() {
            self.claim.release(now_ms);
            if self.claim.is_released(now_ms) {
                return;
            }
            (turn.ending, turn.wake_at_ms) = (None, u64::MAX);
        }
        if turn.progress.is_empty() && turn.to_confirm.is_none() {
            let (calls, wake_at_ms) = self.claim.take_calls(now_ms);
            turn.calls.extend(calls);
            turn.wake_at_ms = turn.wake_at_ms.min(wake_at_ms);
        } else {
            turn.wake_at_ms = now_ms;
        }
    }

    fn warn(&mut self, why: &str) -> Clearance {
        match self.warning.replace(why.into()) {
            Some(last) if last == why => Clearance::Go,
            _ => Clearance::Unlocked(format!(
                "{why}, so nothing keeps others from changing this cluster at the same time."
            )),
        }
    }
}
