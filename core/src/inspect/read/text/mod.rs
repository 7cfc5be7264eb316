//! etcd's text: what etcdctl prints, what its HTTP ports answer and what it logs, however it was pasted.
//!
//! The text is read line by line. Each form takes the lines that are its own, and what no form takes is
//! skipped, unless it looks like a piece of one: a list that lost a member would give the wrong quorum.

mod cell;
mod collector;
mod fields;
mod json;
mod log;
pub(super) mod paste;
mod reply;
mod row;
mod simple;
mod table;

pub use reply::{Reply, Request, Response, read_reply};

use self::collector::Collector;
use self::paste::Paste;
use super::evidence::{EndpointReport, Evidence};
use crate::{ClusterId, Error, Result};

/// Reads every output of etcd's that the text holds, recognising each by its content.
///
/// `source` names the text in the evidence and in errors. Prompts, warnings and other lines around the
/// outputs are skipped. It is an error if nothing is recognised, or if something recognised is damaged.
///
/// ```
/// let paste = "$ etcdctl member list
/// 8e9e05c52164694d, started, default, http://localhost:2380, http://localhost:2379, false";
/// let evidence = raft_roster::inspect::read_text("paste", paste.as_bytes())?;
/// assert_eq!(evidence.lists[0].members[0].name, "default");
/// assert_eq!(evidence.lists[0].cluster_id, None);
/// # Ok::<(), raft_roster::Error>(())
/// ```
pub fn read_text(source: &str, bytes: &[u8]) -> Result<Evidence> {
    let unreadable = |reason| Error::malformed(&format!("text {source:?}"), reason);
    let text = paste::clean(&paste::decode(bytes).map_err(unreadable)?);
    let mut paste = Paste::new(&text);
    let mut collector = Collector::new(source);
    while paste.peek().is_some() {
        read_next(&mut paste, &mut collector)
            .map_err(|reason| Error::malformed(&format!("text {source:?}, line {}", paste.line_number()), reason))?;
    }
    let Evidence { lists, endpoints, mismatches, .. } = &collector.evidence;
    if lists.is_empty() && endpoints.is_empty() && mismatches.is_empty() {
        return Err(unreadable(match collector.failure {
            Some(failure) => format!("it holds no answer, only the failure {}", cell::quote(&failure)),
            None if text.trim().is_empty() => "it is empty".into(),
            None => "no member list, endpoint status, endpoint health or failed join is recognised in it".into(),
        }));
    }
    Ok(collector.evidence)
}

/// What is wrong with the line that was read last.
type Damage = String;

/// Takes lines from the paste if they are of its form, and says whether they were.
type Form = fn(&mut Paste, &mut Collector) -> Result<bool, Damage>;

fn read_next(paste: &mut Paste, collector: &mut Collector) -> Result<(), Damage> {
    const FORMS: [Form; 6] = [fields::read, table::read, log::read, json::read, simple::read, read_context];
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
        collector.failure = Some(failure.into());
    } else if let ["Member", id, verb @ ("added" | "removed" | "promoted" | "updated"), .., "cluster", _] =
        line.split_whitespace().take(9).collect::<Vec<_>>()[..]
        && let Ok(id) = cell::member_id(id)
    {
        collector
            .note(format!("The text shows that member {id} was {verb}, so a list from before that is out of date."));
    } else if row::is_fragment(line) {
        return Err("this is a piece of etcdctl's output; it was cut, wrapped or rewritten".into());
    }
    Ok(true)
}
