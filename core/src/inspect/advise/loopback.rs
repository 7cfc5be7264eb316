//! Peer URLs that lead every other machine back to itself.

use super::codes::FindingCode;
use super::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::read::address::{host, is_local};
use crate::inspect::words::{Names, list, printable};
use crate::{Addresses, MemberId};

/// A member, or one that is about to be.
pub(super) struct Peer<'a> {
    pub(super) id: Option<MemberId>,
    pub(super) label: String,
    pub(super) peer_urls: &'a [String],
    /// Its other URLs, which may show what its machine is called.
    pub(super) other_urls: Vec<String>,
}

impl<'a> Peer<'a> {
    pub(super) fn listed(assessment: &'a Assessment) -> Vec<Self> {
        let peer = |member: &'a MemberStatus| Self {
            id: Some(member.id),
            label: assessment.members.label(member.id),
            peer_urls: member.peer_urls.as_deref().unwrap_or_default(),
            other_urls: member.client_urls.clone().unwrap_or_default(),
        };
        assessment.members.all.iter().map(peer).collect()
    }

    pub(super) fn newcomer(peer_urls: &'a [String]) -> Self {
        Self { id: None, label: "the newcomer".into(), peer_urls, other_urls: Vec::new() }
    }

    fn is_local(&self) -> bool {
        !self.peer_urls.is_empty() && self.peer_urls.iter().all(|url| is_local(url))
    }

    /// Whether it has a peer URL on some machine, and nothing shows that machine to be the other's.
    fn is_away_from(&self, other: &Self, addresses: &Addresses) -> bool {
        let is_here = |url: &&String| match addresses.get(host(url)) {
            Some(Some(address)) => address.is_loopback(),
            _ => is_local(url),
        };
        let hosts: Vec<&str> = self.peer_urls.iter().filter(|url| !is_here(url)).map(|url| host(url)).collect();
        !hosts.is_empty() && !other.other_urls.iter().any(|url| hosts.contains(&host(url)))
    }
}

/// The first of `dialled` that one of `dialling` cannot reach.
pub(super) fn unreachable(dialled: &[Peer], dialling: &[Peer], addresses: &Addresses) -> Option<Finding> {
    let mut local = dialled.iter().filter(|peer| peer.is_local());
    let (peer, away) =
        local.find_map(|peer| Some((peer, dialling.iter().find(|other| other.is_away_from(peer, addresses))?)))?;
    let (who, urls) = (&peer.label, list(peer.peer_urls));
    let message = format!(
        "The peer URL of {who} is {urls}, which no other host can reach. {} at {} would connect to its own machine \
        instead.",
        away.label,
        list(away.peer_urls)
    );
    let advice = match peer.id {
        Some(id) => format!(
            "Update that peer URL first, with `etcdctl member update {id} --peer-urls=URL` and an address that the \
            other hosts can reach. Have {who} listen on that address, and see that its peer certificate names it."
        ),
        None => format!("Give {who} a peer URL with an address that the other hosts can reach."),
    };
    Some(Finding::new(FindingCode::LoopbackPeerUrl, peer.id, printable(&message), printable(&advice)))
}

/// Among the members as they are listed.
pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let listed = Peer::listed(assessment);
    Vec::from_iter(unreachable(&listed, &listed, &Addresses::new()))
}

/// Between newcomers with these peer URLs and the members that stay. A lone member has to reach its successor.
pub(super) fn with_newcomers(assessment: &Assessment, urls: &[String], removed: &[MemberId]) -> Option<Finding> {
    let mut listed = Peer::listed(assessment);
    let is_new = |url: &&String| !listed.iter().any(|peer| peer.peer_urls.contains(url));
    let (local, remote): (Vec<String>, Vec<String>) =
        urls.iter().filter(is_new).cloned().partition(|url| is_local(url));
    if listed.len() > 1 {
        listed.retain(|peer| !peer.id.is_some_and(|id| removed.contains(&id)));
    }
    let newcomers = [Peer::newcomer(if remote.is_empty() { &local } else { &remote })];
    unreachable(&listed, &newcomers, &Addresses::new()).or_else(|| unreachable(&newcomers, &listed, &Addresses::new()))
}
