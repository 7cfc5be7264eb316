//! Whether a joiner can open the ports that it is to listen on, and whether its peers will find it there.

use core::net::IpAddr;

use super::hosts::urls;
use super::joiner::Joiner;
use super::obstacle::{Obstacle, Step};
use super::startup::Startup;
use crate::Rules;
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::finding::Finding;
use crate::inspect::read::address::{host, is_local, is_same_socket};
use crate::inspect::words::list;
use crate::value::release::Release;

const PEERS: &str = "listen-peer-urls";

/// The scheme and the port of a URL, unless it is a Unix socket's.
fn scheme_and_port(url: &str) -> Option<(&str, u16)> {
    let scheme = url.split_once("://")?.0;
    Some((scheme, url.rsplit_once(':')?.1.parse().ok()?)).filter(|_| scheme.starts_with("http"))
}

fn is_everywhere(url: &str) -> bool {
    host(url).parse().is_ok_and(|address: IpAddr| address.is_unspecified())
}

/// The flags with which this release is told where to listen.
pub(super) fn flags(rules: &Rules) -> impl Iterator<Item = &'static str> {
    let release = Release::of(rules.binary_version());
    let all = [PEERS, "listen-client-urls", "listen-client-http-urls", "listen-metrics-urls"];
    all.into_iter().filter(move |flag| release.is_some_and(|release| release.has_flag(flag)))
}

fn listeners<'a>(startup: &'a Startup, rules: &Rules) -> Vec<(&'static str, &'a str)> {
    flags(rules).flat_map(|flag| urls(startup, flag).into_iter().map(move |url| (flag, url))).collect()
}

/// etcd exits if any of its ports is taken, be it by itself.
pub(super) fn check_ports(startup: &Startup, rules: &Rules) -> Step {
    let port = |url| scheme_and_port(url).map(|(_, port)| port).filter(|&port| port != 0);
    let collide = |a, b| {
        port(a).is_some() && port(a) == port(b) && (is_same_socket(a, b) || is_everywhere(a) || is_everywhere(b))
    };
    let all = listeners(startup, rules);
    let taken = all.iter().find_map(|a| Some((a, all.iter().find(|b| a.0 != b.0 && collide(a.1, b.1))?.0)));
    let Some(((flag, url), other)) = taken.filter(|_| !startup.is_on("socket-reuse-port")) else { return Ok(()) };
    let message = format!("--{flag} has {url}, and --{other} has the same port. etcd cannot listen there twice.");
    let advice = "Give each a port of its own, such as 2380 for peers and 2379 for clients.";
    let error = (other != "listen-client-http-urls").then(|| "bind: address already in use".to_owned());
    Err(Obstacle::new(FindingCode::AddressInUse, message, advice).quoting(error))
}

/// etcd exits if it is to listen with TLS and has no certificate for that, whether for peers, clients or metrics.
pub(super) fn check_certificates(startup: &Startup, rules: &Rules) -> Step {
    if !startup.is_whole() && !startup.is_from_file() {
        return Ok(());
    }
    let all = listeners(startup, rules);
    for (prefix, section) in [("peer-", "peer-transport-security"), ("", "client-transport-security")] {
        let (dashes, is_peers) = (if startup.is_from_file() { "" } else { "--" }, !prefix.is_empty());
        let key = |key| if startup.is_from_file() { format!("{section}.{key}") } else { format!("{prefix}{key}") };
        let [cert, private, auto] = ["cert-file", "key-file", "auto-tls"].map(key);
        let is_secure = |url: &str| url.starts_with("https:") || url.starts_with("unixs:");
        let secure = all.iter().find(|(flag, url)| (*flag == PEERS) == is_peers && is_secure(url));
        let makes_own = startup.is_on(&auto) || startup.get(&auto).is_err();

        let (message, error) = match (startup.is_set(&cert), startup.is_set(&private), secure) {
            (false, false, Some((flag, url))) if !makes_own => (
                format!("--{flag} has {url}, but these settings give no certificate for it, so etcd exits."),
                match *flag {
                    PEERS => Some("KeyFile and CertFile are not presented"),
                    "listen-metrics-urls" => None,
                    _ => Some("TLS key/cert (--cert-file, --key-file) must be provided"),
                },
            ),
            // The peers' certificate is loaded for dialling too.
            (true, false, _) | (false, true, _) if is_peers || secure.is_some() => (
                format!("Only one of {dashes}{cert} and {dashes}{private} is set, so etcd exits."),
                Some("KeyFile and CertFile must both be present"),
            ),
            _ => continue,
        };
        let advice = format!(
            "Set both {dashes}{cert} and {dashes}{private}, or have etcd make a certificate with {dashes}{auto}. If \
            another file sets them, give that file too."
        );
        return Err(Obstacle::new(FindingCode::InvalidSetting, message, advice).quoting(error.map(String::from)));
    }
    Ok(())
}

