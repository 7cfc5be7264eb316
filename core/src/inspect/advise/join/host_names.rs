//! Whether the other containers or pods find a member under the host name in its peer URL.

use core::net::IpAddr;

use super::joiner::Joiner;
use super::obstacle::{Obstacle, Step};
use crate::Addresses;
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode};
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::read::address::host;
use crate::inspect::words::printable;

/// `names` are those that the source gives the member. Some other DNS may know more, so no answer here is certain.
pub(super) fn check(joiner: &Joiner, names: &[String], addresses: &Addresses) -> Step<Option<Assumption>> {
    let hosts = || joiner.own.peer_urls.iter().map(|url| host(url).trim_end_matches('.').to_ascii_lowercase());
    let is_given = |host: &str| names.iter().any(|name| fits(host, &name.to_ascii_lowercase()));
    let is_found = |host: String| {
        is_given(&host) || host.parse::<IpAddr>().is_ok() || matches!(addresses.get(&host), Some(Some(_)))
    };
    let (Some(known), Some(host)) = (names.first(), hosts().next()) else { return Ok(None) };
    if hosts().any(is_found) || joiner.others().next().is_none() {
        return Ok(None);
    }
    // Only Compose and Kubernetes themselves answer for names such as `etcd1`, `etcd-0.peers` and `a.b.c.svc`.
    let labels: Vec<&str> = host.split('.').collect();
    if labels.len() > 2 && !labels.contains(&"svc") {
        let message = format!("{host} leads to its member, through a DNS outside these settings.");
        return Ok(Some(Assumption::new(AssumptionCode::SameResolver, printable(&message))));
    }
    let message = format!("The member's peer URL has the host {host}, but these settings do not give it that name.");
    let advice = format!(
        "Use {} in its peer URL and in every --initial-cluster. If some other DNS knows {host}, say so with --resolve.",
        known.trim_end_matches(".*")
    );
    Err(Obstacle::new(FindingCode::HostsUnresolved, message, advice))
}

fn fits(host: &str, name: &str) -> bool {
    let Some(start) = name.strip_suffix(".*") else { return host == name };
    host.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
