//! When the sources describe several clusters: whether anything settles which is meant.
//!
//! Being the most named settles nothing, since one stray endpoint leads to all of its cluster.

use std::collections::BTreeSet;

use super::attribution::owner;
use super::directory::{Directory, fits, read_ids};
use super::members::Members;
use super::sources::Sources;
use crate::inspect::read::evidence::{ListedMember, MemberList, Origin};
use crate::value::sort::distinct;
use crate::{ClusterId, MemberId};

/// Another cluster in the sources.
pub(crate) struct OtherCluster<'a> {
    lists: Vec<&'a MemberList>,
    /// The IDs that answered for it, or whose data was read.
    seen: Vec<MemberId>,
    /// Our members in whose place it was found.
    displaced: Vec<MemberId>,
}

impl OtherCluster<'_> {
    fn members(&self) -> impl Iterator<Item = &ListedMember> {
        self.lists.iter().flat_map(|list| &list.members)
    }

    fn names(&self, text: &str) -> bool {
        let is_meant = |member: &ListedMember| {
            fits(text, member.id, &member.name, member.peer_urls.iter().chain(&member.client_urls).map(String::as_str))
        };
        self.members().any(is_meant)
    }

    /// The peer URLs of its one process, if it has never had another, as after a wrong start as `new`.
    fn lone_urls(&self) -> Option<&[String]> {
        let started = self.members().filter(|member| !member.client_urls.is_empty()).map(|member| member.id);
        let ids: BTreeSet<MemberId> = started.chain(self.seen.iter().copied()).collect();
        self.members().find(|member| ids.len() == 1 && ids.contains(&member.id)).map(|m| m.peer_urls.as_slice())
    }

    /// Whether work on these members, as the caller gave them, can only mean the believed cluster and not this one.
    ///
    /// `arriving` are the peer URLs of the newcomer that replaces them.
    pub(crate) fn is_ruled_out(&self, ours: &Members, targets: &[&str], arriving: &[String]) -> bool {
        let settles = |text: &&str| match ours.resolve(text) {
            Ok(id) => {
                let is_squatted = self.lone_urls().is_some() && self.displaced.contains(&id);
                is_squatted || (!self.displaced.is_empty() && !self.names(text))
            }
            // The member has been removed, and the stray is still there.
            Err(_) if arriving.is_empty() => !self.lists.is_empty() && !self.names(text),
            Err(_) => {
                let is_in_place = |urls: &[String]| urls.iter().any(|url| arriving.contains(url));
                !read_ids(text).is_empty() && self.lone_urls().is_some_and(is_in_place)
            }
        };
        !targets.is_empty() && targets.iter().all(settles)
    }
}

pub(super) fn find<'a>(sources: Sources<'a>, ours: &Members) -> Vec<OtherCluster<'a>> {
    let evidence = sources.evidence;
    let ids = (evidence.lists.iter().map(|list| list.cluster_id))
        .chain(evidence.endpoints.iter().map(|report| report.cluster_id))
        .chain(evidence.disks.iter().map(|disk| disk.cluster_id));
    let ids = distinct(ids.filter(|&id| !sources.is_ours(id)).flatten());
    // A table has no cluster ID, but a list with none of our members is another cluster's.
    let is_apart = |list: &&MemberList| {
        let is_unrelated = list.members.iter().all(|member| ours.get(member.id).is_none());
        list.origin == Origin::Live && list.cluster_id.is_none() && !list.members.is_empty() && is_unrelated
    };
    let unnamed = sources.lists().filter(is_apart);
    let unnamed = unnamed.map(|list| OtherCluster { lists: vec![list], seen: Vec::new(), displaced: Vec::new() });
    ids.into_iter().map(|id| describe(id, sources, ours)).chain(unnamed).collect()
}

fn describe<'a>(id: ClusterId, sources: Sources<'a>, ours: &Members) -> OtherCluster<'a> {
    let evidence = sources.evidence;
    let is_its = |list: &&MemberList| list.cluster_id.or_else(|| sources.disk(list)?.cluster_id) == Some(id);
    let lists: Vec<&MemberList> = evidence.lists.iter().filter(is_its).collect();
    let reports = || evidence.endpoints.iter().filter(|report| report.cluster_id == Some(id));
    let disks = evidence.disks.iter().filter(|disk| disk.cluster_id == Some(id)).map(|disk| disk.member_id);
    let speakers = reports().map(|report| report.member_id).chain(lists.iter().map(|list| list.reported_by));
    let seen = distinct(speakers.chain(disks).flatten());

    let entries = seen.iter().filter_map(|&id| lists.iter().find_map(|list| list.member(id)));
    let taken = distinct(entries.flat_map(|member| &member.peer_urls));
    let at_client_url: Vec<MemberId> = reports().filter_map(|report| owner(report, ours.list?)).collect();
    let displaced = ours.select(|member| {
        let is_taken = member.peer_urls.iter().flatten().any(|url| taken.binary_search(&url).is_ok());
        member.reachable.holds != Some(true)
            && member.up != Some(true)
            && (is_taken || at_client_url.contains(&member.id))
    });
    OtherCluster { lists, seen, displaced }
}