/// Settings that were copied from another member often keep its listen URL.
pub(super) fn check_owner(startup: &Startup, joiner: &Joiner) -> Step {
    for url in urls(startup, PEERS).into_iter().filter(|url| !is_local(url)) {
        if let Some(other) = joiner.others().find(|other| other.peer_urls.iter().any(|its| is_same_socket(its, url))) {
            let message = format!("--listen-peer-urls has {url}, which is the peer URL of {}.", other.name);
            let advice = "Set --listen-peer-urls to the address that this member advertises, or to 0.0.0.0.";
            return Err(Obstacle::new(FindingCode::AddressInUse, message, advice));
        }
    }
    Ok(())
}

/// A member that no peer can dial still gets the log, over the connections that it opens itself. A snapshot is always
/// sent the other way. `is_isolated` says that the member has a network of its own.
pub(super) fn on_loopback(startup: &Startup, joiner: &Joiner, is_isolated: bool) -> Option<Box<Obstacle>> {
    let (own, mut listening) = (&joiner.own.peer_urls, urls(startup, PEERS));
    // Settings are often quoted in part, except a container's. Those that name the client port would name the peer port.
    let is_default =
        !startup.is_set(PEERS) && (is_isolated || startup.is_set("listen-client-urls")) && startup.is_whole();
    listening.extend(is_default.then_some("http://localhost:2380"));
    let is_loopback = |url: &&str| is_local(url) && !is_everywhere(url);
    // A name may stand for the loopback address, except in a container.
    let is_elsewhere =
        |url: &String| !is_local(url) && (is_isolated || is_default || host(url).parse::<IpAddr>().is_ok());
    let is_hidden = !listening.is_empty() && listening.iter().all(is_loopback) && own.iter().all(is_elsewhere);
    let place = format!("{}{}", list(listening), if is_default { ", which is etcd's default" } else { "" });
    (is_hidden && joiner.others().next().is_some()).then(|| undialled(&place, own))
}

/// A port that differs from the advertised one is often forwarded, as a container's is.
pub(super) fn about_peer_port(startup: &Startup, joiner: &Joiner) -> Option<Finding> {
    let (own, listening) = (&joiner.own.peer_urls, urls(startup, PEERS));
    let is_served = |own: &String| listening.iter().any(|url| scheme_and_port(url) == scheme_and_port(own));
    let is_apart = !listening.is_empty() && !own.iter().any(is_served) && joiner.others().next().is_some();
    is_apart.then(|| undialled(&list(&listening), own).finding)
}

fn undialled(listening: &str, own: &[String]) -> Box<Obstacle> {
    let message = format!(
        "The member listens for peers only on {listening}, but the others dial it at {}. It can join by dialling them \
        itself. Unless something forwards that address, though, no snapshot reaches it, so it never catches up with a \
        cluster that has compacted its log.",
        list(own)
    );
    let advice = "Set --listen-peer-urls to the scheme, address and port that the member advertises.";
    Obstacle::new(FindingCode::PeerUnreachable, message, advice)
}
