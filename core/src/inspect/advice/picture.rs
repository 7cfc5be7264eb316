//! All the evidence, reconciled into one picture of one cluster.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::health::{Reports, unanimous};
use super::lists::{self, Sources};
use super::resolve::Directory;
use super::spelling::Spelled;
use super::words::{Names, agree};
use crate::inspect::{AdviceOptions, EndpointReport, Evidence, ListedMember, MemberList, Origin};
use crate::value::limits::{self, Limit};
use crate::{Error, MemberId, Observations, Result, Rules, Version, quorum};

const LISTS: Limit = Limit::new("member lists in the evidence", 256);
const LISTED: Limit = Limit::new("members in all lists together", 4096);
const URLS: Limit = Limit::new("URLs in all lists together", 16_384);
const REPORTS: Limit = Limit::new("endpoint reports in the evidence", 256);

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
    /// Whether it is running and in touch with the others.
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
}

impl MemberStatus {
    pub(crate) fn is_nameless(&self) -> bool {
        self.name.as_deref() == Some("")
    }

    /// Some releases lose the name of a member that has long been running.
    pub(crate) fn is_unstarted(&self) -> bool {
        self.is_nameless() && self.up == Some(false) && self.raft_index.is_none()
    }

    pub(crate) fn shares_peer_url(&self, other: &Self) -> bool {
        let theirs = other.peer_urls.as_deref().unwrap_or_default();
        self.id != other.id && self.peer_urls.iter().flatten().any(|url| theirs.contains(url))
    }
}

/// One cluster as the evidence and the options show it. `None` is unknown.
pub(crate) struct Picture<'a> {
    pub(crate) sources: Sources<'a>,
    pub(crate) reports: Reports<'a>,
    pub(crate) options: &'a AdviceOptions,
    /// The list that is believed. Without one, `members` are only those that answered.
    pub(crate) list: Option<&'a MemberList>,
    /// In ascending order of ID.
    pub(crate) members: Vec<MemberStatus>,
    pub(crate) removed_ids: Option<Vec<MemberId>>,
    pub(crate) leader: Option<MemberId>,
    pub(crate) via: Option<MemberId>,
    /// The members that the options count as down.
    pub(crate) planned_down: Vec<MemberId>,
    /// The release in the options.
    pub(crate) stated_release: Option<Spelled>,
    pub(crate) cluster_version: Option<Version>,
    pub(crate) downgrade_enabled: Option<bool>,
    pub(crate) downgrade_target: Option<Version>,
    pub(crate) assumptions: Vec<String>,
}

impl<'a> Picture<'a> {
    pub(crate) fn new(evidence: &'a Evidence, options: &'a AdviceOptions) -> Result<Self> {
        check_size(evidence)?;
        let stated_release = options.etcd_version.as_deref().map(Spelled::read).transpose()?;
        stated_release.iter().try_for_each(|stated| Rules::etcd(stated.version.clone()).map(drop))?;

        let sources = Sources::new(evidence);
        let reports = Reports::new(sources, options.max_age_ms.unwrap_or(Observations::default().max_age_ms));
        let leader = reports.leader();
        let list = sources.believed(leader, stated_release.as_ref().map(|stated| &stated.version));
        let mut picture = Self {
            sources,
            reports,
            options,
            list,
            members: Vec::new(),
            removed_ids: None,
            leader,
            via: None,
            planned_down: Vec::new(),
            stated_release,
            cluster_version: None,
            downgrade_enabled: None,
            downgrade_target: None,
            assumptions: Vec::new(),
        };
        picture.read_members()?;
        picture.read_removed_ids();
        picture.read_versions();
        picture.apply_options()?;
        Ok(picture)
    }

    pub(crate) fn member(&self, id: MemberId) -> Option<&MemberStatus> {
        self.members.iter().find(|member| member.id == id)
    }

    pub(crate) fn select(&self, wanted: impl Fn(&MemberStatus) -> bool) -> Vec<MemberId> {
        self.members.iter().filter(|member| wanted(member)).map(|member| member.id).collect()
    }

