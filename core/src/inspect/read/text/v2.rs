//! `member list` and `cluster-health` of etcdctl's v2 commands, which it has up to 3.4.

use super::paste::{Paste, is_elision};
use super::{Collector, Damage, cell};
use crate::inspect::read::evidence::{EndpointReport, ListedMember};

const CUT: &str = "the member list is wrapped, or rows were left out";

pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let Some(line) = paste.peek() else { return Ok(false) };
    if row(line).is_some() {
        return read_members(paste, collector).map(|()| true);
    }
    let Some(report) = health(line) else { return Ok(false) };
    paste.take();
    report.into_iter().for_each(|report| collector.report(report));
    Ok(true)
}

/// The ID and the fields of a row.
fn row(line: &str) -> Option<(&str, &str)> {
    let (id, fields) = line.split_once(':')?;
    let (id, fields) = (id.strip_suffix("[unstarted]").unwrap_or(id), fields.trim_start());
    (cell::hex(id).is_ok() && (fields.starts_with("name=") || fields.starts_with("peerURLs="))).then_some((id, fields))
}

fn read_members(paste: &mut Paste, collector: &mut Collector) -> Result<(), Damage> {
    let is_gap = |line| is_elision(line) || cell::hex(line).is_ok();
    if is_gap(paste.previous()) {
        return Err(CUT.into());
    }
    let mut rows = Vec::new();
    while let Some((id, fields)) = paste.peek().and_then(row) {
        paste.take();
        rows.push(member(id, fields)?);
    }
    let names_leader = rows.iter().any(|(_, leads)| leads.is_some());
    let is_cut = |(member, leads): &(ListedMember, Option<bool>)| leads.is_none() && !member.name.is_empty();
    if (names_leader && rows.iter().any(is_cut)) || paste.peek().is_some_and(|next| is_gap(next) || is_piece(next)) {
        return Err(CUT.into());
    }
    // The v2 API lists a learner like any other member. An etcdctl that names no leader is years older than learners.
    let is_old = !names_leader && rows.iter().any(is_cut);
    if is_old {
        collector.note("This list has no isLeader, so it is from an etcd that had no learners yet. Every member counts as a voter.".into());
    }
    let with_role =
        |(member, leads)| ListedMember { is_learner: (is_old || leads == Some(true)).then_some(false), ..member };
    let members: Vec<ListedMember> = rows.into_iter().map(with_role).collect();
    super::simple::collect_lists(&members, collector)
}

/// Whether the line has the fields of a row.
pub(super) fn is_piece(line: &str) -> bool {
    line.contains("isLeader=") || line.contains("clientURLs=") || line.contains("peerURLs=")
}

/// A member, and whether it leads.
fn member(id: &str, fields: &str) -> Result<(ListedMember, Option<bool>), Damage> {
    let (name, rest) = fields.split_once("peerURLs=").ok_or(CUT)?;
    let (rest, leads) = rest.split_once("isLeader=").map_or((rest, None), |(rest, leads)| (rest, Some(leads)));
    let (peer_urls, client_urls) = match name.strip_prefix("name=") {
        Some(_) => rest.split_once("clientURLs=").ok_or(CUT)?,
        None => (rest, ""),
    };
    let member = ListedMember {
        name: cell::name(name.strip_prefix("name=").unwrap_or_default().trim_end())?,
        client_urls: cell::urls(client_urls)?,
        ..ListedMember::new(cell::member_id(id)?, cell::urls(peer_urls)?)
    };
    if member.peer_urls.is_empty() {
        return Err(format!("member {} has no peer URL", member.id));
    }
    Ok((member, leads.map(cell::flag).transpose()?))
}

/// `Some(None)` for a line that only sums up the one before it.
fn health(line: &str) -> Option<Option<EndpointReport>> {
    let failed = line.strip_prefix("failed to check the health of member ");
    let (id, rest) = failed.or_else(|| line.strip_prefix("member "))?.split_once(' ')?;
    let member_id = Some(cell::member_id(id).ok()?);
    let (state, detail) = rest.split_once(": ").unwrap_or((rest, ""));
    let endpoint = detail.rsplit_once(" result from ").map(|(_, url)| url.into());
    let report = match state {
        _ if failed.is_some() => cell::failure(state.strip_prefix("on ")?, detail, Some(false)),
        "is healthy" | "is unhealthy" => EndpointReport { endpoint, answered: Some(true), ..Default::default() },
        "is unreachable" if detail.ends_with("are all unreachable") => return Some(None),
        _ => return None,
    };
    Some(Some(EndpointReport { member_id, healthy: Some(state == "is healthy"), ..report }))
}
