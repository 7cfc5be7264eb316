//! Why the believed member list may not be the cluster's. While there is a doubt, nothing is called safe.

use std::collections::BTreeSet;

use super::attribution::{Heard, current};
use super::directory::Directory;
use super::leadership::Leadership;
use super::members::{MemberStatus, Members};
use super::proof::Basis;
use super::sources::{Sources, differences};
use super::versions::Versions;
use crate::inspect::read::evidence::{LoggedMessage, MemberList, Origin};
use crate::inspect::read::stated_version::plain;
use crate::value::release::Behaviour;
use crate::value::sort::distinct;
use crate::{MemberId, Version};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ListDoubt {
    /// No source lists the members.
    NoList,
    /// Another running member's list differs about these members, and may be the newer one.
    Disputed { members: Vec<MemberId>, by: Option<MemberId> },
    /// Only these members gave the list, and they lack entries that the others have.
    Outdated(Vec<MemberId>),
    /// etcdctl reported a change of these members, which the list does not show.
    Superseded(Vec<MemberId>),
    /// These are running, and not listed.
    Unlisted(Vec<MemberId>),
    /// The list and their own status disagree about whether these are learners.
    Roles(Vec<MemberId>),
    /// The list comes from a backend, which a cluster of this version does not go by.
    UnusedBackend(Version),
}

pub(super) fn find(
    sources: Sources,
    members: &Members,
    heard: &[Heard],
    leadership: &Leadership,
    versions: &Versions,
) -> Vec<ListDoubt> {
    let Some(list) = members.list else { return vec![ListDoubt::NoList] };
    let leader = leadership.leader();
    let is_leaders = leader.is_some() && list.reported_by == leader && list.origin == Origin::Live;
    let mut doubts = Vec::new();

    // The leader's list overrules one from a former member, or from a member that is out of touch.
    let is_overruled = |other: &MemberList| {
        let is_out = |id| members.get(id).is_none_or(|member| member.in_touch.holds == Some(false));
        is_leaders && other.reported_by.is_some_and(is_out)
    };
    for other in sources.live_lists().filter(|other| !is_overruled(other)) {
        let members = differences(list, other);
        doubts.extend((!members.is_empty()).then_some(ListDoubt::Disputed { members, by: other.reported_by }));
    }

    let is_cut_off = |member: &&MemberStatus| {
        matches!(member.in_touch.basis, Basis::NoLeader | Basis::OlderTerm) || member.reliable.basis == Basis::Behind
    };
    let is_outdated =
        |id: Option<MemberId>| members.get(id?).filter(is_cut_off).filter(|it| !has_all(it, members)).and(id);
    let outdated: Option<BTreeSet<MemberId>> = listers(sources, list).map(is_outdated).collect();
    let outdated = outdated.filter(|ids| !ids.is_empty() && leadership.has_signs_of_leader());
    doubts.extend(outdated.map(|ids| ListDoubt::Outdated(ids.into_iter().collect())));

    let changed = changed_since(list, &sources.evidence.messages);
    doubts.extend((!changed.is_empty()).then(|| ListDoubt::Superseded(changed.into_iter().collect())));

    let mut unlisted = members.strangers.clone();
    unlisted.extend(leader.filter(|&id| members.get(id).is_none()));
    // It does not overrule a stranger that leads too, as a member of another cluster would.
    let leads = |id| current(heard).any(|heard| heard.report.leader == Some(id));
    unlisted.retain(|&id| !members.is_retired(id) && (!is_leaders || leads(id)));
    doubts.extend((!unlisted.is_empty()).then(|| ListDoubt::Unlisted(unlisted.into_iter().collect())));

    let says = |id, role| current(heard).any(|heard| heard.member == Some(id) && heard.report.is_learner == Some(role));
    let conflicts = members.select(|member| member.is_learner.is_some_and(|is_learner| says(member.id, !is_learner)));
    doubts.extend((!conflicts.is_empty()).then_some(ListDoubt::Roles(conflicts)));

    let release = members.releases().min().or(versions.stated.as_ref().map(|stated| &stated.version));
    let is_repaired = release.is_some_and(|release| Behaviour::RepairsBackend.is_in(&plain(release)));
    let old = versions.cluster.clone().filter(|version| !Behaviour::LoadsBackend.is_in(version));
    doubts.extend(old.filter(|_| list.origin == Origin::Backend && !is_repaired).map(ListDoubt::UnusedBackend));
    doubts
}

/// The members with a reported change that the list lacks. A removal or a promotion is never undone, whatever the order.
fn changed_since(list: &MemberList, messages: &[LoggedMessage]) -> BTreeSet<MemberId> {
    let removed = distinct(messages.iter().filter(|it| it.kind == LoggedMessage::REMOVED).map(|it| it.peer_id));
    let is_missed =
        |change: &&LoggedMessage| match (change.kind.as_str(), change.peer_id.and_then(|id| list.member(id))) {
            (LoggedMessage::ADDED, None) => !change.is_past && removed.binary_search(&change.peer_id).is_err(),
            (LoggedMessage::REMOVED, Some(_)) => true,
            (LoggedMessage::PROMOTED, Some(member)) => member.is_learner == Some(true),
            (LoggedMessage::UPDATED, Some(_)) => !change.is_past && change.source == list.source,
            _ => false,
        };
    messages.iter().filter(is_missed).filter_map(|change| change.peer_id).collect()
}

/// Whether the list may come from a member that has missed a change. A table does not say who gave it.
pub(crate) fn may_be_outdated(sources: Sources, members: &Members) -> bool {
    // The one entry that a follower lacks may be a change, and a learner seems to be in touch even when it is cut off.
    let is_current = |member: &MemberStatus| {
        member.reliable.holds == Some(true) && has_all(member, members) && !may_be_behind_unheard(member, members)
    };
    let may_answer = |member: &&MemberStatus| member.reachable.holds != Some(false) && !member.is_nameless();
    let vouches = |lister: Option<MemberId>| match lister {
        Some(id) => members.get(id).is_some_and(is_current),
        None => members.all.iter().filter(may_answer).all(is_current),
    };
    members.list.is_some_and(|list| list.origin == Origin::Live && !listers(sources, list).any(vouches))
}

/// Who gave each running member's list that agrees with this one, where that is known.
fn listers<'a>(sources: Sources<'a>, list: &'a MemberList) -> impl Iterator<Item = Option<MemberId>> {
    sources.live_lists().filter(move |other| differences(list, other).is_empty()).map(|other| other.reported_by)
}

/// Whether a voter that may be running, such as a leader that is out of our reach, gave no index to compare with.
fn may_be_behind_unheard(member: &MemberStatus, members: &Members) -> bool {
    let is_unheard =
        |other: &MemberStatus| other.may_vote() && other.in_touch.holds != Some(false) && other.raft_index.is_none();
    member.raft_index.is_some() && members.all.iter().any(is_unheard)
}

/// Whether no member is known to have committed more.
fn has_all(member: &MemberStatus, members: &Members) -> bool {
    members.all.iter().all(|other| other.raft_index <= member.raft_index)
}
