//! The line that etcdctl prints after a change of members, which outdates any list from before it.

use super::{Collector, cell};
use crate::inspect::read::evidence::LoggedMessage;

/// The change that a line reports. It is a message that is past once the text lists the members again.
pub(super) fn read(line: &str, collector: &Collector) -> Option<LoggedMessage> {
    let words: Vec<&str> = line.split_whitespace().take(9).collect();
    let ["Member", id, verb, .., "cluster", _] = words[..] else { return None };
    let kind = match verb {
        "added" => LoggedMessage::ADDED,
        "removed" => LoggedMessage::REMOVED,
        "promoted" => LoggedMessage::PROMOTED,
        "updated" => LoggedMessage::UPDATED,
        _ => return None,
    };
    let id = cell::member_id(id).ok()?;
    Some(LoggedMessage {
        source: collector.source.clone(),
        kind: kind.into(),
        text: format!("member {id} was {verb}"),
        line: collector.line,
        count: 1,
        peer_id: Some(id),
        ..Default::default()
    })
}
