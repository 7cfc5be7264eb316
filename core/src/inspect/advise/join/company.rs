//! Members that one source starts together, and whether their settings found one cluster.

use std::collections::BTreeSet;

use super::joiner::Joiner;
use super::obstacle::{Obstacle, Step};
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::finding::Finding;
use crate::inspect::words::{line, list};
use crate::{ErrorCode, MemberId, Version, quorum};

const LISTEN: &str = "Set each --listen-peer-urls to the address that the member advertises, or to 0.0.0.0.";

/// A service or a pod whose settings etcd accepts in themselves.
pub(super) struct Fellow {
    pub(super) label: String,
    pub(super) joiner: Joiner,
    pub(super) token: String,
    /// The release in its image's tag.
    pub(super) release: Option<Version>,
    /// Whether it listens for peers only where no other can dial it.
    pub(super) is_on_loopback: bool,
}

impl Fellow {
    fn meets(&self, other: &Self) -> bool {
        let lists = |a: &Self, b: &Self| {
            a.joiner.others().any(|listed| listed.peer_urls.iter().any(|url| b.joiner.own.peer_urls.contains(url)))
        };
        lists(self, other) || lists(other, self)
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.joiner.listed.id() == other.joiner.listed.id()
    }

    fn pairs(&self) -> BTreeSet<String> {
        self.joiner.listed.members().iter().flat_map(|member| member.peer_urls.clone()).collect()
    }
}

/// The ID under which a founder runs, if the others start too and no cluster runs yet.
pub(super) fn found(own: &Fellow, company: &[Fellow]) -> Step<MemberId> {
    let (id, size) = (own.joiner.own.id, own.joiner.listed.members().len());
    let founders = || company.iter().filter(|fellow| fellow.joiner.is_new);
    let agreeing: Vec<&Fellow> = founders().filter(|fellow| fellow.agrees_with(own)).collect();
    let twins: Vec<&String> = agreeing.iter().filter(|it| it.joiner.own.id == id).map(|it| &it.label).collect();
    if twins.len() > 1 && size > 1 {
        let message = format!("{} all start as the member {:?}.", list(twins), own.joiner.own.name);
        let advice = "Give each a --name and a peer URL of its own, as --initial-cluster lists them.";
        return Err(Obstacle::new(FindingCode::SharedName, message, advice));
    }

    let present = agreeing.iter().map(|fellow| fellow.joiner.own.id).collect::<BTreeSet<_>>().len();
    let dissenter = founders().find(|fellow| fellow.meets(own) && !fellow.agrees_with(own));
    if let Some(other) = dissenter.filter(|_| present < quorum(size) || size == 1) {
        return Err(disagreement(own, other));
    }
    if present < quorum(size) {
        let message = format!(
            "--initial-cluster lists {size} members, but these settings start only {present} of them as `new`. A \
            quorum needs {}.",
            quorum(size)
        );
        let advice = "If the others run elsewhere, give `etcdctl member list -w json`. Otherwise start them too.";
        return Err(Obstacle::new(FindingCode::MembersUnknown, message, advice));
    }

    // Two members talk if either can dial the other.
    if present == size && size > 1 && agreeing.iter().all(|fellow| fellow.is_on_loopback) {
        let message = "Every member listens for peers only on a loopback address, so none can reach another.";
        return Err(Obstacle::new(FindingCode::LoopbackPeerUrl, message, LISTEN));
    }
    if own.is_on_loopback && agreeing.iter().filter(|fellow| fellow.is_on_loopback).count() > 1 {
        let message = "Several members listen for peers only on a loopback address, and cannot reach each other. \
            Whether this one joins depends on who is elected.";
        return Err(Obstacle::new(FindingCode::PeerUnreachable, message, LISTEN));
    }

    let oldest = agreeing.iter().filter_map(|fellow| fellow.release.as_ref()).min();
    match own.release.as_ref().zip(oldest).filter(|(own, oldest)| own.line() > oldest.line_above()) {
        Some((own, oldest)) => Err(Obstacle::new(
            FindingCode::IncompatibleVersion,
            format!("etcd {} and {} cannot read each other's log.", line(own), line(oldest)),
            "Run one release on every member.",
        )),
        None => Ok(id),
    }
}

fn disagreement(own: &Fellow, other: &Fellow) -> Box<Obstacle> {
    let (ours, theirs, who) = (own.pairs(), other.pairs(), &other.label);
    let differences = [
        (own.token != other.token).then(|| {
            format!("Its --initial-cluster-token is {:?}, and that of {who} is {:?}.", own.token, other.token)
        }),
        (!ours.is_subset(&theirs)).then(|| {
            format!("Its --initial-cluster has {}, which that of {who} lacks.", list(ours.difference(&theirs)))
        }),
        (!theirs.is_subset(&ours)).then(|| {
            format!("Its --initial-cluster lacks {}, which that of {who} has.", list(theirs.difference(&ours)))
        }),
    ];
    let lead = format!("Its settings and those of {who} lead to different cluster IDs, so the two refuse each other.");
    let message = [lead].into_iter().chain(differences.into_iter().flatten()).collect::<Vec<_>>().join(" ");
    let advice = "Give every member the same --initial-cluster and --initial-cluster-token, and clear the data \
        directories of any earlier start.";
    Obstacle::new(FindingCode::ClusterIdMismatch, message, advice)
        .quoting(ErrorCode::ClusterIdMismatch.etcd_text().map(String::from))
}

/// Founders that never meet each run a cluster of their own, which may be meant.
pub(super) fn about_separate_clusters(company: &[Fellow]) -> Option<Finding> {
    let founders = || company.iter().filter(|fellow| fellow.joiner.is_new);
    let is_apart = |a: &Fellow, b: &Fellow| {
        let is_alone = a.joiner.others().next().is_none() && a.label != b.label;
        !a.meets(b) && (is_alone || !a.agrees_with(b))
    };
    let (a, b) = founders().find_map(|a| Some((a, founders().find(|b| is_apart(a, b))?)))?;
    let message = format!("{} and {} do not list each other, so each starts a separate cluster.", a.label, b.label);
    let advice = "If one cluster is meant, list every member in the --initial-cluster of each.";
    Some(Obstacle::new(FindingCode::SeparateClusters, message, advice).finding)
}
