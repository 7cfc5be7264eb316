//! Whether a joiner can open the ports that it is to listen on, and whether its peers will find it there.

use super::hosts::urls;
use super::joiner::Joiner;
use super::obstacle::{Obstacle, Step};
use super::startup::Startup;
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::finding::Finding;
use crate::inspect::read::address::{host, is_local, is_same_socket};
use crate::inspect::words::list;

/// The scheme and the port of a URL, unless it is a Unix socket's.
fn scheme_and_port(url: &str) -> Option<(&str, u16)> {
    let scheme = url.split_once("://")?.0;
    Some((scheme, url.rsplit_once(':')?.1.parse().ok()?)).filter(|_| scheme.starts_with("http"))
}

fn is_everywhere(url: &str) -> bool {
    host(url).parse().is_ok_and(|address: core::net::IpAddr| address.is_unspecified())
}

/// etcd opens its peer ports and then its client ports, before it looks at the cluster.
pub(super) fn check_ports(startup: &Startup) -> Step {
    let port = |url| scheme_and_port(url).map(|(_, port)| port).filter(|&port| port != 0);
    let collide = |a, b| {
        port(a).is_some() && port(a) == port(b) && (is_same_socket(a, b) || is_everywhere(a) || is_everywhere(b))
    };
    let clients = urls(startup, "listen-client-urls");
    let taken = urls(startup, "listen-peer-urls").into_iter().find(|peer| clients.iter().any(|it| collide(*peer, *it)));
    let Some(url) = taken.filter(|_| !startup.is_on("socket-reuse-port")) else { return Ok(()) };
    let message = format!("The member is to listen for both peers and clients on the port of {url}.");
    let advice = "Give --listen-peer-urls and --listen-client-urls different ports, such as 2380 and 2379.";
    Err(Obstacle::new(FindingCode::AddressInUse, message, advice).quoting("bind: address already in use".to_owned()))
}

/// Settings that were copied from another member often keep its listen URL.
pub(super) fn check_owner(startup: &Startup, joiner: &Joiner) -> Step {
    for url in urls(startup, "listen-peer-urls").into_iter().filter(|url| !is_local(url)) {
        if let Some(other) = joiner.others().find(|other| other.peer_urls.iter().any(|its| is_same_socket(its, url))) {
            let message = format!("--listen-peer-urls has {url}, which is the peer URL of {}.", other.name);
            let advice = "Set --listen-peer-urls to the address that this member advertises, or to 0.0.0.0.";
            return Err(Obstacle::new(FindingCode::AddressInUse, message, advice));
        }
    }
    Ok(())
}

/// A member that its peers cannot dial still joins, over the connections that it opens itself.
pub(super) fn about_peer_port(startup: &Startup, joiner: &Joiner) -> Option<Finding> {
    let own = &joiner.own.peer_urls;
    let listening = urls(startup, "listen-peer-urls");
    // Settings are often quoted in part. Those that say where to listen for clients would say it for peers too.
    let is_default = !startup.is_set("listen-peer-urls") && startup.is_set("listen-client-urls") && startup.is_whole();
    let is_served = |own: &String| listening.iter().any(|url| scheme_and_port(url) == scheme_and_port(own));
    let place = match () {
        () if joiner.others().next().is_none() => return None,
        () if is_default && !own.iter().any(|url| is_local(url)) => "http://localhost:2380, etcd's default,".into(),
        () if !listening.is_empty() && !own.iter().any(is_served) => format!("{},", list(&listening)),
        () => return None,
    };
    let message = format!(
        "The member listens for peers on {place} and the others dial it at {}. Unless something forwards between the \
        two, no snapshot can reach it, and it stalls as soon as it needs one.",
        list(own)
    );
    let advice = "Set --listen-peer-urls to the scheme, address and port that the member advertises.";
    Some(Obstacle::new(FindingCode::PeerUnreachable, message, advice).finding)
}
