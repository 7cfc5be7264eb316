//! The clusters that a picture might be: one for each way of filling in its unknown roles and release.

use std::collections::BTreeSet;

use super::lists::{self, TRUSTS_BACKEND};
use super::picture::{MemberStatus, Picture};
use super::spelling::plain;
use super::stores::REPAIRS_BACKEND;
use super::words::{Names, agree, line, printable};
use crate::inspect::{AdviceOptions, Evidence, Origin};
use crate::value::release::Release;
use crate::{Cluster, Error, Member, MemberId, Observation, Observations, Result, Rules, Version};

/// The picture as a [`Cluster`] under its release's rules, with what is known of its members.
///
/// It fails with [`Error::NotObserved`] if a role or the release is unknown. Of several releases it
/// takes that of `via`, or else the oldest. etcd does not show how long a peer has been connected,
/// so that stays unknown; an unknown cluster version is taken from the oldest release.
pub fn observe(evidence: &Evidence, options: &AdviceOptions) -> Result<(Cluster, Observations)> {
    let picture = Picture::new(evidence, options)?;
    let members = picture.members_with_known_roles()?;
    let missing = |id| Error::NotObserved { id, what: "binary version".into() };
    let release = picture.release().ok_or_else(|| missing(members.first().map_or(MemberId(0), |first| first.id)))?;
    Ok((picture.cluster(members, release)?, Observations { asked: picture.via, ..picture.observations() }))
}

/// One cluster that the evidence allows, and the members of it that might take a request.
pub(crate) struct World {
    pub(crate) cluster: Cluster,
    pub(crate) askers: Vec<MemberId>,
}

