//! When the sources describe several clusters: whether anything settles which is meant.
//!
//! Being the most named settles nothing, since one stray endpoint leads to all of its cluster.

use std::collections::BTreeSet;

use super::health::owner;
use super::lists::find;
use super::picture::Picture;
use super::resolve::{Directory, fits, read_ids};
use crate::inspect::{ListedMember, MemberList, Origin};
use crate::{ClusterId, MemberId};

pub(crate) const UNSETTLED: &str = "The sources describe more than one cluster, and nothing settles which is meant.";
pub(crate) const SETTLE: &str =
    "Give the sources of one cluster only. If a stray process answers at a member's address, stop it.";

/// Another cluster in the sources.
struct Rival<'a> {
    lists: Vec<&'a MemberList>,
    /// The IDs that answered for it, or whose data was read.
    seen: Vec<MemberId>,
    /// Our members in whose place it was found.
    displaced: Vec<MemberId>,
}

impl Rival<'_> {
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
}

impl Picture<'_> {
    /// Whether work on these members, as the caller gave them, can only mean the believed cluster.
    ///
    /// `arriving` are the peer URLs of the newcomer that replaces them.
    pub(crate) fn is_settled(&self, targets: &[&str], arriving: &[String]) -> bool {
        let settles = |rival: &Rival, text: &str| match self.resolve(text) {
            Ok(id) => {
                let is_squatted = rival.lone_urls().is_some() && rival.displaced.contains(&id);
                is_squatted || (!rival.displaced.is_empty() && !rival.names(text))
            }
            // The member has been removed, and the stray is still there.
            Err(_) if arriving.is_empty() => !rival.lists.is_empty() && !rival.names(text),
            Err(_) => {
                let is_in_place = |urls: &[String]| urls.iter().any(|url| arriving.contains(url));
                !read_ids(text).is_empty() && rival.lone_urls().is_some_and(is_in_place)
            }
        };
        self.rivals().iter().all(|rival| !targets.is_empty() && targets.iter().all(|text| settles(rival, text)))
    }

    fn rivals(&self) -> Vec<Rival<'_>> {
        let (sources, evidence) = (self.sources, self.sources.evidence);
        let ids = (evidence.lists.iter().map(|list| list.cluster_id))
            .chain(evidence.endpoints.iter().map(|report| report.cluster_id))
            .chain(evidence.disks.iter().map(|disk| disk.cluster_id));
        let ids: BTreeSet<ClusterId> = ids.filter(|&id| !sources.is_ours(id)).flatten().collect();
        // A table has no cluster ID, but a list with none of our members is another cluster's.
        let is_apart = |list: &&MemberList| {
            let is_unrelated = list.members.iter().all(|member| self.member(member.id).is_none());
            list.origin == Origin::Live && list.cluster_id.is_none() && !list.members.is_empty() && is_unrelated
        };
        let unnamed = sources.lists().filter(is_apart);
        let unnamed = unnamed.map(|list| Rival { lists: vec![list], seen: Vec::new(), displaced: Vec::new() });
        ids.into_iter().map(|id| self.rival(id)).chain(unnamed).collect()
    }

    fn rival(&self, id: ClusterId) -> Rival<'_> {
        let evidence = self.sources.evidence;
        let is_its = |list: &&MemberList| list.cluster_id.or_else(|| self.sources.disk(list)?.cluster_id) == Some(id);
        let lists: Vec<&MemberList> = evidence.lists.iter().filter(is_its).collect();
        let reports = || evidence.endpoints.iter().filter(|report| report.cluster_id == Some(id));
        let disks = evidence.disks.iter().filter(|disk| disk.cluster_id == Some(id)).map(|disk| disk.member_id);
        let speakers = reports().map(|report| report.member_id).chain(lists.iter().map(|list| list.reported_by));
        let seen: Vec<MemberId> = speakers.chain(disks).flatten().collect::<BTreeSet<_>>().into_iter().collect();

        let entries = seen.iter().filter_map(|&id| lists.iter().find_map(|list| find(list, id)));
        let taken: BTreeSet<&String> = entries.flat_map(|member| &member.peer_urls).collect();
        let mut displaced =
            self.select(|m| m.up != Some(true) && m.peer_urls.iter().flatten().any(|url| taken.contains(url)));
        let owners = reports().filter_map(|report| owner(report, self.list?));
        displaced.extend(owners.filter(|&id| self.member(id).is_some_and(|member| member.up != Some(true))));
        Rival { lists, seen, displaced }
    }
}
