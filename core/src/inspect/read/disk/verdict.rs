//! Whether etcd applied one entry, where that depends on facts that its log does not record.

use std::collections::BTreeMap;

use super::checkpoint::{Checkpoint, Witness, trusts_backend};
use super::history::{Doubt, Event, EventStatus};
use crate::cluster::delta::{Command, Delta, Details};
use crate::value::release::{Behaviour, Release};
use crate::{Change, Cluster, Error, MemberId, Result, Rules, Version};

/// The host's rules, or else those of the last known patch of the cluster version's line.
pub(super) fn rules_at(given: Option<&Rules>, version: Option<&Version>) -> Result<Rules> {
    match given {
        Some(rules) if rules.is_etcd() => Ok(rules.clone()),
        Some(_) => Err(Error::InvalidArgument { reason: "etcd's files are read under etcd's rules".into() }),
        None => Rules::etcd(Release::last_checked(version)),
    }
}

pub(super) struct Judge<'a> {
    pub(super) given: Option<&'a Rules>,
    pub(super) checkpoints: &'a [&'a Checkpoint],
    /// Each member's committed changes, with their indexes.
    pub(super) sequels: BTreeMap<MemberId, Vec<(u64, Change)>>,
    /// The members whose state rests on an assumption.
    pub(super) doubts: BTreeMap<MemberId, Doubt>,
}

impl Judge<'_> {
    pub(super) fn apply(&mut self, cluster: &mut Cluster, event: &mut Event, details: Details) -> Result<()> {
        event.status = EventStatus::Rejected;
        let Some(change) = &event.change else { return Ok(()) };
        let command = Command { change, details };
        // A log outlives downgrades, and whichever release wrote a change of version could apply it.
        cluster.rules =
            if change.concerns_version() { rules_at(None, None)? } else { rules_at(self.given, cluster.version())? };
        if self.given.is_none() {
            // The learners that it has prove that the limit is no lower.
            cluster.rules.set_max_learners((cluster.learners().count() as u32).max(1));
        }
        let mut result = cluster.delta(command);

        if let (None, Some(id)) = (self.given, change.member_id()) {
            let doubt = match change {
                Change::Add { .. } => self.reconsider_add(cluster, command, (id, event.index), &mut result)?,
                Change::UpdatePeerUrls { .. } => {
                    self.reconsider_update(cluster, command, (id, event.index), &mut result)?
                }
                _ => None,
            };
            if matches!(change, Change::Add { .. }) && result.is_ok() {
                self.doubts.remove(&id);
            }
            self.doubts.extend(doubt.map(|doubt| (id, doubt)));
            event.doubt = self.doubts.get(&id).copied().filter(|_| change.reconfigures());
            if matches!(change, Change::Remove { .. }) && result.is_ok() {
                self.doubts.remove(&id);
            }
        }
        match result {
            Ok(delta) => {
                cluster.adopt(delta);
                event.status = EventStatus::Applied;
            }
            Err(error) => event.error = Some(error),
        }
        Ok(())
    }

    /// A learner over the default limit may have been within the real one.
    fn reconsider_add(
        &self,
        cluster: &mut Cluster,
        command: Command,
        (id, index): (MemberId, u64),
        result: &mut Result<Delta>,
    ) -> Result<Option<Doubt>> {
        let Err(Error::TooManyLearners { learners, .. }) = &*result else { return Ok(None) };
        let doubt = match cluster.rules.has(Behaviour::LearnerLimitFlag) {
            true => Some(Doubt::LearnerLimit),
            false => learners.iter().find_map(|learner| self.doubts.get(learner)).copied(),
        };
        let is_add = |change: &Change| matches!(change, Change::Add { .. });
        let mut sequels = self.after(id, index).take_while(|(_, change)| !is_add(change)).peekable();
        let is_named_again = sequels.peek().is_some();
        // Only a member can publish its attributes, and a leader proposes to promote no stranger.
        let is_proven =
            sequels.any(|(_, change)| matches!(change, Change::UpdateAttributes { .. } | Change::Promote { .. }));
        let (was_added, doubt) = match self.next_checkpoint(id, index, is_add, |_| false) {
            _ if doubt.is_none() && !is_proven => (false, None),
            Some(later) => (later.member(id).is_some() || later.is_removed(id), None),
            None if is_proven => (true, None),
            // A client learns the new ID only from an add that succeeds.
            None => (is_named_again, doubt),
        };
        if was_added {
            cluster.rules = rules_at(None, None)?.with_max_learners(u32::MAX);
            *result = cluster.delta(command);
        }
        Ok(doubt)
    }

    /// The first patch of a line may treat an update otherwise than the last.
    fn reconsider_update(
        &self,
        cluster: &mut Cluster,
        command: Command,
        (id, index): (MemberId, u64),
        result: &mut Result<Delta>,
    ) -> Result<Option<Doubt>> {
        let line = cluster.version().filter(|version| Release::of(version).is_some());
        cluster.rules = Rules::etcd(line.map_or(Release::OLDEST, Version::line))?;
        let older = cluster.delta(command);
        let is_learner = |result: &Result<Delta>| {
            result.as_ref().ok()?.members.first().or(cluster.member(id)).map(|member| member.is_learner)
        };
        if is_learner(&older) == is_learner(result) {
            return Ok(None);
        }
        // Some releases of 3.5 never write an update to the backend. One that has the new URLs did.
        let took_it = |backend: &Cluster| match command.change {
            Change::UpdatePeerUrls { peer_urls, .. } => backend.member(id).is_some_and(|m| m.peer_urls == *peer_urls),
            _ => false,
        };
        let is_removal = |change: &Change| matches!(change, Change::Remove { .. });
        let Some(later) = self.next_checkpoint(id, index, is_removal, took_it) else {
            return Ok(Some(Doubt::PatchLevel));
        };
        // A promotion fails once the record says voter, so the fault parts the record from Raft for good.
        if later.voters().any(|member| member.id == id) && !later.configuration.is_voter(id) {
            *result = older;
        }
        Ok(None)
    }

    fn after(&self, id: MemberId, index: u64) -> impl Iterator<Item = &(u64, Change)> {
        let changes = self.sequels.get(&id).map_or(&[][..], Vec::as_slice);
        changes[changes.partition_point(|&(at, _)| at <= index)..].iter()
    }

    /// The first known state from `index` on, unless a change to the member `hides` the answer first.
    /// A backend that etcd itself does not trust counts only if it `is_current`.
    fn next_checkpoint(
        &self,
        id: MemberId,
        index: u64,
        hides: impl Fn(&Change) -> bool,
        is_current: impl Fn(&Cluster) -> bool,
    ) -> Option<&Cluster> {
        let mut later = self.checkpoints.iter().filter(|checkpoint| checkpoint.index >= index);
        let next = later.find(|Checkpoint { witness, cluster, .. }| {
            !matches!(witness, Witness::Backend) || trusts_backend(cluster) || is_current(cluster)
        })?;
        let mut between = self.after(id, index).take_while(|&&(at, _)| at <= next.index);
        (!between.any(|(_, change)| hides(change))).then_some(&next.cluster)
    }
}