impl Picture<'_> {
    pub(crate) fn observations(&self) -> Observations {
        let observe = |member: &MemberStatus| Observation {
            up: member.up,
            match_index: member.raft_index.or(member.is_unstarted().then_some(0)),
            binary_version: member.binary_version.clone(),
            ..Observation::new(member.id)
        };
        let leader = self.leader.filter(|&id| self.member(id).is_some_and(|member| member.up != Some(false)));
        Observations { leader, ..Observations::new(self.members.iter().map(observe)) }
    }

    /// The one release to go by, if any is known. A line alone stands for its first release.
    pub(crate) fn release(&self) -> Option<Version> {
        let of_via = self.via.and_then(|id| self.member(id)?.binary_version.as_ref());
        let oldest = self.members.iter().filter_map(|member| member.binary_version.as_ref()).min();
        of_via.or(oldest).or(self.stated_release.as_ref().map(|stated| &stated.version)).cloned()
    }

    pub(crate) fn members_with_known_roles(&self) -> Result<Vec<Member>> {
        if self.list.is_none() {
            return Err(Error::InvalidArgument { reason: "no source lists the members".into() });
        }
        match self.members.iter().find(|member| member.is_learner.is_none()) {
            Some(member) => Err(Error::NotObserved { id: member.id, what: "role".into() }),
            None => Ok(self.members_with(&[])),
        }
    }

    fn members_with(&self, more_learners: &[MemberId]) -> Vec<Member> {
        let member = |status: &MemberStatus| Member {
            name: status.name.clone().unwrap_or_default(),
            client_urls: status.client_urls.clone().unwrap_or_default(),
            is_learner: status.is_learner.unwrap_or(more_learners.contains(&status.id)),
            ..Member::new(status.id, status.peer_urls.iter().flatten())
        };
        self.members.iter().map(member).collect()
    }

    pub(crate) fn cluster(&self, members: Vec<Member>, release: Version) -> Result<Cluster> {
        let lines = || self.members.iter().filter_map(|member| Some(member.binary_version.as_ref()?.line()));
        let (oldest, newest) = (lines().min().unwrap_or(release.line()), lines().max().unwrap_or(release.line()));
        let target = self.downgrade_target.clone().or(newest.line_below());
        let target = target.filter(|_| self.downgrade_enabled == Some(true));
        let version = self.cluster_version.clone().unwrap_or(oldest);

        let rules = Rules::etcd(release)?
            .with_max_learners(self.options.max_learners.unwrap_or(1))
            .with_strict_reconfig_check(!self.options.no_strict_reconfig_check);
        let removed = self.removed_ids.iter().flatten().copied();
        let mut cluster = Cluster::from_members(rules, members)?.with_removed_ids(removed).with_version(version);
        cluster.id = self.sources.cluster_id;
        Ok(match target {
            Some(target) => cluster.with_downgrade_target(target),
            None => cluster,
        })
    }

    /// Every possibility, or `None` if there are too many to try.
    pub(crate) fn worlds(&self) -> Result<Option<Vec<World>>> {
        const MOST_MEMBERS_TRIED: usize = 16_000;
        let Some(choices) = self.learner_choices() else { return Ok(None) };
        let mut worlds = Vec::new();
        let mut cost = 0;
        for learners in choices {
            let members = self.members_with(&learners);
            let may_answer = |m: &&Member| !m.is_learner && self.member(m.id).is_some_and(|m| m.up != Some(false));
            let askers: Vec<MemberId> = match self.via {
                Some(via) => vec![via],
                None => members.iter().filter(may_answer).map(|member| member.id).collect(),
            };
            let runs: Vec<_> = askers.iter().map(|&id| (id, self.releases_of(Some(id)))).collect();
            let mut releases: BTreeSet<Version> = runs.iter().flat_map(|(_, releases)| releases.clone()).collect();
            if releases.is_empty() {
                releases.extend(self.releases_of(None).pop());
            }
            cost += releases.len() * members.len() * members.len().div_ceil(16).pow(2);
            if cost > MOST_MEMBERS_TRIED {
                return Ok(None);
            }
            for release in releases {
                let askers = runs.iter().filter(|(_, all)| all.contains(&release)).map(|&(id, _)| id).collect();
                worlds.push(World { cluster: self.cluster(members.clone(), release)?, askers });
            }
        }
        Ok(Some(worlds))
    }

    /// Each set of members of unknown role that could be learners, within the learner limit.
    fn learner_choices(&self) -> Option<Vec<Vec<MemberId>>> {
        const MOST_CHOICES: usize = 128;
        let known = self.select(|member| member.is_learner == Some(true)).len();
        let slots = (self.options.max_learners.unwrap_or(1).max(1) as usize).saturating_sub(known);
        let slots = slots.min(self.members.len().saturating_sub(known + 1));
        let mut choices = vec![Vec::new()];
        for id in self.select(|member| member.is_learner.is_none()) {
            let open = choices.iter().filter(|choice| choice.len() < slots);
            let grown: Vec<Vec<MemberId>> = open.map(|choice| [choice.as_slice(), &[id]].concat()).collect();
            choices.extend(grown);
            if choices.len() > MOST_CHOICES {
                return None;
            }
        }
        Some(choices)
    }

    /// The releases that a member might run, oldest first.
    pub(crate) fn releases_of(&self, id: Option<MemberId>) -> Vec<Version> {
        let of_any = || self.release().filter(|_| id.is_none() && self.stated_release.is_none());
        let stated = self.stated_release.as_ref();
        let exact = id.and_then(|id| self.member(id)?.binary_version.clone()).or_else(of_any);
        if let Some(release) = exact.or_else(|| stated?.exact().cloned()) {
            return vec![release];
        }
        let fits = |release: &Version| match (stated, &self.cluster_version) {
            (Some(stated), _) => release.line() == stated.version,
            (None, Some(version)) => (version.line()..=version.line_above()).contains(&release.line()),
            (None, None) => true,
        };
        let known: Vec<Version> = Release::known().filter(fits).collect();
        match stated.map(|stated| &stated.version).or(self.cluster_version.as_ref()) {
            Some(line) if known.is_empty() && Release::of(line).is_some() => vec![line.clone()],
            _ if known.is_empty() => Release::known().collect(),
            _ => known,
        }
    }

    /// Why the believed list may not be the cluster's. While there is a doubt, nothing is called safe.
    pub(crate) fn doubts(&self) -> Vec<String> {
        let Some(list) = self.list else {
            return vec!["No source lists the members. Add the output of `etcdctl member list`.".into()];
        };
        let source = printable(&list.source);
        let mut doubts = Vec::new();
        let is_leaders = self.leader.is_some() && list.reported_by == self.leader && list.origin == Origin::Live;
        if self.is_led_from_elsewhere() {
            doubts.push(format!("No member in {source} leads, so that list is out of date or there is no leader."));
        }
        if !is_leaders && self.live_lists().any(|other| !lists::differences(list, other).is_empty()) {
            doubts.push("The member lists disagree, and none is known to be the leader's.".into());
        }
        let mut strangers: Vec<MemberId> = self.strangers().into_iter().collect();
        strangers.extend(self.leader.filter(|&id| self.member(id).is_none() && !strangers.contains(&id)));
        strangers.retain(|id| !self.removed_ids.iter().flatten().any(|removed| removed == id));
        // The leader's list overrules a former member, but not one that leads too, as another cluster's would.
        strangers.retain(|&id| !is_leaders || self.reports.fresh().any(|report| report.leader == Some(id)));
        if !strangers.is_empty() {
            let (who, is) = (self.labels(&strangers), agree(&strangers, "is", "are"));
            doubts.push(format!("{who} {is} running and not in {source}, so that list may be out of date."));
        }
        let conflicts = self.role_conflicts();
        if !conflicts.is_empty() {
            doubts.push(format!("The role of {} is not the same in every source.", self.labels(&conflicts)));
        }
        let is_repaired = self.release().is_some_and(|release| plain(&release) >= REPAIRS_BACKEND);
        let old = self.cluster_version.as_ref().filter(|version| **version < TRUSTS_BACKEND);
        if let Some(version) = old.filter(|_| list.origin == Origin::Backend && !is_repaired) {
            let line = line(version);
            doubts.push(format!("etcd {line} does not go by the backend, so {source} may list other members."));
        }
        doubts
    }

    /// Whether every voter is down or denies leading. A follower's row in a table does not say whom it follows.
    fn is_led_from_elsewhere(&self) -> bool {
        let statuses = || self.reports.fresh().filter(|report| report.raft_term.is_some());
        let Some(term) = statuses().filter(|report| report.leader.is_none()).map(|report| report.raft_term).max()
        else {
            return false;
        };
        let is_led = statuses().any(|report| report.raft_term >= term && report.leader.is_some_and(|id| id.0 != 0));
        let may_lead = |member: &MemberStatus| {
            let is_down = member.up == Some(false) && !self.planned_down.contains(&member.id);
            member.is_learner != Some(true) && !is_down && statuses().all(|report| report.member_id != Some(member.id))
        };
        !is_led && !self.reports.is_leaderless() && !self.members.iter().any(may_lead)
    }

    /// The IDs that answered for this cluster and are not in the list.
    pub(crate) fn strangers(&self) -> BTreeSet<MemberId> {
        self.reports.fresh().filter_map(|report| report.member_id).filter(|&id| self.member(id).is_none()).collect()
    }

    /// The members that say that they are learners, and are listed as voters.
    pub(crate) fn role_conflicts(&self) -> Vec<MemberId> {
        let says_learner = |id| self.reports.fresh().any(|r| r.member_id == Some(id) && r.is_learner == Some(true));
        self.select(|member| member.is_learner == Some(false) && says_learner(member.id))
    }

    /// What the flags are taken to be, since etcd does not show them.
    pub(crate) fn flag_assumptions(&self, adds_learner: bool) -> Vec<String> {
        let strict = "etcd runs with --strict-reconfig-check, as it does by default.";
        let limit = "The learner limit is 1, as it is by default.";
        let roles_unknown = self.members.iter().any(|member| member.is_learner.is_none());
        let needs_limit = self.options.max_learners.is_none() && (adds_learner || roles_unknown);
        let assumed = [(!self.options.no_strict_reconfig_check, strict), (needs_limit, limit)];
        assumed.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text.into()).collect()
    }

    /// What is taken for granted about the cluster version and a downgrade.
    pub(crate) fn version_assumptions(&self) -> Vec<String> {
        let assumed = [
            (self.cluster_version.is_none(), "The cluster version is that of the oldest release running."),
            (self.downgrade_enabled.is_none(), "No downgrade is enabled."),
        ];
        assumed.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text.into()).collect()
    }
}
