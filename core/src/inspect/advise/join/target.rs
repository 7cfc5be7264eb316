//! The cluster to be joined, and the joiner's place in it.

use std::collections::BTreeMap;

use super::flags::joiner_flags;
use super::joiner::{advertised, entries};
use super::obstacle::Obstacle;
use super::startup::Startup;
use crate::cluster::join::urls_equal;
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode};
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::read::evidence::Origin;
use crate::inspect::words::{Names, line};
use crate::{Addresses, Cluster, Member, MemberId, Result, Rules, Version, quorum};

pub(super) struct Target<'a> {
    pub(super) assessment: &'a Assessment<'a>,
    pub(super) addresses: &'a Addresses,
    /// Under the joiner's rules. A member of unknown role counts as a voter.
    pub(super) cluster: Cluster,
    pub(super) origin: Origin,
}

/// Which member the settings mean.
pub(super) enum Place<'a> {
    Member(&'a Member),
    /// None: it has yet to be added with these peer URLs.
    Outside(Vec<String>),
}

impl<'a> Target<'a> {
    /// `None` if no source lists the members.
    pub(super) fn new(assessment: &'a Assessment<'a>, rules: Rules, addresses: &'a Addresses) -> Result<Option<Self>> {
        let Some(list) = assessment.members.list else { return Ok(None) };
        let members = assessment.members.all.iter().map(MemberStatus::to_member);
        let mut cluster = Cluster::from_members(rules, members)?
            .with_removed_ids(assessment.members.removed_ids.iter().flatten().copied());
        if let Some(id) = assessment.sources.cluster_id {
            cluster = cluster.with_id(id);
        }
        Ok(Some(Self { assessment, addresses, cluster, origin: list.origin }))
    }

    /// Whether two lists of URLs are known to be equal for etcd.
    pub(super) fn same(&self, a: &[String], b: &[String]) -> bool {
        a == b || urls_equal(self.cluster.rules(), a, b, self.addresses) == Ok(true)
    }

    pub(super) fn owner(&self, urls: &[String]) -> Option<&Member> {
        self.cluster.members().iter().find(|member| self.same(&member.peer_urls, urls))
    }

    pub(super) fn is_down(&self, id: MemberId) -> bool {
        self.assessment.members.get(id).is_some_and(|member| member.up == Some(false))
    }

    /// Whether one of the members that a joiner lists would give it the cluster's list.
    pub(super) fn answers_any<'m>(&self, mut listed: impl Iterator<Item = &'m Member>) -> bool {
        listed.any(|listed| self.owner(&listed.peer_urls).is_some_and(|member| !self.is_down(member.id)))
    }

    /// A founder has a name before it runs, so only client URLs or an answer from it tell.
    pub(super) fn has_run(&self, member: &Member) -> bool {
        !member.client_urls.is_empty()
            || self.assessment.members.get(member.id).is_some_and(|seen| seen.raft_index.is_some())
    }

    /// Whether the voters that may count are known to be too few.
    pub(super) fn lacks_quorum(&self, may_count: impl Fn(MemberId) -> bool) -> bool {
        let voters = || self.cluster.voters().map(|voter| voter.id);
        self.assessment.members.knows_roles() && voters().filter(|&id| may_count(id)).count() < quorum(voters().count())
    }

    /// The reported cluster version, or else the one that the members' releases lead to.
    pub(super) fn cluster_version(&self, assumptions: &mut Vec<Assumption>) -> Option<Version> {
        if self.assessment.versions.cluster.is_some() || self.assessment.versions.downgrade_enabled == Some(true) {
            return self.assessment.versions.cluster.clone();
        }
        let lowest = self.assessment.members.releases().min()?;
        let message =
            format!("The cluster version is {}, as the oldest release among the members suggests.", line(lowest));
        assumptions.push(Assumption::new(AssumptionCode::ClusterVersion, message));
        Some(lowest.line())
    }

    pub(super) fn lost_data(&self, member: &Member) -> Box<Obstacle> {
        let (id, who) = (member.id, self.cluster.label(member.id));
        let message = format!(
            "These settings are those of {who}, which has run before. The cluster counts on what it stored, \
            so it cannot come back with an empty disk, whether as new or as existing."
        );
        let advice = match self.lacks_quorum(|voter| voter != id && !self.is_down(voter)) {
            true => {
                "The other members have no quorum, so they cannot remove it. Bring its data back, or turn to disaster recovery: \
                restore a snapshot, or start a survivor with --force-new-cluster."
                    .into()
            }
            false => format!("Run `etcdctl member remove {id}`. {}", self.how_to_add(&member.peer_urls)),
        };
        Obstacle::new(FindingCode::DataLost, message, advice).about([id])
    }

    pub(super) fn how_to_add(&self, urls: &[String]) -> String {
        format!(
            "Set any old data directory aside, add a learner with the peer URLs {} (`etcdctl member add --learner`), \
            start it with the corrected flags, and promote it.",
            urls.join(",")
        )
    }

    /// The member that the settings mean, however wrong they are.
    pub(super) fn place(&self, startup: &Startup) -> Option<Place<'_>> {
        let (rules, name) = (self.cluster.rules(), startup.name().ok()?);
        let text = startup.initial_cluster().unwrap_or_default();
        let entries = entries(rules, &text);
        let own: Vec<String> = entries.iter().filter(|entry| entry.0 == name).map(|entry| entry.1.clone()).collect();
        let advertised = advertised(startup, rules).ok().filter(|_| startup.is_set("initial-advertise-peer-urls"));
        let candidates: Vec<Vec<String>> =
            [own].into_iter().chain(advertised).filter(|urls| !urls.is_empty()).collect();

        // A member that waits to start and that the flags do not list is this one under wrong URLs.
        let is_listed =
            |member: &Member| entries.iter().any(|entry| entry.0 != name && member.peer_urls.contains(&entry.1));
        let waiting: Vec<&Member> =
            self.cluster.members().iter().filter(|m| !m.is_started() && !self.has_run(m) && !is_listed(m)).collect();
        let shares_url = |member: &&Member| candidates.iter().flatten().any(|url| member.peer_urls.contains(url));
        let owner = candidates.iter().find_map(|urls| self.owner(urls));
        let owner = owner.or_else(|| self.cluster.members().iter().find(shares_url));
        match (owner, &waiting[..]) {
            (Some(member), _) | (None, &[member]) => Some(Place::Member(member)),
            _ => candidates.into_iter().next().map(Place::Outside),
        }
    }

    /// The flags that work once the member has been added in this place.
    pub(super) fn corrected_flags(&self, place: &Place, name: &str) -> Option<BTreeMap<String, String>> {
        match place {
            Place::Member(member) => joiner_flags(&self.cluster, member.id, name).ok(),
            Place::Outside(urls) => {
                let added = self.cluster.new_member(urls, 0).ok()?;
                let members = self.cluster.members().iter().chain([&added]).cloned();
                joiner_flags(&Cluster::from_members(self.cluster.rules().clone(), members).ok()?, added.id, name).ok()
            }
        }
    }
}
