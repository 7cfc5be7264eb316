//! The members, each with what is known of it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::attribution::Heard;
use super::directory::Directory;
use super::proof::{Basis, Proof, unanimous};
use super::sources::Sources;
use crate::inspect::read::address::is_masked;
use crate::inspect::read::errors::is_from_learner;
use crate::inspect::read::evidence::MemberList;
use crate::inspect::read::stated_version::StatedVersion;
use crate::inspect::words::Names;
use crate::value::sort::{distinct, sort_by_key, sorted};
use crate::{Configuration, Error, Member, MemberId, Observation, Observations, Result, Version};

/// What is known of one member.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MemberStatus {
    /// Its ID.
    pub id: MemberId,
    /// Its name, which is empty if it has never started.
    pub name: Option<String>,
    /// Its peer URLs.
    pub peer_urls: Option<Vec<String>>,
    /// Its client URLs.
    pub client_urls: Option<Vec<String>>,
    /// Whether it is a learner.
    pub is_learner: Option<bool>,
    /// Whether it is in touch with the leader or, if the cluster has no leader, whether it is running.
    pub up: Option<bool>,
    /// The endpoints at which it was asked.
    pub endpoints: Vec<String>,
    /// The etcd release that it runs.
    pub binary_version: Option<Version>,
    /// Its Raft term.
    pub raft_term: Option<u64>,
    /// Its commit index.
    pub raft_index: Option<u64>,
    /// The errors and alarms that came from asking it.
    pub errors: Vec<String>,
    /// Whether it answers at all.
    #[serde(default)]
    pub reachable: Proof,
    /// Whether it is in touch with the leader.
    #[serde(default)]
    pub in_touch: Proof,
    /// Whether the quorum can rely on it: it is in touch, has caught up, and is neither corrupt nor diverged.
    #[serde(default)]
    pub reliable: Proof,
    /// Whether the leader receives its messages, whether or not it answers us. It takes two looks that read metrics.
    #[serde(default)]
    pub heard_by_leader: Option<bool>,
    /// The bytes of its backend's file.
    #[serde(default)]
    pub db_size: Option<u64>,
    /// How many of them would be left after defragmenting.
    #[serde(default)]
    pub db_size_in_use: Option<u64>,
    /// The size at which it raises a NOSPACE alarm.
    #[serde(default)]
    pub db_quota: Option<u64>,
}

impl MemberStatus {
    pub(super) fn set_in_touch(&mut self, proof: Proof) {
        (self.up, self.in_touch) = (proof.holds, proof);
    }

    pub(crate) fn is_nameless(&self) -> bool {
        self.name.as_deref() == Some("")
    }

    /// Some releases lose the name of a member that has long been running.
    pub(crate) fn is_unstarted(&self) -> bool {
        self.is_nameless() && self.up == Some(false) && self.raft_index.is_none()
    }

    /// Whether neither we nor the leader hear from it. Our own failure to reach it proves nothing.
    pub(crate) fn is_dead(&self) -> bool {
        self.up == Some(false) && self.reachable.holds != Some(true) && self.heard_by_leader == Some(false)
    }

    pub(crate) fn may_vote(&self) -> bool {
        self.is_learner != Some(true)
    }

    /// Whether the options count it as down.
    pub(crate) fn is_told_down(&self) -> bool {
        self.in_touch == Proof::no(Basis::AsTold)
    }

    /// Whether a report, and not just the options, shows it in touch with the leader.
    pub(super) fn has_shown_touch(&self) -> bool {
        self.in_touch.holds == Some(true) && self.in_touch.basis != Basis::AsTold
    }

    pub(crate) fn shares_peer_url(&self, other: &Self) -> bool {
        let theirs = other.peer_urls.as_deref().unwrap_or_default();
        self.id != other.id && self.peer_urls.iter().flatten().any(|url| theirs.contains(url) && !is_masked(url))
    }

    pub(crate) fn shares_name(&self, other: &Self) -> bool {
        self.id != other.id && self.name == other.name && self.name.is_some() && !self.is_nameless()
    }

    /// The member as a [`Cluster`](crate::Cluster) holds it. One of unknown role counts as a voter.
    pub(crate) fn to_member(&self) -> Member {
        Member {
            name: self.name.clone().unwrap_or_default(),
            client_urls: self.client_urls.clone().unwrap_or_default(),
            is_learner: !self.may_vote(),
            ..Member::new(self.id, self.peer_urls.iter().flatten())
        }
    }
}

pub(crate) struct Members<'a> {
    /// The list that is believed. Without one, the members are only those that answered.
    pub(crate) list: Option<&'a MemberList>,
    /// In ascending order of ID.
    pub(crate) all: Vec<MemberStatus>,
    pub(crate) removed_ids: Option<Vec<MemberId>>,
    /// The IDs that answered for this cluster and are not in the list.
    pub(crate) strangers: BTreeSet<MemberId>,
}

