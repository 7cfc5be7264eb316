//! The damage that etcd's own bugs leave in a backend, which it goes by from 3.6 on.

use super::members::Members;
use super::sources::{Sources, differences};
use crate::MemberId;
use crate::inspect::read::evidence::{ListedMember, MemberList, Origin};
use crate::value::release::Behaviour;

pub(crate) struct Damage<'a> {
    pub(crate) kind: DamageKind<'a>,
    pub(crate) backend: &'a MemberList,
    pub(crate) members: Vec<MemberId>,
}

/// A list in one of these is the one that the backend should match: the v2 store beside it, or the running cluster's.
#[derive(Clone, Copy)]
pub(crate) enum DamageKind<'a> {
    /// The backend lists former members.
    Zombies(&'a MemberList),
    /// It has voters as learners.
    StaleLearners(&'a MemberList),
    /// It differs in some other way.
    Other(&'a MemberList),
    /// It has learners that vote in its own Raft configuration. etcd never demotes, so it missed their promotion.
    VotingLearners,
    /// It has several learners, which no release before 3.6 allows.
    TooManyLearners,
}

pub(super) fn find_damage<'a>(sources: Sources<'a>, members: &Members<'a>) -> Vec<Damage<'a>> {
    let mut damage = Vec::new();
    for backend in sources.lists().filter(|list| list.origin == Origin::Backend) {
        let log = sources.lists().find(|list| list.origin == Origin::Log && list.source == backend.source);
        // From 3.6 on the running list is the backend's, so a difference only shows the file's age.
        let is_old = backend.cluster_version.as_ref().is_none_or(|version| !Behaviour::LoadsBackend.is_in(version));
        let found = match log.or(members.list.filter(|list| list.origin == Origin::Live && is_old)) {
            Some(reference) => compare(backend, reference),
            None if is_old => vec![inspect_alone(backend, sources)],
            None => Vec::new(),
        };
        let found = found.into_iter().filter(|(_, members)| !members.is_empty());
        damage.extend(found.map(|(kind, members)| Damage { kind, backend, members }));
    }
    damage
}

fn compare<'a>(backend: &MemberList, reference: &'a MemberList) -> Vec<(DamageKind<'a>, Vec<MemberId>)> {
    let zombies = backend.select(|member| reference.member(member.id).is_none());
    let votes = |member: &ListedMember| reference.member(member.id).is_some_and(|real| real.is_learner == Some(false));
    let stale = backend.select(|member| member.is_learner == Some(true) && votes(member));
    let mut rest = differences(backend, reference);
    rest.retain(|id| reference.origin == Origin::Log && !zombies.contains(id) && !stale.contains(id));
    vec![
        (DamageKind::Zombies(reference), zombies),
        (DamageKind::StaleLearners(reference), stale),
        (DamageKind::Other(reference), rest),
    ]
}

fn inspect_alone<'a>(backend: &MemberList, sources: Sources) -> (DamageKind<'a>, Vec<MemberId>) {
    let learners = backend.select(|member| member.is_learner == Some(true));
    let raft = sources.disk(backend).and_then(|disk| disk.configuration.as_ref());
    let voting: Vec<MemberId> =
        learners.iter().copied().filter(|&id| raft.is_some_and(|raft| raft.is_voter(id))).collect();
    if voting.is_empty() && learners.len() > 1 && backend.cluster_version.is_some() {
        (DamageKind::TooManyLearners, learners)
    } else {
        (DamageKind::VotingLearners, voting)
    }
}