    /// Running members' lists, the believed one included.
    pub(crate) fn live_lists(&self) -> impl Iterator<Item = &'a MemberList> {
        self.sources.lists().filter(|list| list.origin == Origin::Live)
    }

    fn read_members(&mut self) -> Result<()> {
        let subjects =
            self.reports.ours().filter_map(|report| Some((self.reports.subject(report, self.list)?, report)));
        let subjects: Vec<(MemberId, &EndpointReport)> = subjects.collect();
        let mut ids: Vec<MemberId> = match self.list {
            Some(list) => list.members.iter().map(|member| member.id).collect(),
            None => BTreeSet::from_iter(subjects.iter().map(|&(id, _)| id)).into_iter().collect(),
        };
        ids.sort_unstable();
        if let Some(twins) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::DuplicateMemberId { id: twins[0] });
        }

        let mut unheard = Vec::new();
        for id in ids {
            let about: Vec<&EndpointReport> = subjects.iter().filter(|s| s.0 == id).map(|s| s.1).collect();
            if about.is_empty() {
                unheard.push(id);
            }
            self.members.push(self.describe(id, self.list.and_then(|list| lists::find(list, id)), about));
        }
        self.judge_unheard(&unheard);
        self.doubt_silence(&subjects);
        if subjects.iter().any(|(_, report)| report.age_ms.is_none()) {
            self.assumptions.push("Health read from a file counts as current.".into());
        }
        Ok(())
    }

    fn describe(&self, id: MemberId, listed: Option<&ListedMember>, mut about: Vec<&EndpointReport>) -> MemberStatus {
        about.sort_by_key(|report| report.age_ms);
        let fresh = || about.iter().filter(|report| self.reports.is_fresh(report));
        let is_learner = listed
            .and_then(|member| member.is_learner)
            .or_else(|| unanimous(self.live_lists().filter_map(|list| lists::find(list, id)?.is_learner)))
            .or_else(|| about.iter().find_map(|report| report.is_learner))
            .or((self.leader == Some(id)).then_some(false));
        let on_disk = || self.sources.disks().find(|disk| disk.member_id == Some(id))?.binary_version.clone();
        let reported = about.iter().find_map(|report| report.binary_version.clone()).or_else(on_disk);
        let expected = |error: &&String| !error.contains("not supported for learner");
        let distinct = |texts: BTreeSet<&String>| texts.into_iter().cloned().collect();
        MemberStatus {
            id,
            name: listed.map(|member| member.name.clone()),
            peer_urls: listed.map(|member| member.peer_urls.clone()),
            client_urls: listed.map(|member| member.client_urls.clone()),
            is_learner,
            up: self.reports.is_up(&about, is_learner),
            endpoints: distinct(about.iter().filter_map(|report| report.endpoint.as_ref()).collect()),
            binary_version: match &self.stated_release {
                Some(stated) => stated.exact().cloned().or(reported.filter(|v| v.line() == stated.version)),
                None => reported,
            },
            raft_term: fresh().find_map(|report| report.raft_term),
            raft_index: fresh().find_map(|report| report.raft_index),
            errors: distinct(fresh().flat_map(|report| &report.errors).filter(expected).collect()),
        }
    }

    /// A member that nobody asked may still be known to be down.
    fn judge_unheard(&mut self, unheard: &[MemberId]) {
        let displaced = self.reports.displaced(self.list);
        let running: Vec<MemberStatus> = self.members.iter().filter(|m| m.up == Some(true)).cloned().collect();
        // Some releases never write a name to the backend.
        let names_are_kept = self.list.is_some_and(|list| list.origin != Origin::Backend);
        let mut assumed = Vec::new();
        for member in self.members.iter_mut().filter(|member| unheard.contains(&member.id)) {
            let is_supplanted = displaced.contains(&member.id) || running.iter().any(|up| up.shares_peer_url(member));
            if is_supplanted || (member.is_nameless() && (names_are_kept || self.options.assume_up)) {
                member.up = Some(false);
            } else if self.options.assume_up {
                member.up = Some(true);
                assumed.push(member.id);
            }
        }
        let planned: Vec<MemberId> = self.options.down.iter().filter_map(|text| self.resolve(text).ok()).collect();
        assumed.retain(|id| !planned.contains(id));
        if !assumed.is_empty() {
            let (who, count) = (self.labels(&assumed), agree(&assumed, "counts", "count"));
            self.assumptions.push(format!("With no health data, {who} {count} as up, as asked."));
        }
    }

    /// A voter has a leader only while there is a quorum, give or take an election timeout. If that takes voters
    /// that the host cannot reach, as through a tunnel, to report the quorum lost would invite a needless recovery.
    fn doubt_silence(&mut self, subjects: &[(MemberId, &EndpointReport)]) {
        let voters = || self.members.iter().filter(|member| member.is_learner == Some(false));
        let is_led = subjects.iter().any(|&(id, report)| {
            let is_live = report.age_ms.is_some() && self.reports.is_fresh(report);
            is_live && self.leader.is_some() && report.leader == self.leader && voters().any(|voter| voter.id == id)
        });
        let is_short = voters().filter(|member| member.up != Some(false)).count() < quorum(voters().count());
        let is_silent =
            |id| unanimous(subjects.iter().filter(|s| s.0 == id).map(|s| s.1.answered)) == Some(Some(false));
        if is_led && is_short {
            self.members.iter_mut().filter(|member| is_silent(member.id)).for_each(|member| member.up = None);
        }
    }

    fn read_removed_ids(&mut self) {
        let believed = self.list.filter(|list| list.removed_ids.is_some());
        let lists: Vec<&MemberList> = believed.map_or_else(|| self.sources.lists().collect(), |list| vec![list]);
        if lists.iter().any(|list| list.removed_ids.is_some()) {
            let ids = lists.iter().flat_map(|list| list.removed_ids.iter().flatten().copied());
            let ids: BTreeSet<MemberId> = ids.filter(|&id| believed.is_some() || self.member(id).is_none()).collect();
            self.removed_ids = Some(ids.into_iter().collect());
        }
    }

    /// What runs now comes before any disk, and the leader before the rest.
    fn read_versions(&mut self) {
        let mut reports: Vec<&EndpointReport> = self.reports.ours().collect();
        reports.sort_by_key(|report| (self.reports.subject(report, self.list) != self.leader, report.age_ms));
        // The v2 store has no downgrade state, so the other store of the same disk is asked too.
        let same_source = self.sources.lists().filter(|list| self.list.is_some_and(|own| own.source == list.source));
        let lists: Vec<&MemberList> = self.list.into_iter().chain(same_source).chain(self.sources.lists()).collect();
        let is_running = !reports.is_empty() && self.list.is_some_and(|list| !lists::is_stored(list));
        let lists = || lists.iter().filter(|list| !(is_running && lists::is_stored(list)));

        let versions = reports.iter().map(|r| &r.cluster_version).chain(lists().map(|list| &list.cluster_version));
        self.cluster_version = versions.flatten().next().cloned();
        let reported = reports.iter().map(|report| (report.downgrade_enabled, &report.downgrade_target));
        let states: Vec<_> = reported.chain(lists().map(|l| (l.downgrade_enabled, &l.downgrade_target))).collect();
        self.downgrade_enabled = states.iter().find_map(|&(enabled, _)| enabled);
        if self.downgrade_enabled == Some(true) {
            self.downgrade_target = states.iter().find_map(|&(_, target)| target.clone());
        }
    }

    fn apply_options(&mut self) -> Result<()> {
        let down = self.options.down.iter().map(|text| self.resolve(text)).collect::<Result<Vec<_>>>()?;
        for member in self.members.iter_mut().filter(|member| down.contains(&member.id)) {
            member.up = Some(false);
        }
        if !down.is_empty() {
            let (who, count) = (self.labels(&down), agree(&down, "counts", "count"));
            self.assumptions.push(format!("{who} {count} as down, as asked."));
        }
        self.planned_down = down;
        self.via = self.options.via.as_deref().map(|text| self.resolve(text)).transpose()?;
        Ok(())
    }
}

impl Names for Picture<'_> {
    fn names(&self) -> impl Iterator<Item = (MemberId, &str)> {
        self.members.iter().map(|member| (member.id, member.name.as_deref().unwrap_or_default()))
    }
}

impl Directory for Picture<'_> {
    fn urls(&self, id: MemberId) -> Vec<&str> {
        let Some(member) = self.member(id) else { return Vec::new() };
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

fn check_size(evidence: &Evidence) -> Result<()> {
    LISTS.check(evidence.lists.len().max(evidence.disks.len()))?;
    REPORTS.check(evidence.endpoints.len())?;
    evidence.lists.iter().try_for_each(|list| limits::MEMBERS.check(list.members.len()))?;
    let members = evidence.lists.iter().flat_map(|list| &list.members);
    LISTED.check(members.clone().count())?;
    URLS.check(members.map(|member| member.peer_urls.len() + member.client_urls.len()).sum())
}
