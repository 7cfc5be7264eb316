//! `talosctl etcd members` and `talosctl etcd status`.
//!
//! Their columns are parted by spaces and may be empty, so a cell is known by its content.

use super::paste::{Paste, is_elision};
use super::{Collector, Damage, cell};
use crate::MemberId;
use crate::inspect::read::evidence::{EndpointReport, ListedMember, MemberList};

const MEMBERS: &str = "ID HOSTNAME PEER URLS CLIENT URLS";
const STATUS: &str = "MEMBER DB SIZE IN USE LEADER RAFT INDEX RAFT TERM RAFT APPLIED INDEX LEARNER";
pub(super) const CUT: &str = "talosctl's table is wrapped or cut off; copy it with its heading, from a wider window";

pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let is_heading = |line: &&str| ["NODE", "ID", "MEMBER"].iter().any(|first| line.starts_with(first));
    let Some(heading) = paste.peek().filter(is_heading) else { return Ok(false) };
    let heading = heading.split_whitespace().collect::<Vec<_>>().join(" ");
    let columns = heading.strip_prefix("NODE ").unwrap_or(&heading);
    let (has_node, is_list) = (columns.len() < heading.len(), columns.starts_with(MEMBERS));
    if !is_list && !columns.starts_with(STATUS) {
        return Ok(false);
    }
    paste.take();

    let mut rows = Vec::new();
    while let Some(line) = paste.peek() {
        let cells: Vec<&str> = line.split_whitespace().collect();
        let (node, cells) = cells.split_at(usize::from(has_node).min(cells.len()));
        if cells.first().is_some_and(|id| is_id(id)) {
            paste.take();
            match is_list {
                true => rows.push((node.first().copied(), member(cells, columns.ends_with("LEARNER"))?)),
                false => collector.report(status(node.first().copied(), cells, columns.contains("PROTOCOL"))?),
            }
            collector.check_size()?;
        } else if line.starts_with("error from node ") {
            // It is Talos that failed to answer, which says nothing about etcd.
            paste.take();
            collector.note(format!("talosctl reported {}.", cell::quote(line)));
        } else if is_elision(line) || matches!(line, "LEARNER" | "ERRORS") || (is_list && is_piece(line)) {
            paste.take();
            return Err(CUT.into());
        } else {
            break;
        }
    }
    // Each node that was asked gives the whole list.
    for view in rows.chunk_by(|a, b| a.0 == b.0) {
        collector.list(MemberList { members: view.iter().map(|row| row.1.clone()).collect(), ..Default::default() })?;
    }
    Ok(true)
}

/// Whether a line outside any table is a member's row.
pub(super) fn is_stray_row(line: &str) -> bool {
    is_piece(line) && line.contains("://") && line.split_whitespace().take(2).any(|word| cell::hex(word).is_ok())
}

fn is_id(text: &str) -> bool {
    text.len() >= 12 && cell::hex(text).is_ok()
}

/// Whether a line that is no row holds the end of one.
fn is_piece(line: &str) -> bool {
    line.ends_with("true") || line.ends_with("false") || line.ends_with(":2379")
}

fn member(cells: &[&str], has_role: bool) -> Result<ListedMember, Damage> {
    let (is_learner, cells) = match cells.split_last() {
        Some((role, cells)) if has_role => (Some(cell::flag(role).map_err(|_| CUT)?), cells),
        _ => (None, cells),
    };
    let (id, name, peer_urls, client_urls) = match *cells {
        [id, peer] if peer.contains("://") => (id, "", peer, ""),
        [id, peer, client] if peer.contains("://") => (id, "", peer, client),
        [id, name, peer] if has_role => (id, name, peer, ""),
        [id, name, peer, client] => (id, name, peer, client),
        _ => return Err(CUT.into()),
    };
    let (peer_urls, client_urls) = (cell::urls(peer_urls)?, cell::urls(client_urls)?);
    Ok(ListedMember { id: cell::member_id(id)?, name: cell::name(name)?, peer_urls, client_urls, is_learner })
}

fn status(node: Option<&str>, cells: &[&str], has_versions: bool) -> Result<EndpointReport, Damage> {
    // Each size has a unit, and the second a percentage too.
    let [id, _, _, _, _, _, leader, index, term, applied, is_learner, rest @ ..] = cells else {
        return Err(CUT.into());
    };
    let is_version = |text: &&&str| has_versions && text.starts_with(|c: char| c.is_ascii_digit());
    let (versions, errors) = rest.split_at(rest.iter().take(2).take_while(is_version).count());
    let version = |at: usize| cell::version(versions.get(at).copied().unwrap_or_default());
    Ok(EndpointReport {
        endpoint: node.map(String::from),
        member_id: Some(cell::member_id(id)?),
        answered: Some(true),
        errors: errors.join(" ").split(", ").flat_map(cell::errors).collect(),
        leader: Some(MemberId(cell::hex(leader)?)),
        is_learner: Some(cell::flag(is_learner)?),
        raft_term: Some(cell::number(term)?),
        raft_index: Some(cell::number(index)?),
        applied_index: Some(cell::number(applied)?),
        binary_version: version(0)?,
        storage_version: version(1)?,
        ..Default::default()
    })
}
