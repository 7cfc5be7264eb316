//! What the applied changes must add up to, worked out without the library.

use std::collections::{BTreeMap, BTreeSet};

use raft_roster::sim::NodeDetail;
use raft_roster::{Change, Cluster, MemberId, Version};

use crate::Verdict;
use crate::checker::require;

pub type Ids = BTreeSet<MemberId>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub addresses: BTreeMap<MemberId, Vec<String>>,
    pub voters: Ids,
    /// Those who have no vote, or will have none after the joint configuration.
    learners: Ids,
    pub outgoing: Ids,
    removed: Ids,
    pub version: Option<Version>,
    pub downgrade: Option<Version>,
}

impl Model {
    /// The state that advice was given on.
    pub fn of(cluster: &Cluster) -> Self {
        let configuration = cluster.configuration();
        Self {
            addresses: cluster.members().iter().map(|member| (member.id, member.peer_urls.clone())).collect(),
            voters: configuration.voters.iter().copied().collect(),
            learners: configuration.learners.iter().chain(&configuration.learners_next).copied().collect(),
            outgoing: configuration.voters_outgoing.iter().copied().collect(),
            removed: cluster.removed_ids().collect(),
            version: cluster.version().cloned(),
            downgrade: cluster.downgrade_target().cloned(),
        }
    }

    pub fn apply(&mut self, change: &Change) -> Verdict {
        match change {
            Change::EnterJoint { changes } => {
                require(self.outgoing.is_empty(), || "a joint configuration was entered twice".into())?;
                self.outgoing = self.voters.clone();
                changes.iter().try_for_each(|part| self.step(part))?;
            }
            Change::LeaveJoint {} => {
                require(!self.outgoing.is_empty(), || "there was no joint configuration to leave".into())?;
                self.outgoing.clear();
            }
            Change::SetVersion { version } => self.version = Some(version.clone()),
            Change::EnableDowngrade { target } => self.downgrade = Some(target.clone()),
            Change::CancelDowngrade {} => self.downgrade = None,
            Change::UpdateAttributes { .. } | Change::SetLearnerLimit { .. } => {}
            _ => {
                require(self.outgoing.is_empty(), || format!("{change:?} was applied while joint"))?;
                self.step(change)?;
            }
        }
        let present = &(&self.voters | &self.learners) | &self.outgoing;
        self.removed.extend(self.addresses.keys().filter(|id| !present.contains(id)));
        self.addresses.retain(|id, _| present.contains(id));

        let urls: Vec<&String> = self.addresses.values().flatten().collect();
        require(urls.iter().collect::<BTreeSet<_>>().len() == urls.len(), || "two members share a URL".into())?;
        require(!self.voters.is_empty(), || "no voter is left".into())
    }

    fn step(&mut self, change: &Change) -> Verdict {
        let made_sense = match change {
            Change::Add { member } => {
                require(!self.removed.contains(&member.id), || format!("the removed ID {} is back", member.id))?;
                if member.is_learner { &mut self.learners } else { &mut self.voters }.insert(member.id);
                self.addresses.insert(member.id, member.peer_urls.clone()).is_none()
            }
            Change::Promote { id } => self.learners.remove(id) && self.voters.insert(*id),
            Change::Demote { id } => self.voters.remove(id) && self.learners.insert(*id),
            Change::Remove { id } => self.voters.remove(id) || self.learners.remove(id),
            Change::UpdatePeerUrls { id, peer_urls } => self.addresses.insert(*id, peer_urls.clone()).is_some(),
            _ => false,
        };
        require(made_sense, || format!("{change:?} was applied, and makes no sense"))
    }

    pub fn has_quorum(&self, up: &Ids) -> bool {
        [&self.voters, &self.outgoing].iter().all(|half| half.is_empty() || 2 * (*half & up).len() > half.len())
    }

    pub fn matches(&self, node: &NodeDetail) -> bool {
        let equal = |list: &[MemberId], set: &Ids| list.iter().eq(set);
        let (configuration, idle) = (&node.configuration, &self.learners - &self.outgoing);
        node.members.iter().map(|member| (&member.id, &member.peer_urls)).eq(&self.addresses)
            && node.members.iter().all(|member| member.is_learner == idle.contains(&member.id))
            && equal(&configuration.voters, &self.voters)
            && equal(&configuration.voters_outgoing, &self.outgoing)
            && equal(&configuration.learners, &idle)
            && equal(&configuration.learners_next, &(&self.learners & &self.outgoing))
            && equal(&node.removed_ids, &self.removed)
            && (&node.cluster_version, &node.downgrade_target) == (&self.version, &self.downgrade)
    }
}
