//! `etcdctl alarm list` and `alarm disarm`, which print the same lines for what is raised and for what was cleared.

use super::cell::{self, Base};
use super::paste::{Paste, is_command};
use super::{Collector, Damage};
use crate::inspect::read::evidence::EndpointReport;

const NAMES: [&str; 2] = ["NOSPACE", "CORRUPT"];

/// The alarms that a text has shown so far.
#[derive(Default)]
pub(super) struct Alarms {
    /// Each with the member that it is raised for, or zero.
    raised: Vec<(u64, &'static str)>,
    is_disarming: bool,
}

impl Alarms {
    /// Takes note of a line that is no output, and may be the command of the output that follows.
    pub(super) fn follow(&mut self, line: &str) {
        self.is_disarming =
            is_command(line) && line.rsplit_once("alarm ").is_some_and(|(_, verb)| verb.starts_with("disarm"));
    }

    /// `kind` is an alarm's name, or its number in etcd's protocol.
    pub(super) fn add(&mut self, member: u64, kind: &str) -> Result<(), Damage> {
        let named = NAMES.into_iter().zip(["1", "2"]).find(|&(name, number)| kind == name || kind == number);
        let (name, _) = named.ok_or_else(|| format!("{} is not an alarm of etcd's", cell::quote(kind)))?;
        self.raised.retain(|&alarm| alarm != (member, name));
        self.raised.extend((!self.is_disarming).then_some((member, name)));
        crate::value::limits::MEMBERS.check(self.raised.len() / NAMES.len()).map_err(|error| error.to_string())
    }

    pub(super) fn is_any_raised(&self) -> bool {
        !self.raised.is_empty()
    }

    /// The alarms as a member's status gives them.
    pub(super) fn report(&self) -> Option<EndpointReport> {
        let errors = self.raised.iter().map(|(member, name)| format!("memberID:{member} alarm:{name}")).collect();
        self.is_any_raised().then(|| EndpointReport { answered: Some(true), errors, ..Default::default() })
    }
}

pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let words: Vec<&str> = paste.peek().unwrap_or_default().split_whitespace().take(3).collect();
    let (member, kind) = match words[..] {
        [member, kind] => (member.strip_prefix("memberID:"), kind.strip_prefix("alarm:")),
        [kind] => (Some("0"), kind.strip_prefix("alarm:").filter(|kind| NAMES.contains(kind))),
        _ => (None, None),
    };
    let Some((member, kind)) = member.zip(kind) else { return Ok(false) };
    paste.take();
    collector.alarms.add(Base::Decimal.parse(member)?, kind).map(|()| true)
}
