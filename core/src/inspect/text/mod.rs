//! etcd's text: what etcdctl prints, what its HTTP ports answer and what it logs, however it was pasted.
//!
//! The text is read line by line. Each form takes the lines that are its own, and what no form takes is
//! skipped, unless it looks like a piece of one: a list that lost a member would give the wrong quorum.

mod cell;
mod fields;
mod json;
mod log;
pub(super) mod paste;
mod reply;
mod row;
mod simple;
mod table;

use std::collections::BTreeSet;

pub use reply::{Reply, Request, Response, read_reply};

use self::paste::Paste;
use super::{EndpointReport, Evidence, MemberList, Note};
use crate::value::limits::{self, Limit};
use crate::{ClusterId, Error, Result};

const RECORDS: Limit = Limit::new("lists, endpoints and notes in one text", 16_384);
const CLIENT_URLS: Limit = Limit::new("client URLs of a member", 64);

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
    let mut found = Found::new(source);
    while paste.peek().is_some() {
        read_next(&mut paste, &mut found)
            .map_err(|reason| Error::malformed(&format!("text {source:?}, line {}", paste.line_number()), reason))?;
    }
    let Evidence { lists, endpoints, mismatches, .. } = &found.evidence;
    if lists.is_empty() && endpoints.is_empty() && mismatches.is_empty() {
        return Err(unreadable(match found.failure {
            Some(failure) => format!("it holds no answer, only the failure {}", cell::quote(&failure)),
            None if text.trim().is_empty() => "it is empty".into(),
            None => "no member list, endpoint status, endpoint health or failed join is recognised in it".into(),
        }));
    }
    Ok(found.evidence)
}

/// What is wrong with the line that was read last.
type Damage = String;

/// Takes lines from the paste if they are of its form, and says whether they were.
type Form = fn(&mut Paste, &mut Found) -> Result<bool, Damage>;

fn read_next(paste: &mut Paste, found: &mut Found) -> Result<(), Damage> {
    const FORMS: [Form; 6] = [fields::read, table::read, log::read, json::read, simple::read, read_context];
    for form in FORMS {
        if form(paste, found)? {
            break;
        }
    }
    found.check_size()
}

/// Takes any line, and keeps what it says about the outputs around it.
fn read_context(paste: &mut Paste, found: &mut Found) -> Result<bool, Damage> {
    let is_alone = paste.is_one_line();
    let line = paste.take().unwrap_or_default();
    // The reply has no newline, so the next prompt may follow on its line.
    let flag = [true, false].into_iter().find(|flag| match found.awaits_downgrade_flag {
        true => line.starts_with(&flag.to_string()),
        false => is_alone && line == flag.to_string(),
    });
    if flag.is_some() {
        found.report(EndpointReport { answered: Some(true), downgrade_enabled: flag, ..Default::default() });
        found.awaits_downgrade_flag = false;
    }

    if paste::is_command(line) {
        found.awaits_downgrade_flag = line.contains(Request::DowngradeEnabled.path());
        found.header_id = None;
    } else if let Some(id) = line.to_ascii_lowercase().strip_prefix("x-etcd-cluster-id:") {
        found.header_id = Some(ClusterId(cell::hex(id.trim())?));
    } else if let Some(failure) = line.strip_prefix("Error: ") {
        found.failure = Some(failure.into());
    } else if let ["Member", id, verb @ ("added" | "removed" | "promoted" | "updated"), .., "cluster", _] =
        line.split_whitespace().take(9).collect::<Vec<_>>()[..]
        && let Ok(id) = cell::member_id(id)
    {
        found.note(format!("The text shows that member {id} was {verb}, so a list from before that is out of date."));
    } else if row::is_fragment(line) {
        return Err("this is a piece of etcdctl's output; it was cut, wrapped or rewritten".into());
    }
    Ok(true)
}

/// The evidence so far, and what earlier lines said about later ones.
struct Found {
    source: String,
    evidence: Evidence,
    /// From the `X-Etcd-Cluster-ID` header of the reply that comes next.
    header_id: Option<ClusterId>,
    awaits_downgrade_flag: bool,
    /// What a command or a request failed with.
    failure: Option<String>,
    /// Logs and pastes repeat themselves.
    seen: BTreeSet<String>,
}

impl Found {
    fn new(source: &str) -> Self {
        Self {
            source: source.into(),
            evidence: Evidence::default(),
            header_id: None,
            awaits_downgrade_flag: false,
            failure: None,
            seen: BTreeSet::new(),
        }
    }

    fn check_size(&self) -> Result<(), Damage> {
        let Evidence { lists, endpoints, mismatches, notes, .. } = &self.evidence;
        RECORDS.check(lists.len() + endpoints.len() + mismatches.len() + notes.len()).map_err(|error| error.to_string())
    }

    fn is_new(&mut self, record: &impl std::fmt::Debug) -> bool {
        self.seen.insert(format!("{record:?}"))
    }

    fn list(&mut self, mut list: MemberList) -> Result<(), Damage> {
        limits::MEMBERS.check(list.members.len()).map_err(|error| error.to_string())?;
        list.members.sort_by_key(|member| member.id);
        if list.members.is_empty() {
            return Err("the member list has no members".into());
        }
        if let Some(twins) = list.members.windows(2).find(|pair| pair[0].id == pair[1].id) {
            return Err(format!("the member list has the ID {} twice", twins[0].id));
        }
        for member in &mut list.members {
            limits::PEER_URLS.check(member.peer_urls.len()).map_err(|error| error.to_string())?;
            CLIENT_URLS.check(member.client_urls.len()).map_err(|error| error.to_string())?;
            for url in member.peer_urls.iter_mut().chain(&mut member.client_urls) {
                let bare = cell::without_slash(url).len();
                if bare < url.len() {
                    self.note(format!("The URL {url:?} was read without its last slash, which etcd would refuse."));
                    url.truncate(bare);
                }
            }
        }
        list.source.clone_from(&self.source);
        list.cluster_id = list.cluster_id.or(self.header_id.take());
        if self.is_new(&list) {
            self.evidence.lists.push(list);
        }
        self.check_size()
    }

    fn report(&mut self, report: EndpointReport) {
        self.evidence.endpoints.push(EndpointReport { source: self.source.clone(), ..report });
    }

    fn note(&mut self, message: String) {
        if self.is_new(&message) {
            self.evidence.notes.push(Note { source: self.source.clone(), message });
        }
    }
}
