//! A yes to a drain that nobody else can get as well: look, take the lock, and look again under it.

use serde::Serialize;

use super::call::{Call, CallReply};
use super::claim::{Claim, Standing};
use super::observer::Observer;
use crate::inspect::advise::check::{Verdict, check, locate};
use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::drain::Drain;
use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::findings::lock::is_unread;
use crate::inspect::advise::question::Question;
use crate::inspect::advise::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::advise::status::status;
use crate::inspect::assess::assess;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::read::evidence::Evidence;
use crate::inspect::words::printable;
use crate::{Error, MemberId, Result};

const TAKING_MS: u64 = 30_000;
const LONGEST_MS: u64 = 7 * 24 * 3_600_000;

/// Asks whether a drain is safe and, if it is, leaves the lock held for it until the time is over.
///
/// Call `advance` to begin, and again whenever replies have come or the last turn's `wake_at_ms` has, until a turn holds
/// the verdict. Unless that is fine, the lock is not kept.
pub struct Reservation {
    observer: Observer,
    drain: Drain,
    options: AdviceOptions,
    holder: String,
    lease_ms: u64,
    claim: Claim,
    phase: Phase,
}

/// What a reservation wants of its host now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ReservationTurn {
    /// The calls to send, side by side.
    pub calls: Vec<Call>,
    /// When to advance again if no reply has come by then.
    pub wake_at_ms: u64,
    /// The answer, once there is nothing more to send.
    pub verdict: Option<Verdict>,
}

enum Phase {
    New,
    Looking,
    /// Until this time, on the strength of this look.
    Taking(u64, Box<Evidence>),
    LookingAgain,
    Releasing(Box<Verdict>),
    Over(Box<Verdict>),
}

impl Observer {
    /// A reservation that has yet to begin. It takes over one that was made under the same name for the same members.
    pub fn reservation(
        &self,
        drain: Drain,
        holder: &str,
        lease_ms: u64,
        options: AdviceOptions,
    ) -> Result<Reservation> {
        if !(1..=LONGEST_MS).contains(&lease_ms) {
            return Err(Error::InvalidArgument {
                reason: "a reservation must last for more than 0 and at most 7 days".into(),
            });
        }
        let (observer, claim) = (self.clone(), Claim::new(holder, lease_ms)?.for_one_stop());
        Ok(Reservation { observer, drain, options, holder: holder.into(), lease_ms, claim, phase: Phase::New })
    }
}

impl Reservation {
    /// Takes the replies that have come, if any. It fails if the drain is malformed, or etcd refuses the password.
    pub fn advance(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<ReservationTurn> {
        self.claim.advance(now_ms, &replies)?;
        let mut look = None;
        match (&self.phase, self.claim.standing(now_ms)) {
            (Phase::New, _) => (self.phase, look) = (Phase::Looking, Some(self.observer.look(now_ms))),
            (Phase::Looking | Phase::LookingAgain, _) => look = Some(self.observer.advance(now_ms, replies)?),
            (Phase::Taking(..), Standing::Held { .. }) => {
                (self.phase, look) = (Phase::LookingAgain, Some(self.observer.look(now_ms)));
            }
            (Phase::Taking(until_ms, _), Standing::Pending(_)) if now_ms < *until_ms => {}
            (Phase::Taking(_, evidence), _) => self.phase = self.conclude(now_ms, evidence)?,
            (Phase::Releasing(_) | Phase::Over(_), _) => {}
        }
        if let Some(evidence) = look.as_mut().and_then(|look| look.evidence.take()) {
            let is_first = matches!(self.phase, Phase::Looking);
            self.phase = if is_first { self.begin(now_ms, evidence)? } else { self.conclude(now_ms, &evidence)? };
        }

        if let Phase::Releasing(verdict) = &self.phase {
            self.claim.release(now_ms);
            if self.claim.is_released(now_ms) {
                self.phase = Phase::Over(verdict.clone());
            }
        }
        if let Phase::Over(verdict) = &self.phase {
            return Ok(ReservationTurn { calls: Vec::new(), wake_at_ms: now_ms, verdict: Some(*verdict.clone()) });
        }
        let (mut calls, mut wake_at_ms) = self.claim.take_calls(now_ms);
        if let Some(look) = look {
            calls.extend(look.calls);
            wake_at_ms = wake_at_ms.min(look.wake_at_ms);
        }
        Ok(ReservationTurn { calls, wake_at_ms, verdict: None })
    }

    fn judge(&self, evidence: &Evidence) -> Result<(Verdict, Vec<MemberId>)> {
        let verdict = check(evidence, &Question::Drain { drain: self.drain.clone() }, &self.options)?;
        if verdict.answer != Answer::Fine {
            return Ok((verdict, Vec::new()));
        }
        Ok((verdict, locate(&assess(evidence, &self.options)?, &self.drain)?.ids))
    }

    fn begin(&mut self, now_ms: u64, evidence: Evidence) -> Result<Phase> {
        let (verdict, stopped) = self.judge(&evidence)?;
        if stopped.is_empty() {
            return Ok(Phase::Over(verdict.into()));
        }
        self.claim.stop(stopped);
        self.claim.aim(&self.observer, &status(&evidence, &AdviceOptions::default())?);
        Ok(Phase::Taking(now_ms.saturating_add(TAKING_MS), evidence.into()))
    }

    /// The claim's own reading of the lock is newer than any look's, and linearizable.
    fn conclude(&self, now_ms: u64, evidence: &Evidence) -> Result<Phase> {
        let standing = self.claim.standing(now_ms);
        let mut lock = self.claim.lock().cloned();
        if let (Standing::Taken(_) | Standing::Lost(_), Some(lock)) = (&standing, &mut lock) {
            // Even if the holder is stopping the same member, it may go on to the next while this drain still lasts.
            lock.stopping.clear();
        }
        let mut evidence = Evidence { lock, ..evidence.clone() };
        evidence.notes.retain(|note| !is_unread(note));
        let (mut verdict, stopped) = self.judge(&evidence)?;
        let why = match standing {
            _ if stopped.is_empty() => return Ok(Phase::Releasing(verdict.into())),
            Standing::Held { .. } => {
                let (who, seconds) = (printable(&self.holder), self.lease_ms.div_ceil(1000));
                // Unlike deleting the key, this cannot free a lock that has since passed to somebody else.
                let lease = self.claim.lease().unwrap_or_default();
                verdict.reasons.push(format!(
                    "The lock is now held by {who} for {seconds} s, to reserve this stop. To give it back sooner, run \
                    `etcdctl lease revoke {lease:x}`."
                ));
                return Ok(Phase::Over(verdict.into()));
            }
            Standing::Refused(error) | Standing::Pending(Some(error)) => printable(error),
            Standing::Pending(None) | Standing::Taken(_) | Standing::Lost(_) => "the attempt timed out".into(),
        };
        let cause = Cause::new(CauseCode::LockUnavailable, &[], format!("The lock could not be taken: {why}."));
        let advice =
            "Fix that error. Or ask without reserving, and make sure yourself that nobody else stops a member.";
        verdict.put_in_doubt(Reasons::new(cause, Remedy::new(RemedyCode::PrepareCluster, &[], advice)));
        Ok(Phase::Releasing(verdict.into()))
    }
}

impl std::fmt::Debug for Reservation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Reservation").field("drain", &self.drain).finish_non_exhaustive()
    }
}
