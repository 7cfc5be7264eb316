//! Taking, keeping and giving up the lock.
//!
//! The key is written only if it is unchanged since it was read, and only a linearizable read shows who has it. A claim
//! has a session of its own, so that a slow look does not hold up the renewal of its lease.

use super::call::{Call, CallReply};
use super::lock_rpc::{LockRpc, Reading};
use super::observer::Observer;
use super::rpc::Rpc;
use super::session::{Ended, Session, needs_login};
use crate::inspect::advise::status::StatusReport;
use crate::inspect::plan::should_wait_out;
use crate::inspect::read::lock::{LONGEST_HOLDER, Lock};
use crate::inspect::read::text::Response;
use crate::value::sort::sort_by_key;
use crate::{ClusterId, Error, MemberId, Result};

const RENEWAL_MS: u64 = 3_000;
const RETRY_MS: u64 = 500;
/// After this the lease is left to run out.
const RELEASE_MS: u64 = 10_000;
const NO_LEASE: &str = "requested lease not found";
/// One 404 may come from a gateway that is off, at a member whose gRPC failed for a moment.
const MOST_TURNED_AWAY: u32 = 3;

pub(super) enum Standing<'a> {
    /// It is not known yet, or the lease is overdue for renewal. This is the last error, if there was one.
    Pending(Option<&'a str>),
    /// The key has been ours, with the members that we are stopping, since this time.
    Held {
        since_ms: u64,
    },
    Taken(&'a Lock),
    /// The key was ours. It has lapsed or been deleted, or this one has taken its place.
    Lost(Option<&'a Lock>),
    /// etcd will not take the write, for this reason.
    Refused(&'a str),
}

#[derive(Default)]
pub(super) struct Claim {
    wanted: Lock,
    lease_seconds: u64,
    /// Whether a lock under the same name is taken over only if it is for the same members too.
    is_for_one_stop: bool,
    /// It is there once a look has shown where to send.
    session: Option<Session>,
    cluster_id: Option<ClusterId>,
    /// The voters that answered, of which the first is asked next.
    endpoints: Vec<String>,
    lease: Option<u64>,
    /// Until when the lease is sure to live.
    alive_until_ms: u64,
    renew_at_ms: u64,
    /// The newest reading, and whether a write or some time has passed since.
    reading: Option<Reading>,
    is_outdated: bool,
    /// When a reading first showed the key to be ours, with its present value.
    held_since_ms: Option<u64>,
    /// The one request that is under way, apart from renewals, or else when the next may go.
    awaited: Option<LockRpc>,
    retry_at_ms: u64,
    error: Option<String>,
    refusal: Option<String>,
    turned_away: u32,
    /// When the release is given up, once it has begun.
    release_by_ms: Option<u64>,
}

impl Claim {
    pub(super) fn new(holder: &str, lease_ms: u64) -> Result<Self> {
        if holder.trim().is_empty() || holder.chars().count() > LONGEST_HOLDER {
            let reason = format!("the name of the lock's holder must have from 1 to {LONGEST_HOLDER} characters");
            return Err(Error::InvalidArgument { reason });
        }
        let wanted = Lock { holder: holder.into(), stopping: Vec::new() };
        Ok(Self { wanted, lease_seconds: lease_ms.div_ceil(1000), ..Self::default() })
    }

    /// Two drains from one machine may have one name, and must still exclude each other.
    pub(super) fn for_one_stop(self) -> Self {
        Self { is_for_one_stop: true, ..self }
    }

    /// Asks for the lock, if that has not been done yet, at the voters that have answered this look.
    pub(super) fn aim(&mut self, observer: &Observer, status: &StatusReport) {
        let mut voters: Vec<_> = status.members.iter().filter(|it| it.may_vote() && it.up == Some(true)).collect();
        sort_by_key(&mut voters, |voter| Some(voter.id) != status.leader);
        let endpoints: Vec<String> = voters.iter().filter_map(|voter| observer.endpoint_of(voter.id)).collect();
        if !endpoints.is_empty() {
            (self.endpoints, self.cluster_id) = (endpoints, status.cluster_id);
            self.session.get_or_insert_with(|| observer.session.fork()).trusted.clone_from(&observer.session.trusted);
        }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.session.is_some()
    }

    /// Says which members the key is to name as being stopped.
    pub(super) fn stop(&mut self, members: Vec<MemberId>) {
        self.wanted.stopping = members;
    }

    /// The lock as it was last read, whoever holds it.
    pub(super) fn lock(&self) -> Option<&Lock> {
        self.reading.as_ref()?.lock.as_ref()
    }

    pub(super) fn lease(&self) -> Option<u64> {
        self.lease
    }

    pub(super) fn standing(&self, now_ms: u64) -> Standing<'_> {
        let lock = self.lock();
        // Under an alarm the lease lives on, though the key cannot be written again.
        let is_written = self.refusal.is_some() || lock.is_some_and(|lock| lock.covers(&self.wanted.stopping));
        match (self.held_since_ms, lock, &self.refusal) {
            (Some(_), ..) if !self.is_ours() => Standing::Lost(lock),
            (Some(since_ms), ..) if is_written && now_ms < self.alive_until_ms => Standing::Held { since_ms },
            (None, Some(lock), _) if !self.may_take_over(lock) => Standing::Taken(lock),
            (None, _, Some(refusal)) => Standing::Refused(refusal),
            _ => Standing::Pending(self.error.as_deref()),
        }
    }

    /// Begins to revoke the lease, which deletes the key if it is still ours.
    pub(super) fn release(&mut self, now_ms: u64) {
        if self.release_by_ms.is_none() {
            (self.release_by_ms, self.awaited, self.retry_at_ms) = (Some(now_ms.saturating_add(RELEASE_MS)), None, 0);
        }
    }

    pub(super) fn is_released(&self, now_ms: u64) -> bool {
        self.release_by_ms.is_some_and(|by_ms| self.lease.is_none() || by_ms <= now_ms)
    }

    /// Takes those of the replies that are its own. It fails if etcd refuses the password.
    pub(super) fn advance(&mut self, now_ms: u64, replies: &[CallReply]) -> Result<()> {
        let Some(session) = &mut self.session else { return Ok(()) };
        session.advance(now_ms, replies.into())?.into_iter().for_each(|ended| self.hear(now_ms, ended));
        Ok(())
    }

    /// The calls that are due, and when to advance again at the latest.
    pub(super) fn take_calls(&mut self, now_ms: u64) -> (Vec<Call>, u64) {
        let next = self.next().filter(|_| self.awaited.is_none() && self.retry_at_ms <= now_ms);
        let renewed = self.lease.filter(|_| self.renew_at_ms <= now_ms && self.release_by_ms.is_none());
        let renewed = renewed.filter(|_| self.is_ours());
        let Some(session) = &mut self.session else { return (Vec::new(), now_ms.saturating_add(RETRY_MS)) };
        if next.is_some() || renewed.is_some() {
            session.forget_failures();
        }
        if let Some(rpc) = next {
            session.ask(now_ms, &self.endpoints[0], Rpc::Lock(rpc.clone()));
            self.awaited = Some(rpc);
        }
        if let Some(lease) = renewed {
            // Any one of the voters may be the one that is being restarted.
            for endpoint in &self.endpoints {
                session.ask(now_ms, endpoint, Rpc::Lock(LockRpc::KeepAlive(lease)));
            }
            (self.renew_at_ms, self.is_outdated) = (now_ms.saturating_add(RENEWAL_MS), true);
        }
        (session.take_calls(), now_ms.saturating_add(RETRY_MS))
    }

    fn may_take_over(&self, lock: &Lock) -> bool {
        if self.is_for_one_stop { *lock == self.wanted } else { lock.holder == self.wanted.holder }
    }

    fn is_ours(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.lock.is_some() && Some(reading.lease) == self.lease)
    }

    fn next(&self) -> Option<LockRpc> {
        if self.release_by_ms.is_some() {
            return self.lease.map(LockRpc::Revoke);
        }
        let read = Some(LockRpc::Read { serializable: false });
        let reading = self.reading.as_ref().filter(|_| !self.is_outdated);
        match (self.standing(0), reading, self.lease) {
            (Standing::Lost(_) | Standing::Refused(_), ..) => None,
            (Standing::Taken(_), ..) | (_, None, _) => read,
            (_, Some(_), None) => Some(LockRpc::Grant { seconds: self.lease_seconds }),
            (_, Some(reading), Some(lease)) => {
                let is_due = !self.is_ours() || reading.lock.as_ref() != Some(&self.wanted);
                let write = LockRpc::Write { lock: self.wanted.clone(), lease, if_revision: reading.mod_revision };
                (is_due && self.refusal.is_none()).then_some(write)
            }
        }
    }

    fn hear(&mut self, now_ms: u64, ended: Ended) {
        let Rpc::Lock(rpc) = &ended.rpc else { return };
        let answer = &ended.answer;
        if let (LockRpc::Grant { .. } | LockRpc::KeepAlive(_), Some((id, seconds))) = (rpc, answer.lease())
            && *self.lease.get_or_insert(id) == id
        {
            self.alive_until_ms = self.alive_until_ms.max(ended.sent_ms.saturating_add(seconds.saturating_mul(1000)));
        }
        if self.awaited.take_if(|awaited| awaited == rpc).is_none() {
            return;
        }
        let has_no_lease = answer.is_refused_with(NO_LEASE);
        let is_done = match rpc {
            LockRpc::Read { .. } => answer.reading().is_some_and(|reading| self.see(now_ms, reading)),
            LockRpc::Write { .. } => answer.is_success() || has_no_lease,
            LockRpc::Revoke(_) if answer.is_success() || has_no_lease => self.lease.take().is_some(),
            _ => answer.lease().is_some(),
        };
        if let LockRpc::Write { .. } = rpc {
            // Whatever came back, only a read shows whether it took effect.
            self.is_outdated = true;
            self.lease.take_if(|_| has_no_lease && self.held_since_ms.is_none());
        }
        if is_done {
            (self.error, self.turned_away) = (None, 0);
        } else {
            self.fail(&ended);
        }
        if !is_done || has_no_lease || matches!(self.standing(now_ms), Standing::Taken(_)) {
            self.retry_at_ms = now_ms.saturating_add(RETRY_MS);
        }
    }

    /// It says whether the reading is of use.
    fn see(&mut self, now_ms: u64, reading: Reading) -> bool {
        let last = self.reading.as_ref();
        if Some(reading.cluster_id) != self.cluster_id || last.is_some_and(|last| last.revision > reading.revision) {
            return false;
        }
        let has_changed = last.is_none_or(|last| last.mod_revision != reading.mod_revision);
        (self.reading, self.is_outdated) = (Some(reading), false);
        if has_changed && self.is_ours() {
            self.held_since_ms = Some(now_ms);
        }
        true
    }

    fn fail(&mut self, Ended { answer, .. }: &Ended) {
        let can_log_in = self.session.as_ref().is_some_and(Session::can_log_in);
        let will_pass = |refusal: &String| should_wait_out(refusal) || (needs_login(answer) && can_log_in);
        self.turned_away += u32::from(matches!(answer.0, Response::Http { status: 403..=405, .. }));
        self.error = answer.error();
        let from_a_proxy = self.error.clone().filter(|_| self.turned_away >= MOST_TURNED_AWAY);
        let refusal = answer.refusal().filter(|refusal| !will_pass(refusal)).or(from_a_proxy);
        self.refusal = self.refusal.take().or(refusal);
        self.endpoints.rotate_left(1);
    }
}
