//! `-w table`, framed in ASCII up to 3.6 and in box characters from 3.7.

use super::paste::Paste;
use super::row::Row;
use super::{Collector, Damage, cell};
use crate::inspect::read::evidence::{ListedMember, LoggedMessage, MemberList};

const BARS: [char; 2] = ['|', '│'];
const COPY_ALL: &str = "copy it down to that line, which shows that no row is missing";
const MOST_COLUMNS: usize = 64;
const MOST_QUOTED: usize = 9;

pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let Some(header) = paste.peek().filter(|line| line.starts_with(BARS)) else { return Ok(false) };
    let columns: Vec<String> = split(header).map(str::to_lowercase).collect();
    let kind = match columns.as_slice() {
        [first, second, ..] => (first.as_str(), second.as_str()),
        _ => return Ok(false),
    };
    if !matches!(kind, ("id", "status") | ("endpoint", "id" | "health" | "hash")) {
        return Ok(false);
    }
    paste.take();
    if !header.ends_with(BARS) || !paste.take().is_some_and(is_rule) {
        return Err("the table's heading is wrapped or cut off; copy it from a wider window, or use `-w json`".into());
    }

    let mut members = Vec::new();
    while paste.peek().is_some_and(|line| line.starts_with(BARS)) {
        let cells = take_row(paste, columns.len())?;
        let row = Row { columns: &columns, cells: &cells };
        match kind {
            ("id", _) => members.push((paste.line_number(), cells.join(", "), row.member()?)),
            (_, "id") => collector.report(row.status()?),
            (_, "hash") => collector.report(cell::hash(&cells[0], &cells[1], cells.get(2).map(String::as_str))?),
            _ => collector.report(row.health()?),
        }
        collector.check_size()?;
    }
    // The bottom of the frame is the only proof that no row is missing.
    let is_whole = paste.peek().is_some_and(is_rule) && paste.take().is_some();
    collector.rounds.end_output();
    match (kind.0, is_whole) {
        ("id", true) => {
            collector
                .list(MemberList { members: members.into_iter().map(|row| row.2).collect(), ..Default::default() })?;
        }
        ("id", false) => {
            let source = &collector.source;
            let rows: Vec<String> = members.iter().take(MOST_QUOTED).map(|row| row.1.clone()).collect();
            let whole = (!rows.is_empty()).then(|| listed(source, "listed-in-part", collector.line, rows.join("; ")));
            let single = members.into_iter().filter_map(|row| remarkable(source, row));
            collector.evidence.messages.extend(whole.into_iter().chain(single));
            return Err(format!("the table is cut off: its bottom line is missing; {COPY_ALL}"));
        }
        // A member without a row is one of unknown health.
        (_, false) => {
            collector.note(format!("The table on line {} has no bottom line, so it may lack rows.", collector.line))
        }
        (_, true) => {}
    }
    Ok(true)
}

/// What a member's row shows even if other rows are missing.
fn remarkable(source: &str, (line, text, member): (u64, String, ListedMember)) -> Option<LoggedMessage> {
    let kind = match member.name.is_empty() {
        true => "listed-unstarted",
        false => Some("listed-learner").filter(|_| member.is_learner == Some(true))?,
    };
    let (peer_id, peer_name) = (Some(member.id), Some(member.name).filter(|name| !name.is_empty()));
    Some(LoggedMessage { peer_id, peer_name, ..listed(source, kind, line, text) })
}

pub(super) fn listed(source: &str, kind: &str, line: u64, text: String) -> LoggedMessage {
    LoggedMessage { source: source.into(), kind: kind.into(), text, line, count: 1, ..Default::default() }
}

fn take_row(paste: &mut Paste, width: usize) -> Result<Vec<String>, Damage> {
    let line = paste.take().unwrap_or_default();
    let mut cells: Vec<String> = cells_of(line, width)?.into_iter().map(String::from).collect();
    // etcdctl breaks a long cell at spaces, and goes on in a row whose first cell is empty.
    while paste.peek().is_some_and(|next| next.starts_with(BARS) && split(next).next() == Some("")) {
        let more = cells_of(paste.take().unwrap_or_default(), width)?;
        for (cell, more) in cells.iter_mut().zip(more).filter(|(_, more)| !more.is_empty()) {
            cell.push(' ');
            cell.push_str(more);
        }
    }
    Ok(cells)
}

fn cells_of(line: &str, width: usize) -> Result<Vec<&str>, Damage> {
    let cells: Vec<&str> = split(line).collect();
    if !line.ends_with(BARS) || cells.len() != width {
        return Err(format!("the row is wrapped or cut off: it does not have the {width} cells of the heading"));
    }
    Ok(cells)
}

fn split(line: &str) -> impl Iterator<Item = &str> {
    line.split_terminator(BARS).skip(1).take(MOST_COLUMNS).map(str::trim)
}

fn is_rule(line: &str) -> bool {
    line.starts_with(['+', '├', '└']) && line.chars().all(|c| "+-─├┼┤└┴┘".contains(c))
}
