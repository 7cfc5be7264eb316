//! etcdctl's default form, and what it writes to standard error about endpoints that fail.

use super::paste::{Paste, is_command, is_elision};
use super::row::Row;
use super::{Collector, Damage, cell, json, table};
use crate::inspect::read::evidence::{EndpointReport, ListedMember, LoggedMessage, MemberList};

const MEMBER: &str = "id,status,name,peer addrs,client addrs,is learner";
const STATUS_3_4: &str =
    "endpoint,id,version,db size,is leader,is learner,raft term,raft index,raft applied index,errors";
const STATUS_3_6: &str = "endpoint,id,version,storage version,db size,in use,not in use,quota,is leader,is learner,\
    raft term,raft index,raft applied index,errors,downgrade target version,downgrade enabled";

pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let Some(line) = paste.peek() else { return Ok(false) };
    if is_member(line) {
        return read_members(paste, collector).map(|()| true);
    }
    if let Some(rest) = line.strip_prefix("Failed to get the hash of endpoint ") {
        // Hashing a large backend can outlast the time limit, so this says nothing of the member's health.
        collector.note(format!("There is no hash from {}.", cell::quote(rest)));
        paste.take();
        return Ok(true);
    }
    let Some(report) = read_endpoint(line) else { return Ok(false) };
    paste.take();
    collector.report(report?);
    Ok(true)
}

/// True also of a row that is cut short, so that it is refused and not skipped.
fn is_member(line: &str) -> bool {
    let Some((id, rest)) = line.split_once(',') else { return false };
    let status = rest.split(',').next().unwrap_or_default().trim();
    let is_begun = id.len() >= 12 && ["started", "unstarted"].iter().any(|whole| whole.starts_with(status));
    cell::hex(id).is_ok() && (is_begun || matches!(status, "started" | "unstarted"))
}

fn read_members(paste: &mut Paste, collector: &mut Collector) -> Result<(), Damage> {
    const ELIDED: &str = "the member list is wrapped, or rows were left out";
    let is_gap = |line| is_elision(line) || cell::hex(line).is_ok();
    if is_gap(paste.previous()) {
        return Err(ELIDED.into());
    }
    let mut members = Vec::new();
    while let Some(line) = paste.peek() {
        if is_member(line) {
            paste.take();
            let member = with_row(line, MEMBER, "name", |row| row.member());
            // The row of an etcdctl before 3.4 cannot be told from one that is cut.
            if let Some((id, _)) = line.split_once(", unstarted, ,").filter(|_| member.is_err()) {
                let message = table::listed(&collector.source, "listed-unstarted", paste.line_number(), line.into());
                collector.evidence.messages.push(LoggedMessage { peer_id: cell::member_id(id).ok(), ..message });
            }
            members.push(member?);
        } else if line.starts_with("{\"level\":\"warn\"") && line.contains("retry_interceptor") {
            // Standard error can come between two lines of standard output. It may hold the cause of a later failure.
            if !json::read(paste, collector)? {
                paste.take();
            }
        } else if is_gap(line) {
            paste.take();
            return Err(ELIDED.into());
        } else {
            break;
        }
    }
    collect_lists(&members, collector)
}

/// A loop over endpoints prints the list several times, with nothing in between.
pub(super) fn collect_lists(members: &[ListedMember], collector: &mut Collector) -> Result<(), Damage> {
    let first = members.first().map(|member| member.id);
    let lists: Vec<&[ListedMember]> = members.chunk_by(|_, next| Some(next.id) != first).collect();
    let ids = |list: &[ListedMember]| list.iter().map(|member| member.id).collect::<Vec<_>>();
    if lists.windows(2).any(|pair| ids(pair[0]) != ids(pair[1])) {
        return Err("an ID is listed twice; if these are several lists, put a line of text between them".into());
    }
    lists.into_iter().try_for_each(|list| collector.list(MemberList { members: list.to_vec(), ..Default::default() }))
}

fn read_endpoint(line: &str) -> Option<Result<EndpointReport, Damage>> {
    if let Some(rest) = line.strip_prefix("Failed to get the status of endpoint ") {
        let parts = rest.split_once(" (").map(|(endpoint, error)| (endpoint, error.strip_suffix(')').unwrap_or(error)));
        let report = parts.map(|(endpoint, error)| cell::failure(endpoint, error, Some(false)));
        return Some(report.ok_or_else(|| "the line about a failed endpoint is cut off".into()));
    }
    if let Some(flag) = line.strip_prefix("Authentication Status: ") {
        return Some(cell::flag(flag).map(cell::auth_status));
    }
    let (endpoint, rest) = line.split_once(' ')?;
    if rest.starts_with("is healthy: ") {
        return Some(Ok(cell::health(endpoint, true, "")));
    }
    if let Some(error) = rest.strip_prefix("is unhealthy: ") {
        return Some(Ok(cell::health(endpoint, false, error.trim_start_matches("failed to commit proposal: "))));
    }
    let cells: Vec<&str> = line.split(", ").take(5).collect();
    let is_number = |cell: &&str| cell.parse::<u64>().is_ok();
    if let [endpoint, hash, ref revision @ ..] = cells[..]
        && revision.len() <= 1
        && is_endpoint(endpoint)
        && cells[1..].iter().all(is_number)
    {
        return Some(cell::hash(endpoint, hash, revision.first().copied()));
    }
    let [_, id, version, ..] = cells[..] else { return None };
    if !endpoint.ends_with(',') || cell::hex(id).is_err() || !version.contains('.') || is_command(line) {
        return None;
    }
    let columns = if cells.get(4).is_some_and(|cell| cell::flag(cell).is_ok()) { STATUS_3_4 } else { STATUS_3_6 };
    Some(with_row(line, columns, "errors", |row| row.status()))
}

fn is_endpoint(text: &str) -> bool {
    let has_port = text.rsplit_once(':').is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok());
    let is_time = text.chars().all(|c| c.is_ascii_digit() || c == ':');
    !text.contains(' ') && (text.contains("://") || (has_port && !is_time))
}

/// Splits a line into the columns, of which the one named `free` may hold the separator itself.
fn with_row<T>(line: &str, columns: &str, free: &str, read: fn(Row<&str>) -> Result<T, Damage>) -> Result<T, Damage> {
    let columns: Vec<&str> = columns.split(',').collect();
    let before = columns.iter().take_while(|column| **column != free).count();
    // The space before an empty last cell was trimmed.
    let line = format!("{line} ");
    let mut cells: Vec<&str> = line.splitn(before + 1, ", ").collect();
    let mut after: Vec<&str> = cells.pop().unwrap_or_default().rsplitn(columns.len() - before, ", ").collect();
    after.reverse();
    let cells: Vec<String> = cells.iter().chain(&after).map(|cell| cell.trim().into()).collect();
    if cells.len() != columns.len() {
        let (found, wanted) = (cells.len(), columns.len());
        return Err(format!(
            "the row is wrapped or cut off: it has {found} of the {wanted} values that etcdctl prints"
        ));
    }
    read(Row { columns: &columns, cells: &cells })
}
