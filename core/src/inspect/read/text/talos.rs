//! `talosctl etcd members` and `talosctl etcd status`.
//!
//! Their columns are parted by spaces and may be empty, so a cell is known by its content.

use super::paste::{Paste, is_elision};
use super::{Collector, Damage, cell};
use crate::MemberId;
use crate::inspect::read::evidence::{EndpointReport, ListedMember, MemberList};

const MEMBERS: &str = "ID HOSTNAME PEER URLS CLIENT URLS";
pub(super) const CUT: &str = "talosctl's table is wrapped or cut off; copy it with its heading, from a wider window";

pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    // A row of `status` is known by its own shape, so it needs no heading, and counts as far as it goes.
    if let Some(report) = paste.peek().and_then(status) {
        paste.take();
        collector.report(report?);
        return Ok(true);
    }
    if let Some(line) = paste.peek().filter(|line| line.starts_with("error from node ")) {
        paste.take();
        note_error(line, collector);
        return Ok(true);
    }
    let is_heading = |line: &&str| ["NODE", "ID"].iter().any(|first| line.starts_with(first));
    let Some(heading) = paste.peek().filter(is_heading) else { return Ok(false) };
    let heading = heading.split_whitespace().collect::<Vec<_>>().join(" ");
    let columns = heading.strip_prefix("NODE ").unwrap_or(&heading);
    let has_node = columns.len() < heading.len();
    if !columns.starts_with(MEMBERS) {
        return Ok(false);
    }
    paste.take();

    let mut rows = Vec::new();
    while let Some(line) = paste.peek() {
        let cells: Vec<&str> = line.split_whitespace().collect();
        let (node, cells) = cells.split_at(usize::from(has_node).min(cells.len()));
        if cells.first().is_some_and(|id| is_id(id)) {
            paste.take();
            rows.push((node.first().copied(), member(cells, columns.ends_with("LEARNER"))?));
            collector.check_size()?;
        } else if line.starts_with("error from node ") {
            paste.take();
            note_error(line, collector);
        } else if is_elision(line) || line == "LEARNER" || is_piece(line) {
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

/// It is Talos that failed to answer, which says nothing about etcd.
fn note_error(line: &str, collector: &mut Collector) {
    collector.note(format!("talosctl reported {}.", cell::quote(line)));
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

/// `None` if the line is not a row of `status`.
fn status(line: &str) -> Option<Result<EndpointReport, Damage>> {
    let cells: Vec<&str> = line.contains("%)").then(|| line.split_whitespace().collect())?;
    // Each size has a unit, and the second a percentage too.
    let end = cells.iter().take(7).position(|cell| cell.starts_with('(') && cell.ends_with("%)"))?;
    let (node, id) = match cells[..end] {
        [id, _, _, _, _] => (None, id),
        [node, id, _, _, _, _] => (Some(node), id),
        _ => return None,
    };
    is_id(id).then(|| report(node, id, &cells[end + 1..]))
}

fn report(node: Option<&str>, id: &str, cells: &[&str]) -> Result<EndpointReport, Damage> {
    let (endpoint, member_id) = (node.map(String::from), Some(cell::member_id(id)?));
    let answer = EndpointReport { endpoint, member_id, answered: Some(true), ..Default::default() };
    // In a row that is cut off, the last cell may have lost digits. A leader without its term proves nothing.
    let [leader, index, term, applied, rest @ ..] = cells else {
        let has_no_leader = cells.first().is_some_and(|leader| *leader == "0".repeat(16));
        return Ok(EndpointReport { leader: has_no_leader.then_some(MemberId(0)), ..answer });
    };
    let (role, rest) = rest.split_first().map_or((None, rest), |(role, rest)| (Some(role), rest));
    let is_version = |text: &&&str| text.starts_with(|c: char| c.is_ascii_digit());
    let (versions, errors) = rest.split_at(rest.iter().take(2).take_while(is_version).count());
    let version = |at: usize| cell::version(versions.get(at)?).ok()?;
    Ok(EndpointReport {
        errors: errors.join(" ").split(", ").flat_map(cell::errors).collect(),
        leader: Some(MemberId(cell::hex(leader)?)),
        is_learner: role.and_then(|role| cell::flag(role).ok()),
        raft_term: Some(cell::number(term)?),
        raft_index: Some(cell::number(index)?),
        applied_index: role.map(|_| cell::number(applied)).transpose()?,
        binary_version: version(0),
        storage_version: version(1),
        ..answer
    })
}
