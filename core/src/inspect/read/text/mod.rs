//! etcd's text: what etcdctl and other tools print, what its HTTP ports answer and what it logs, however it was pasted.
//!
//! The text is read line by line. Each form takes the lines that are its own, and what no form takes is
//! skipped, unless it looks like a piece of one: a list that lost a member would give the wrong quorum.

mod alarms;
mod ansible;
mod cell;
mod changes;
mod collector;
mod fields;
mod json;
mod lines;
pub(crate) mod log;
pub(super) mod paste;
mod reader;
mod reply;
mod rounds;
mod row;
mod simple;
mod table;
mod talos;
mod v2;

pub use reader::{TextReader, read_text};
pub use reply::{Reply, Request, Response, read_reply};

use self::collector::Collector;
use self::paste::Paste;
use super::evidence::EndpointReport;
use crate::ClusterId;

/// What is wrong with the line that was read last.
type Damage = String;

/// Takes lines from the paste if they are of its form, and says whether they were.
type Form = fn(&mut Paste, &mut Collector) -> Result<bool, Damage>;

fn read_next(paste: &mut Paste, collector: &mut Collector) -> Result<(), Damage> {
    const FORMS: [Form; 9] = [
        fields::read,
        table::read,
        talos::read,
        v2::read,
        simple::read,
        alarms::read,
        log::read,
        json::read,
        read_context,
    ];
    collector.line = paste.next_line_number();
    for form in FORMS {
        if form(paste, collector)? {
            break;
        }
    }
    collector.check_size()
}

/// Takes any line, and keeps what it says about the outputs around it.
fn read_context(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let is_alone = paste.is_one_line();
    let line = paste.take().unwrap_or_default();
    collector.rounds.end_output();
    collector.alarms.follow(line);
    // The reply has no newline, so the next prompt may follow on its line.
    let flag = [true, false].into_iter().find(|flag| match collector.awaits_downgrade_flag {
        true => line.starts_with(&flag.to_string()),
        false => is_alone && line == flag.to_string(),
    });
    if flag.is_some() {
        collector.report(EndpointReport { answered: Some(true), downgrade_enabled: flag, ..Default::default() });
        collector.awaits_downgrade_flag = false;
    }

    if paste::is_command(line) {
        collector.awaits_downgrade_flag = line.contains(Request::DowngradeEnabled.path());
        collector.header_id = None;
        collector.warnings.clear();
    } else if let Some(id) = line.to_ascii_lowercase().strip_prefix("x-etcd-cluster-id:") {
        collector.header_id = Some(ClusterId(cell::hex(id.trim())?));
    } else if let Some(failure) = line.strip_prefix("Error: ") {
        collector.failure = Some(failure.trim().into());
        collector.log.scan_failure(collector.line, line);
    } else if let Some(change) = changes::read(line, collector) {
        collector.note(format!("The text shows that {}, so a list from before that is out of date.", change.text));
        collector.changes.insert((change.peer_id, change.kind.clone()), change);
    } else if talos::is_stray_row(line) {
        return Err(talos::CUT.into());
    } else if row::is_fragment(line) || v2::is_piece(line) {
        return Err("a piece of etcdctl's output was cut, wrapped or rewritten; give that output unchanged".into());
    }
    Ok(true)
}