impl<'a> Members<'a> {
    /// The members with all but their health.
    pub(super) fn new(
        sources: Sources<'a>,
        list: Option<&'a MemberList>,
        heard: &[Heard],
        stated: Option<&StatedVersion>,
    ) -> Result<Self> {
        let ids = match list {
            Some(list) => sorted(list.select(|_| true)),
            None => distinct(heard.iter().filter_map(|heard| heard.member)),
        };
        if let Some(twins) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::DuplicateMemberId { id: twins[0] });
        }
        let answering = heard.iter().filter(|heard| heard.is_fresh).filter_map(|heard| heard.member);
        Ok(Self {
            list,
            removed_ids: removed_ids(sources, list, &ids),
            strangers: answering.filter(|id| !ids.contains(id)).collect(),
            all: ids.iter().map(|&id| describe(id, sources, list, heard, stated)).collect(),
        })
    }

    pub(crate) fn get(&self, id: MemberId) -> Option<&MemberStatus> {
        self.all.iter().find(|member| member.id == id)
    }

    pub(crate) fn select(&self, wanted: impl Fn(&MemberStatus) -> bool) -> Vec<MemberId> {
        self.all.iter().filter(|member| wanted(member)).map(|member| member.id).collect()
    }

    /// Those of which it is known, or not known, on this basis whether they are in touch.
    pub(crate) fn with_basis(&self, basis: Basis) -> Vec<MemberId> {
        self.select(|member| member.in_touch.basis == basis)
    }

    pub(crate) fn knows_roles(&self) -> bool {
        self.all.iter().all(|member| member.is_learner.is_some())
    }

    pub(super) fn configuration(&self) -> Option<Configuration> {
        let voters = self.select(MemberStatus::may_vote);
        (self.list.is_some() && self.knows_roles()).then(|| Configuration { voters, ..Configuration::default() })
    }

    /// The releases that members are known to run.
    pub(crate) fn releases(&self) -> impl Iterator<Item = &Version> {
        self.all.iter().filter_map(|member| member.binary_version.as_ref())
    }

    pub(super) fn observations(&self, leader: Option<MemberId>) -> Observations {
        let observe = |member: &MemberStatus| Observation {
            up: member.up,
            match_index: member.raft_index.or(member.is_unstarted().then_some(0)),
            binary_version: member.binary_version.clone(),
            ..Observation::new(member.id)
        };
        let leader = leader.filter(|&id| self.get(id).is_some_and(|member| member.up != Some(false)));
        Observations { leader, ..Observations::new(self.all.iter().map(observe)) }
    }
}

fn describe(
    id: MemberId,
    sources: Sources,
    list: Option<&MemberList>,
    heard: &[Heard],
    stated: Option<&StatedVersion>,
) -> MemberStatus {
    let listed = list.and_then(|list| list.member(id));
    let mut about: Vec<&Heard> = heard.iter().filter(|heard| heard.member == Some(id)).collect();
    sort_by_key(&mut about, |heard| (!heard.is_current, heard.report.age_ms));
    let all = || about.iter().map(|heard| heard.report);
    let current = || about.iter().filter(|heard| heard.is_current).map(|heard| heard.report);

    let is_learner = listed
        .and_then(|member| member.is_learner)
        .or_else(|| unanimous(sources.live_lists().filter_map(|list| list.member(id)?.is_learner)))
        .or_else(|| all().find_map(|report| report.is_learner))
        .or(heard.iter().any(|heard| heard.is_current && heard.report.leader == Some(id)).then_some(false));
    let on_disk = || sources.disks().find(|disk| disk.member_id == Some(id))?.binary_version.clone();
    let reported = all().find_map(|report| report.binary_version.clone()).or_else(on_disk);
    MemberStatus {
        id,
        name: listed.map(|member| member.name.clone()),
        peer_urls: listed.map(|member| member.peer_urls.clone()),
        client_urls: listed.map(|member| member.client_urls.clone()),
        is_learner,
        up: None,
        endpoints: distinct(all().filter_map(|report| report.endpoint.clone())),
        binary_version: match stated {
            Some(stated) => stated.exact().cloned().or(reported.filter(|release| release.line() == stated.version)),
            None => reported,
        },
        raft_term: current().find_map(|report| report.raft_term),
        raft_index: current().find_map(|report| report.raft_index),
        errors: distinct(current().flat_map(|report| &report.errors).filter(|error| !is_from_learner(error)).cloned()),
        reachable: Proof::default(),
        in_touch: Proof::default(),
        reliable: Proof::default(),
        heard_by_leader: None,
        db_size: current().find_map(|report| report.db_size),
        db_size_in_use: current().find_map(|report| report.db_size_in_use),
        db_quota: all().find_map(|report| report.db_quota),
    }
}

/// The believed list's if it has them. Another list may be older or newer, so a present member is left out.
fn removed_ids(sources: Sources, list: Option<&MemberList>, members: &[MemberId]) -> Option<Vec<MemberId>> {
    let ids: BTreeSet<MemberId> = match list.and_then(|list| list.removed_ids.as_ref()) {
        Some(ids) => ids.iter().copied().collect(),
        None => {
            let mut known = sources.lists().filter_map(|list| list.removed_ids.as_ref()).peekable();
            known.peek()?;
            known.flatten().copied().filter(|id| !members.contains(id)).collect()
        }
    };
    Some(ids.into_iter().collect())
}

impl Names for Members<'_> {
    fn names(&self) -> impl Iterator<Item = (MemberId, &str)> {
        self.all.iter().map(|member| (member.id, member.name.as_deref().unwrap_or_default()))
    }
}

impl Directory for Members<'_> {
    fn urls(&self, id: MemberId) -> Vec<&str> {
        let Some(member) = self.get(id) else { return Vec::new() };
        let listed = member.peer_urls.iter().chain(&member.client_urls).flatten();
        listed.chain(&member.endpoints).map(String::as_str).collect()
    }

    /// A disk beside a running cluster may be older than a member that has come and gone.
    fn knows_retired(&self) -> bool {
        self.list.is_some_and(|list| list.removed_ids.is_some())
    }

    fn is_retired(&self, id: MemberId) -> bool {
        self.removed_ids.as_ref().is_some_and(|ids| ids.contains(&id))
    }
}
