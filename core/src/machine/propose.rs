//! Making entries for the log, and following what becomes of them.

use super::apply::Scope;
use super::fate::{Position, Tracked};
use crate::cluster::delta::{Command, Details};
use crate::codec::checksum;
use crate::codec::envelope::Stamp;
use crate::prelude::*;
use crate::{
    Change, Cluster, Entry, Error, Fate, Machine, Member, MemberId, Observations, Proposal, RequestId, Result,
};

impl Machine {
    /// [Checks](Cluster::check) a change and encodes it for Raft. Neither state nor storage changes.
    ///
    /// The request ID must not be zero, and this member must not have used it before, in this run
    /// or an earlier one. etcd builds it from the member ID, the time and a counter.
    pub fn propose(&mut self, change: Change, observations: &Observations, request_id: RequestId) -> Result<Proposal> {
        self.require_loaded()?;
        if request_id.0 == 0 || self.fates.is_pending(request_id) {
            return Err(Error::InvalidArgument { reason: format!("the request ID {request_id} is zero or in use") });
        }
        let change = self.admit(change, observations)?;
        self.propose_unchecked(&change, request_id)
    }

    pub(crate) fn admit(&self, change: Change, observations: &Observations) -> Result<Change> {
        if let Some(index) = self.fates.pending_index().filter(|_| change.reconfigures()) {
            return Err(Error::ChangePending { index });
        }
        self.cluster().admit(change, observations)
    }

    pub(crate) fn propose_unchecked(&mut self, change: &Change, request_id: RequestId) -> Result<Proposal> {
        let checked_at = self.applied_index();
        let stamp = Stamp { checked_at, ..Stamp::default() };
        let (kind, data) = self.cluster().encode(change, Some(request_id), stamp, self.settings.dialect)?;
        let (checksum, scope) = (checksum(&data), Scope::of(change));
        self.fates.track(Tracked { id: request_id, checksum, checked_at, scope, appended: None });
        Ok(Proposal { request_id, kind, data })
    }

    /// Tells where this member's Raft, as leader, put a proposal. Call it before applying more entries.
    ///
    /// It is optional. With it, a proposal that Raft blanks or overwrites is known to be
    /// [lost](Fate::Lost), and a second change of configuration is refused while the first is pending.
    pub fn appended(&mut self, request_id: RequestId, term: u64, index: u64) {
        self.fates.appended(request_id, Position { term, index });
    }

    /// How a proposal of this machine ended. The last 1024 are remembered, until it is dropped.
    pub fn fate(&self, request_id: RequestId) -> Fate {
        self.fates.of(request_id)
    }

    /// The entries that make the local member the only one, like etcd's `--force-new-cluster`.
    ///
    /// This is for when a quorum is gone for good, and it loses whatever only the others had. With
    /// Raft stopped and all committed entries applied, drop the rest of the log, append these from
    /// `next_index`, and mark them committed. The member and cluster IDs stay; all others are retired.
    pub fn force_new_cluster(&self, term: u64, next_index: u64) -> Result<Vec<Entry>> {
        self.require_loaded()?;
        if next_index <= self.applied_index() {
            let reason = format!("index {next_index} is applied already, so entries there would be replays");
            return Err(Error::InvalidArgument { reason });
        }
        let local = self.cluster().local_id.ok_or(Error::NoLocalId {})?;
        let mut cluster = self.cluster().clone();
        let entries = changes_to_stand_alone(self.cluster(), local)?.into_iter().zip(next_index..=u64::MAX);
        let entries = entries.map(|(change, index)| {
            let stamp = Stamp { checked_at: index - 1, founding: None, survivor: Some(local) };
            let (kind, data) = cluster.encode(&change, None, stamp, self.settings.dialect)?;
            let details = Details { survivor: stamp.survivor, ..Details::default() };
            cluster.adopt(cluster.delta(Command { change: &change, details })?);
            Ok(Entry { kind, term, index, data })
        });
        entries.collect()
    }
}

fn changes_to_stand_alone(cluster: &Cluster, local: MemberId) -> Result<Vec<Change>> {
    let record = match cluster.existing(local) {
        Err(Error::IdNotFound { .. }) if cluster.rules.is_etcd() => Member::new(local, ["http://localhost:2380"]),
        known => known?.clone(),
    };
    let mut changes = Vec::new();
    let mut left = cluster.clone();
    if cluster.configuration.is_joint() {
        left.apply(&Change::LeaveJoint {})?;
        changes.push(Change::LeaveJoint {});
    }
    match left.member(local) {
        None => changes.push(Change::Add { member: record }),
        // etcd leaves a learner as it is, and then crashes for want of a voter.
        Some(member) if member.is_learner => changes.push(Change::Promote { id: local }),
        Some(_) => {}
    }
    let others = left.members.iter().filter(|member| member.id != local);
    changes.extend(others.map(|member| Change::Remove { id: member.id }));
    Ok(changes)
}
