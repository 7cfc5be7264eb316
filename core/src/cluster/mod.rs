//! The replicated state, and what can be decided from it alone.

mod build;
pub(crate) mod delta;
pub(crate) mod join;
mod validate;

use alloc::collections::BTreeSet;
use core::fmt;

use crate::prelude::*;
use crate::value::release::Behaviour;
use crate::value::sort::{distinct, sorted};
use crate::{ClusterId, Configuration, Error, Member, MemberId, Result, Rules, Version, quorum};

/// A cluster's members, removed IDs and version: etcd's `RaftCluster` as a plain value.
///
/// It needs neither Raft nor storage, so a tool can build one from what it has read and try a
/// change on it. A replica keeps its own inside a [`Machine`](crate::Machine).
///
/// ```
/// use raft_roster::{Change, Cluster, Error, Rules};
///
/// let rules = Rules::etcd("3.6.14".parse()?)?;
/// let mut cluster = Cluster::from_initial_cluster(rules, "default=http://localhost:2380", "etcd-cluster")?;
/// assert_eq!(cluster.id(), Some("cdf818194e3a8c32".parse()?));
///
/// let first = cluster.new_member(["http://10.0.0.2:2380"], 1_700_000_000)?.learner();
/// cluster.apply(&Change::Add { member: first })?;
///
/// let second = cluster.new_member(["http://10.0.0.3:2380"], 1_700_000_000)?.learner();
/// let refusal = cluster.apply(&Change::Add { member: second });
/// assert!(matches!(refusal, Err(Error::TooManyLearners { limit: 1, .. })));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
// Go's WebAssembly module moves clusters between its own instances. This is no stored format.
#[cfg_attr(roster_guest, derive(serde::Serialize, serde::Deserialize))]
pub struct Cluster {
    pub(crate) rules: Rules,
    pub(crate) id: Option<ClusterId>,
    pub(crate) local_id: Option<MemberId>,
    /// In ascending order of ID.
    pub(crate) members: Vec<Member>,
    pub(crate) removed: BTreeSet<MemberId>,
    pub(crate) configuration: Configuration,
    pub(crate) version: Option<Version>,
    pub(crate) downgrade: Downgrade,
    /// What advice calls members that have yet to publish a name. Only a simulation knows that, and it is not stored.
    #[cfg(feature = "inspect")]
    #[cfg_attr(roster_guest, serde(skip))]
    pub(crate) expected_names: Vec<(MemberId, String)>,
}

/// etcd stores a cancelled downgrade, so it differs from none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(roster_guest, derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Downgrade {
    #[default]
    Never,
    Cancelled,
    Enabled(Version),
}

impl Cluster {
    /// The rules that it follows.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The cluster's ID, if it is known.
    pub fn id(&self) -> Option<ClusterId> {
        self.id
    }

    /// The member whose view this is, if any.
    pub fn local_id(&self) -> Option<MemberId> {
        self.local_id
    }

    /// All members, in ascending order of ID.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The member with this ID.
    pub fn member(&self, id: MemberId) -> Option<&Member> {
        self.position(id).ok().map(|at| &self.members[at])
    }

    /// The member with this name. It is an error if there are several, as all unstarted ones are named `""`.
    pub fn member_by_name(&self, name: &str) -> Result<Option<&Member>> {
        let named: Vec<&Member> = self.members.iter().filter(|member| member.name == name).collect();
        if named.len() > 1 {
            return Err(Error::AmbiguousName { name: name.into(), members: named.iter().map(|m| m.id).collect() });
        }
        Ok(named.first().copied())
    }

    /// The local member's own record.
    pub fn local_member(&self) -> Result<&Member> {
        self.existing(self.local_id.ok_or(Error::NoLocalId {})?)
    }

