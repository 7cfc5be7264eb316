//! `-w table`, framed in ASCII up to 3.6 and in box characters from 3.7.

use super::paste::Paste;
use super::row::Row;
use super::{Collector, Damage, cell};
use crate::inspect::read::evidence::MemberList;

const BARS: [char; 2] = ['|', '│'];
const COPY_ALL: &str = "copy it down to that line, which shows that no row is missing";
const MOST_COLUMNS: usize = 64;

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
    while let Some(cells) = take_row(paste, columns.len())? {
        let row = Row { columns: &columns, cells: &cells };
        match kind {
            ("id", _) => members.push(row.member()?),
            (_, "id") => collector.report(row.status()?),
            (_, "hash") => collector.report(cell::hash(&cells[0], &cells[1], cells.get(2).map(String::as_str))?),
            _ => collector.report(row.health()?),
        }
        collector.check_size()?;
    }
    collector.rounds.end_output();
    if kind.0 == "id" {
        collector.list(MemberList { members, ..Default::default() })?;
    }
    Ok(true)
}

/// `None` at the bottom of the frame, which is the only proof that no row is missing.
fn take_row(paste: &mut Paste, width: usize) -> Result<Option<Vec<String>>, Damage> {
    let line = paste.take().ok_or_else(|| format!("the table is cut off: its bottom line is missing; {COPY_ALL}"))?;
    if is_rule(line) {
        return Ok(None);
    }
    let mut cells: Vec<String> = cells_of(line, width)?.into_iter().map(String::from).collect();
    // etcdctl breaks a long cell at spaces, and goes on in a row whose first cell is empty.
    while paste.peek().is_some_and(|next| next.starts_with(BARS) && split(next).next() == Some("")) {
        let more = cells_of(paste.take().unwrap_or_default(), width)?;
        for (cell, more) in cells.iter_mut().zip(more).filter(|(_, more)| !more.is_empty()) {
            cell.push(' ');
            cell.push_str(more);
        }
    }
    Ok(Some(cells))
}

fn cells_of(line: &str, width: usize) -> Result<Vec<&str>, Damage> {
    if !line.starts_with(BARS) {
        return Err(format!("the table is cut off: this is neither a row nor its bottom line; {COPY_ALL}"));
    }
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
