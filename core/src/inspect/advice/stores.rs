//! Findings from comparing sources: other clusters, other lists, and a member's two stores.

use std::collections::BTreeSet;

use super::lists::{self, TRUSTS_BACKEND, differences, find};
use super::picture::Picture;
use super::resolve::Directory;
use super::words::{Names, agree, list as join, printable};
use crate::inspect::{Finding, FindingCode as Code, ListedMember, MemberList, Origin};
use crate::{MemberId, Version};

/// The first release that deletes zombies from its backend.
pub(crate) const REPAIRS_BACKEND: Version = Version::new(3, 5, 26);

const ZOMBIE_ADVICE: &str = "On 3.5, run 3.5.26 or later on every member before going to 3.6; it deletes them. \
    On 3.6, remove each by its ID.";
const STALE_LEARNER_ADVICE: &str = "Run 3.5.24 or later on every member, then look at the data again. If the flag \
    remains, replace this member, or upgrade it to 3.6, which repairs the flag from the v2 store; 3.7 does not.";

impl Picture<'_> {
    /// Sources that contradict the believed list.
    pub(crate) fn source_findings(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.other_clusters());
        let Some(believed) = self.list else { return findings };
        let believed_source = printable(&believed.source);
        for other in self.sources.lists().filter(|other| other.source != believed.source || !lists::is_stored(other)) {
            let (ids, source) = (differences(believed, other), printable(&other.source));
            let message = format!("{source} and {believed_source} disagree about {}.", self.labels(&ids));
            if ids.is_empty() {
            } else if other.origin == Origin::Live {
                let advice = "Ask again, in case a change was under way. If it lasts, replace the member whose list \
                    differs from the leader's.";
                findings.push(Finding::new(Code::MemberListMismatch, ids, message, advice));
            } else if self.sources.is_trusted(other, None) {
                let advice = "A member that is only behind catches up when it starts. Do not recover from this data \
                    while newer data exists.";
                findings.push(Finding::new(Code::OutdatedDisk, ids, message, advice));
            }
        }

        let conflicts = self.role_conflicts();
        if !conflicts.is_empty() {
            let message = format!(
                "{believed_source} lists {} as voting, and its own status says learner.",
                self.labels(&conflicts)
            );
            let advice = "Ask again, in case a promotion was under way. If it lasts, replace that member.";
            findings.push(Finding::new(Code::MemberListMismatch, conflicts, message, advice));
        }

        let on_disk = self.sources.disks().filter_map(|disk| disk.member_id).filter(|&id| self.member(id).is_none());
        for id in self.strangers().into_iter().chain(on_disk).collect::<BTreeSet<_>>() {
            let message = match self.is_retired(id) {
                true => format!("{id} was removed, and its ID is retired for good, yet a source still has that ID."),
                false => format!("A source has the ID {id}, which is not a member according to {believed_source}."),
            };
            let advice = "If the list is current, stop that process and set its data aside. To bring it back, add \
                a learner, with the same URL if you like, and start it with --initial-cluster-state=existing.";
            findings.push(Finding::new(Code::NotAMember, [id], message, advice));
        }
        findings
    }

    fn other_clusters(&self) -> Option<Finding> {
        let evidence = self.sources.evidence;
        let all = (evidence.lists.iter().map(|list| (list.cluster_id, &list.source)))
            .chain(evidence.endpoints.iter().map(|r| (r.cluster_id, r.endpoint.as_ref().unwrap_or(&r.source))))
            .chain(evidence.disks.iter().map(|disk| (disk.cluster_id, &disk.source)));
        let foreign = all.filter(|&(id, _)| !self.sources.is_ours(id));
        let foreign: BTreeSet<String> =
            foreign.filter_map(|(id, source)| Some(format!("{} is of cluster {}", printable(source), id?))).collect();
        let logged = evidence.mismatches.iter().map(|seen| {
            format!(
                "{} shows cluster {} meeting {}",
                printable(&seen.source),
                seen.local_cluster_id,
                seen.remote_cluster_id
            )
        });
        let foreign: BTreeSet<String> = foreign.into_iter().chain(logged).collect();
        if foreign.is_empty() {
            return None;
        }
        let ours = self
            .sources
            .cluster_id
            .map_or("There is more than one cluster:".into(), |id| format!("This is cluster {id}, but"));
        let advice = "Check that the sources are the ones you meant. A member with another cluster ID started as \
            `new` or on old data: remove it, set its data aside, add it again and start it as `existing`.";
        let message = format!("{ours} {}.", join(foreign));
        Some(Finding::new(Code::ClusterIdMismatch, self.reports.displaced(self.list), message, advice))
    }

    /// Damage that etcd's own bugs leave in a backend.
    pub(crate) fn store_findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for backend in self.sources.lists().filter(|list| list.origin == Origin::Backend) {
            let log = self.sources.lists().find(|list| list.origin == Origin::Log && list.source == backend.source);
            // From 3.6 on the running list is the backend's, so a difference only shows the file's age.
            let is_old = backend.cluster_version.as_ref().is_none_or(|version| *version < TRUSTS_BACKEND);
            match log.or(self.list.filter(|list| list.origin == Origin::Live && is_old)) {
                Some(reference) => findings.extend(self.compare_stores(backend, reference)),
                None if is_old => findings.extend(self.voting_learners(backend).or_else(|| too_many_learners(backend))),
                None => {}
            }
        }

        let named: Vec<MemberId> = findings.iter().flat_map(|finding| finding.members.clone()).collect();
        let twins = self.select(|member| self.members.iter().any(|other| other.shares_peer_url(member)));
        let suspects = self.select(|member| twins.contains(&member.id) && member.up != Some(true));
        if !suspects.is_empty() && !suspects.iter().any(|id| named.contains(id)) {
            let message =
                format!("{} share peer URLs, which etcd never allows, so some are zombies.", self.labels(&twins));
            findings.push(Finding::new(Code::ZombieMember, suspects, message, ZOMBIE_ADVICE));
        }
        let phantoms = self.phantom_voters();
        if !phantoms.is_empty() && findings.iter().all(|finding| finding.code != Code::ZombieMember) {
            let who = self.labels(&phantoms);
            let message =
                format!("By its list the cluster has no quorum, yet it has a leader. Raft does not count {who}.");
            findings.push(Finding::new(Code::ZombieMember, phantoms, message, ZOMBIE_ADVICE));
        }
        findings
    }

    /// Dead namesakes of running members, if a cluster that counted them could not have the leader that it has.
    pub(crate) fn phantom_voters(&self) -> Vec<MemberId> {
        let is_miscounted = self.leader.is_some()
            && self.options.down.is_empty()
            && self.votes().is_some_and(|votes| votes.has_quorum == Some(false));
        let has_namesake = |name| self.members.iter().any(|other| other.up == Some(true) && other.name == name);
        self.select(|m| is_miscounted && m.up == Some(false) && !m.is_nameless() && has_namesake(m.name.clone()))
    }

    fn compare_stores(&self, backend: &MemberList, reference: &MemberList) -> Vec<Finding> {
        let source = printable(&backend.source);
        let (other, caveat) = match reference.origin {
            Origin::Log => ("its v2 store", ""),
            _ => ("the running cluster", " That is harmless only if the file is older than the change."),
        };
        let mut findings = Vec::new();

        let zombies = select(backend, |member| find(reference, member.id).is_none());
        if !zombies.is_empty() {
            let voters = select(backend, |member| member.is_learner != Some(true)).len();
            let real = select(reference, |member| member.is_learner != Some(true)).len();
            let taken = |url: &&String| reference.members.iter().any(|member| member.peer_urls.contains(url));
            let urls = zombies.iter().filter_map(|&id| find(backend, id)).flat_map(|member| &member.peer_urls);
            let urls: BTreeSet<String> = urls.filter(taken).map(|url| printable(url)).collect();
            let repeats =
                if urls.is_empty() { String::new() } else { format!(" They repeat the URLs {}.", join(urls)) };
            let message = format!(
                "The backend of {source} lists {}, and {other} does not. etcd 3.6 goes by the backend, which implies \
                a quorum of {} with {real} real voters.{repeats}{caveat}",
                describe(backend, &zombies),
                crate::quorum(voters),
            );
            findings.push(Finding::new(Code::ZombieMember, zombies, message, ZOMBIE_ADVICE));
        }

        let votes = |member: &ListedMember| find(reference, member.id).is_some_and(|m| m.is_learner == Some(false));
        let stale = select(backend, |member| member.is_learner == Some(true) && votes(member));
        if !stale.is_empty() {
            let message = format!(
                "The backend of {source} has {} as {}, and {other} as voting. etcd 3.6 goes by the backend, and \
                fails to start with more learners than its limit.{caveat}",
                describe(reference, &stale),
                agree(&stale, "a learner", "learners"),
            );
            findings.push(Finding::new(Code::StaleLearner, stale.clone(), message, STALE_LEARNER_ADVICE));
        }

        let mut rest = differences(backend, reference);
        rest.retain(|&id| find(reference, id).is_some() && !stale.contains(&id));
        if !rest.is_empty() && reference.origin == Origin::Log {
            let message = format!("The backend of {source} and {other} differ about {}.", describe(reference, &rest));
            let advice = "Repeat the change on 3.5.20 or later, or replace this member, before going to 3.6.";
            findings.push(Finding::new(Code::StoresDisagree, rest, message, advice));
        }
        findings
    }

    /// etcd never demotes, so a learner that votes in the backend's own `confState` has lost its promotion.
    fn voting_learners(&self, backend: &MemberList) -> Option<Finding> {
        let raft = self.sources.disk(backend)?.configuration.as_ref()?;
        let stale = select(backend, |member| member.is_learner == Some(true) && raft.is_voter(member.id));
        let message = format!(
            "The backend of {} has {} as {}, and its own Raft configuration as voting, so it missed a promotion.",
            printable(&backend.source),
            describe(backend, &stale),
            agree(&stale, "a learner", "learners"),
        );
        (!stale.is_empty()).then(|| Finding::new(Code::StaleLearner, stale, message, STALE_LEARNER_ADVICE))
    }

    /// A cluster that has yet to switch stores is never clean on the word of one of them.
    pub(crate) fn unchecked_stores(&self) -> Option<Finding> {
        let release = self.release().or(self.cluster_version.clone());
        let has = |origin| self.sources.lists().any(|list| list.origin == origin);
        let is_compared = has(Origin::Backend) && (has(Origin::Log) || has(Origin::Live));
        let may_be_old = release.is_none_or(|release| release.line() < TRUSTS_BACKEND);
        let message = "Before 3.6 a member keeps two member lists, and these sources show only one. They cannot rule \
            out zombies or stale learners.";
        let advice = "Before upgrading to 3.6, inspect a copy of each member's data directory.";
        (self.list.is_some() && may_be_old && !is_compared)
            .then(|| Finding::new(Code::StoresUnchecked, [], message, advice))
    }
}

/// No release before 3.6 allows a second learner.
fn too_many_learners(backend: &MemberList) -> Option<Finding> {
    let learners = select(backend, |member| member.is_learner == Some(true));
    let message = format!(
        "The backend of {} has {} as learners. Before 3.6 there can be only one, so it missed a promotion.",
        printable(&backend.source),
        describe(backend, &learners),
    );
    let is_known_old = backend.cluster_version.is_some();
    (is_known_old && learners.len() > 1)
        .then(|| Finding::new(Code::StaleLearner, learners, message, STALE_LEARNER_ADVICE))
}

fn select(list: &MemberList, wanted: impl Fn(&ListedMember) -> bool) -> Vec<MemberId> {
    list.members.iter().filter(|member| wanted(member)).map(|member| member.id).collect()
}

/// A zombie often has a living member's name, so the ID is always given.
fn describe(list: &MemberList, ids: &[MemberId]) -> String {
    join(ids.iter().map(|&id| match find(list, id).filter(|member| !member.name.is_empty()) {
        Some(member) => format!("{} ({id})", printable(&member.name)),
        None => id.to_string(),
    }))
}