    /// The members whose record says voter.
    pub fn voters(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| !member.is_learner)
    }

    /// The members whose record says learner.
    pub fn learners(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_learner)
    }

    /// Whether this ID is retired.
    pub fn is_removed(&self, id: MemberId) -> bool {
        self.removed.contains(&id)
    }

    /// Every retired ID, in ascending order.
    pub fn removed_ids(&self) -> impl ExactSizeIterator<Item = MemberId> {
        self.removed.iter().copied()
    }

    /// All members' peer URLs, sorted.
    pub fn peer_urls(&self) -> Vec<&str> {
        self.sorted_urls(|member| &member.peer_urls)
    }

    /// All members' client URLs, sorted.
    pub fn client_urls(&self) -> Vec<&str> {
        self.sorted_urls(|member| &member.client_urls)
    }

    /// The members as an `--initial-cluster` value.
    pub fn initial_cluster(&self) -> String {
        let pairs = |member: &Member| member.peer_urls.iter().map(|url| format!("{}={url}", member.name)).collect();
        sorted(self.members.iter().flat_map::<Vec<_>, _>(pairs)).join(",")
    }

    /// Who votes, as Raft sees it. A restarting host seeds Raft with this.
    pub fn configuration(&self) -> &Configuration {
        &self.configuration
    }

    /// The IDs on which the member records and Raft's configuration disagree.
    ///
    /// Only faults of some etcd releases cause any, and they make a cluster look safer than it is.
    pub fn role_conflicts(&self) -> Vec<MemberId> {
        let raft = &self.configuration;
        let misfit = |member: &&Member| !raft.contains(member.id) || member.is_learner == raft.is_voter(member.id);
        let strangers = raft.ids().filter(|&id| self.member(id).is_none());
        // Only a voter that is on its way out can become a learner at the end of a joint change.
        let is_leaving = |id: &MemberId| raft.voters_outgoing.contains(id) && !raft.voters.contains(id);
        let undue = raft.learners_next.iter().copied().filter(|id| !is_leaving(id));
        distinct(self.members.iter().filter(misfit).map(|member| member.id).chain(strangers).chain(undue))
    }

    /// The cluster version, once it is decided.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    /// The target of the downgrade in progress.
    pub fn downgrade_target(&self) -> Option<&Version> {
        match &self.downgrade {
            Downgrade::Enabled(target) => Some(target),
            Downgrade::Never | Downgrade::Cancelled => None,
        }
    }

    /// Whether enough voters have started to carry one more voter that has not.
    pub fn is_ready_to_add_voter(&self) -> bool {
        self.started_after_add().suffices()
    }

    /// Whether enough voters have started to do without this one.
    pub fn is_ready_to_remove_voter(&self, id: MemberId) -> bool {
        self.started_without(Some(id)).suffices()
    }

    /// Whether enough voters have started to carry a promoted learner.
    pub fn is_ready_to_promote(&self) -> bool {
        self.started_after_promotion().suffices()
    }

    pub(crate) fn started_without(&self, id: Option<MemberId>) -> Started {
        let others = self.voters().filter(|member| Some(member.id) != id);
        others.fold(Started { started: 0, voters: 0 }, |count, member| Started {
            started: count.started + usize::from(member.is_started()),
            voters: count.voters + 1,
        })
    }

    pub(crate) fn started_after_add(&self) -> Started {
        match self.started_without(None) {
            // etcd lets a lone member grow, though it has no quorum until the newcomer starts.
            alone @ Started { started: 1, voters: 1 } => alone,
            Started { started, voters } => Started { started, voters: voters + 1 },
        }
    }

    pub(crate) fn started_after_promotion(&self) -> Started {
        let Started { started, voters } = self.started_without(None);
        let learner = usize::from(self.rules.has(Behaviour::PromotionCountsLearner));
        Started { started: started + learner, voters: voters + 1 }
    }

    pub(crate) fn existing(&self, id: MemberId) -> Result<&Member> {
        self.member(id)
            .ok_or_else(|| if self.is_removed(id) { Error::IdRemoved { id } } else { Error::IdNotFound { id } })
    }

    fn position(&self, id: MemberId) -> Result<usize, usize> {
        self.members.binary_search_by_key(&id, |member| member.id)
    }

    fn sorted_urls(&self, urls: fn(&Member) -> &Vec<String>) -> Vec<&str> {
        sorted(self.members.iter().flat_map(urls).map(String::as_str))
    }
}

/// How many of a set of voters have started.
#[derive(Clone, Copy)]
pub(crate) struct Started {
    started: usize,
    voters: usize,
}

impl Started {
    fn suffices(self) -> bool {
        self.started >= quorum(self.voters)
    }

    pub(crate) fn require(self) -> Result<()> {
        if self.suffices() {
            return Ok(());
        }
        Err(Error::NotEnoughStarted { started: self.started as u64, needed: quorum(self.voters) as u64 })
    }
}

/// One line for the cluster and one for each member. Users' text is quoted, so it is safe to print.
impl fmt::Display for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let or = |known: Option<String>, otherwise: &str| known.unwrap_or_else(|| otherwise.into());
        let id = or(self.id.map(|id| id.to_string()), "of unknown ID");
        write!(f, "cluster {id}, version {}", or(self.version().map(Version::to_string), "undecided"))?;
        if let Some(target) = self.downgrade_target() {
            write!(f, ", downgrading to {target}")?;
        }
        for member in &self.members {
            let role = match (self.configuration.voters.contains(&member.id), member.is_learner) {
                (_, true) => "learner",
                (false, _) if self.configuration.is_joint() => "leaving",
                _ => "voter",
            };
            write!(f, "\n  {role:7} {:>16} {:?} {:?}", member.id, member.name, member.peer_urls)?;
        }
        self.removed.iter().try_for_each(|id| write!(f, "\n  removed {id:>16}"))
    }
}
