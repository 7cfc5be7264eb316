//! Settings that would suit one machine, in a cluster of several.

use core::net::IpAddr;
use std::collections::BTreeSet;

use super::joiner::{Joiner, advertised};
use super::obstacle::{Obstacle, Step};
use super::startup::Startup;
use super::target::Target;
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::loopback::{Peer, unreachable};
use crate::inspect::read::address::{host, is_local};
use crate::inspect::words::list;
use crate::{Addresses, Member, Rules};

fn address(url: &str) -> Option<IpAddr> {
    host(url).parse().ok()
}

pub(super) fn urls<'a>(startup: &'a Startup, flag: &str) -> Vec<&'a str> {
    startup
        .get(flag)
        .ok()
        .flatten()
        .into_iter()
        .flat_map(|urls| urls.split(','))
        .filter(|url| !url.is_empty())
        .collect()
}

/// One member may have several URLs. Here they are alike but for their hosts, and the joiner has only some of them.
pub(super) fn check_own_name(startup: &Startup, rules: &Rules, listed: &[String], is_new: bool) -> Step {
    let Ok(own) = advertised(startup, rules) else { return Ok(()) };
    let listening: Vec<IpAddr> = urls(startup, "listen-peer-urls").into_iter().filter_map(address).collect();
    let listens_elsewhere = |url: &str| {
        let is_other = |theirs| listening.iter().all(|&own| own != theirs && !own.is_unspecified());
        !listening.is_empty() && address(url).is_some_and(is_other)
    };
    let is_twin = |a: &String, b: &String| {
        a.replacen(host(a), "", 1) == b.replacen(host(b), "", 1)
            && address(a).map(|it| it.is_ipv4()) == address(b).map(|it| it.is_ipv4())
            && !is_local(b)
    };
    let is_another = |url: &String| {
        !own.contains(url) && own.iter().any(|own| is_twin(own, url)) && (is_new || listens_elsewhere(url))
    };
    match own.iter().all(|url| listed.contains(url)) && listed.iter().any(is_another) {
        true => Err(shared_name(startup.name()?, listed)),
        false => Ok(()),
    }
}

/// A name whose URLs are those of several members of the cluster.
pub(super) fn check_names(joiner: &Joiner, target: &Target) -> Step {
    let is_shared = |listed: &&Member| {
        let has_one = |member: &&Member| member.peer_urls.iter().any(|url| listed.peer_urls.contains(url));
        target.cluster.members().iter().filter(has_one).count() > 1
    };
    let shared = joiner.listed.members().iter().find(is_shared);
    shared.map_or(Ok(()), |member| Err(shared_name(&member.name, &member.peer_urls)))
}

fn shared_name(name: &str, urls: &[String]) -> Box<Obstacle> {
    let hosts: BTreeSet<&str> = urls.iter().map(|url| host(url)).collect();
    let message = format!(
        "In --initial-cluster, {} share the name {name:?}, so etcd sees one member with {} peer URLs.",
        list(hosts),
        urls.len()
    );
    let advice = "Give each machine a name of its own, in its --name and in every member's --initial-cluster. If these \
        are all addresses of one machine, have it listen on them all and advertise them all.";
    Obstacle::new(FindingCode::SharedName, message, advice)
}

/// Whether the members can dial each other's peer URLs. `is_isolated` says that the joiner has a network of its own.
pub(super) fn check_reach(
    startup: &Startup,
    joiner: &Joiner,
    target: Option<&Target>,
    is_isolated: bool,
    addresses: &Addresses,
) -> Step {
    let peer = |listed| peer(listed, startup, joiner, target);
    let peers: Vec<Peer> = joiner.listed.members().iter().map(peer).collect();
    if let Some(finding) = unreachable(&peers, &peers, addresses) {
        return Err(Obstacle::of(finding));
    }
    let own = &joiner.own.peer_urls;
    if joiner.others().next().is_none() {
        return Ok(());
    }
    if is_isolated && own.iter().all(|url| is_local(url)) {
        let message =
            format!("The member's peer URL is {}. Any other container that dials it reaches only itself.", list(own));
        let advice = "Use the container's name in --initial-advertise-peer-urls and --initial-cluster.";
        return Err(Obstacle::new(FindingCode::LoopbackPeerUrl, message, advice));
    }
    Ok(())
}

fn peer<'a>(listed: &'a Member, startup: &Startup, joiner: &Joiner, target: Option<&Target>) -> Peer<'a> {
    let member = target.and_then(|target| target.owner(&listed.peer_urls));
    let mut other_urls = member.map(|member| member.client_urls.clone()).unwrap_or_default();
    if listed.id == joiner.own.id {
        other_urls.extend(urls(startup, "advertise-client-urls").into_iter().map(String::from));
    }
    Peer { id: member.map(|member| member.id), label: listed.name.clone(), peer_urls: &listed.peer_urls, other_urls }
}
