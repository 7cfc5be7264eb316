//! Which cluster the sources are about, and which of its member lists to believe.

use std::collections::BTreeSet;

use crate::inspect::read::evidence::{Disk, EndpointReport, Evidence, MemberList, Origin};
use crate::value::release::Behaviour;
use crate::value::sort::distinct;
use crate::{ClusterId, MemberId, Version};

/// The sources that speak of one cluster.
#[derive(Clone, Copy)]
pub(crate) struct Sources<'a> {
    pub(crate) evidence: &'a Evidence,
    pub(crate) cluster_id: Option<ClusterId>,
}

impl<'a> Sources<'a> {
    /// Takes the cluster that most of the best sources name: running members' lists, else endpoints, else any.
    pub(crate) fn new(evidence: &'a Evidence) -> Self {
        let listed = |wanted: fn(Origin) -> bool| -> Vec<ClusterId> {
            evidence.lists.iter().filter(|list| wanted(list.origin)).filter_map(|list| list.cluster_id).collect()
        };
        let live = listed(|origin| matches!(origin, Origin::Live | Origin::JoinFailure));
        let endpoints: Vec<ClusterId> = evidence.endpoints.iter().filter_map(|report| report.cluster_id).collect();
        let mut stored = listed(|origin| matches!(origin, Origin::Backend | Origin::Log));
        stored.extend(evidence.disks.iter().filter_map(|disk| disk.cluster_id));
        let support = |id: &ClusterId| [&live, &endpoints, &stored].map(|ids| ids.iter().filter(|&o| o == id).count());
        let candidates = distinct(live.iter().chain(&endpoints).chain(&stored).copied());
        Self { evidence, cluster_id: candidates.into_iter().max_by_key(support) }
    }

    pub(crate) fn is_ours(&self, id: Option<ClusterId>) -> bool {
        id.is_none() || id == self.cluster_id
    }

    pub(crate) fn lists(self) -> impl Iterator<Item = &'a MemberList> {
        self.evidence
            .lists
            .iter()
            .filter(move |list| self.is_ours(list.cluster_id.or_else(|| self.disk(list)?.cluster_id)))
    }

    pub(crate) fn live_lists(self) -> impl Iterator<Item = &'a MemberList> {
        self.lists().filter(|list| list.origin == Origin::Live)
    }

    /// A health check names no cluster, but a status from the same endpoint does.
    pub(super) fn reports(self) -> impl Iterator<Item = &'a EndpointReport> {
        let all = &self.evidence.endpoints;
        let foreign: Vec<&EndpointReport> = all.iter().filter(|report| !self.is_ours(report.cluster_id)).collect();
        all.iter().filter(move |report| match report.member_id {
            Some(_) => self.is_ours(report.cluster_id),
            None => self.is_ours(report.cluster_id) && !foreign.iter().any(|other| report.shares_endpoint(other)),
        })
    }

    pub(crate) fn disks(self) -> impl Iterator<Item = &'a Disk> {
        self.evidence.disks.iter().filter(move |disk| self.is_ours(disk.cluster_id))
    }

    pub(crate) fn disk(self, list: &MemberList) -> Option<&'a Disk> {
        self.evidence.disks.iter().find(|disk| disk.source == list.source && list.is_stored())
    }

    /// The list that the release would load from the same disk. An unknown release is told from the disk.
    pub(crate) fn is_trusted(self, list: &MemberList, release: Option<&Version>) -> bool {
        let disk = self.disk(list);
        let on_disk = disk.into_iter().flat_map(|disk| disk.binary_version.iter().chain(&disk.storage_version));
        let same_disk = self.lists().filter(|other| other.source == list.source);
        let written_by = on_disk.chain(same_disk.filter_map(|other| other.cluster_version.as_ref())).max();
        let trusts_backend = release.or(written_by).is_some_and(|version| Behaviour::LoadsBackend.is_in(version))
            || (release.is_none() && disk.is_some_and(|disk| disk.loads_backend == Some(true)));
        list.origin == if trusts_backend { Origin::Backend } else { Origin::Log }
    }

    /// A running cluster before any disk, its leader before the rest; of disks the newest store that etcd would load.
    pub(crate) fn believed(self, leader: Option<MemberId>, release: Option<&Version>) -> Option<&'a MemberList> {
        let lists: Vec<&MemberList> = self.lists().filter(|list| !list.members.is_empty()).collect();
        let rank = |list: &&MemberList| {
            let is_live = list.origin == Origin::Live;
            let index = self.disk(list).and_then(|disk| disk.commit_index.max(disk.consistent_index));
            let seconders = lists.iter().filter(|other| other.origin == list.origin && same_members(list, other));
            (
                (is_live, is_live && leader.is_some() && list.reported_by == leader),
                (list.origin == Origin::JoinFailure, list.is_stored() && self.is_trusted(list, release), index),
                (seconders.count(), list.members.iter().filter(|member| !member.name.is_empty()).count()),
            )
        };
        lists.iter().copied().rev().max_by_key(rank)
    }
}

/// The members that only one list has, or that have another role or other peer URLs in each.
pub(crate) fn differences(a: &MemberList, b: &MemberList) -> Vec<MemberId> {
    let differs = |id: &MemberId| match (a.member(*id), b.member(*id)) {
        (Some(a), Some(b)) => {
            a.is_learner.zip(b.is_learner).is_some_and(|(a, b)| a != b)
                || distinct(&a.peer_urls) != distinct(&b.peer_urls)
        }
        _ => true,
    };
    let ids: BTreeSet<MemberId> = a.members.iter().chain(&b.members).map(|member| member.id).collect();
    ids.into_iter().filter(differs).collect()
}

fn same_members(a: &MemberList, b: &MemberList) -> bool {
    a.members.len() == b.members.len() && differences(a, b).is_empty()
}
