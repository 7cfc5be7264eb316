//! Gathers what the forms read from one text.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::alarms::Alarms;
use super::log::Log;
use super::rounds::Rounds;
use super::{Damage, cell};
use crate::inspect::read::address::address;
use crate::inspect::read::errors::Failure;
use crate::inspect::read::evidence::{EndpointReport, Evidence, LoggedMessage, MemberList, Note, Origin};
use crate::value::limits::{self, Limit};
use crate::value::sort::sort_by_key;
use crate::{ClusterId, MemberId};

const RECORDS: Limit = Limit::new("lists, endpoints and notes in one text", 16_384);
const CLIENT_URLS: Limit = Limit::new("client URLs of a member", 64);
const WARNINGS_KEPT: usize = 64;

/// The evidence so far, and what earlier lines said about later ones.
#[derive(Default)]
pub(super) struct Collector {
    pub(super) source: String,
    pub(super) evidence: Evidence,
    /// The lists and reports that have yet to go into the evidence.
    pub(super) rounds: Rounds,
    pub(super) log: Log,
    pub(super) alarms: Alarms,
    /// The last change of each member and kind that etcdctl reported.
    pub(super) changes: BTreeMap<(Option<MemberId>, String), LoggedMessage>,
    /// The number of the line at which the present output starts.
    pub(super) line: u64,
    /// How many of Ansible's results the present output is inside.
    pub(super) depth: usize,
    /// From the `X-Etcd-Cluster-ID` header of the reply that comes next.
    pub(super) header_id: Option<ClusterId>,
    pub(super) awaits_downgrade_flag: bool,
    /// What a command or a request failed with.
    pub(super) failure: Option<String>,
    /// The target and the error of etcdctl's last warnings, which no failure has followed yet.
    pub(super) warnings: VecDeque<(String, String)>,
    /// Logs and pastes repeat themselves.
    seen: BTreeSet<String>,
}

impl Collector {
    pub(super) fn new(source: &str) -> Self {
        Self { source: source.into(), ..Self::default() }
    }

    pub(super) fn check_size(&self) -> Result<(), Damage> {
        let Evidence { lists, endpoints, named_lists, notes, messages, .. } = &self.evidence;
        let records =
            lists.len() + endpoints.len() + named_lists.len() + notes.len() + messages.len() + self.rounds.len();
        RECORDS.check(records).map_err(|error| error.to_string())
    }

    /// Whether anything has been read but notes.
    pub(super) fn has_answers(&self) -> bool {
        let Evidence { lists, endpoints, named_lists, mismatches, messages, .. } = &self.evidence;
        let records = lists.len() + endpoints.len() + named_lists.len() + mismatches.len() + messages.len();
        self.rounds.len() + records > 0 || self.alarms.is_any_raised()
    }

    pub(super) fn shows_trouble(&self) -> bool {
        self.log.has_trouble() || !self.evidence.messages.is_empty()
    }

    /// Puts the lists and reports that stand into the evidence, where no later round outdates them.
    pub(super) fn end_rounds(&mut self) {
        let (lists, reports, note) = std::mem::take(&mut self.rounds).finish();
        for list in lists {
            if self.is_new(&list) {
                self.evidence.lists.push(list);
            }
        }
        self.evidence.endpoints.extend(reports);
        note.into_iter().for_each(|note| self.note(note));
    }

    pub(super) fn finish(mut self) -> Evidence {
        self.end_rounds();
        let alarms = self.alarms.report().map(|report| EndpointReport { source: self.source.clone(), ..report });
        self.evidence.endpoints.extend(alarms);
        self.evidence.messages.extend(self.changes.into_values());
        self.evidence
    }

    pub(super) fn is_new(&mut self, record: &impl std::fmt::Debug) -> bool {
        self.seen.insert(format!("{record:?}"))
    }

    pub(super) fn list(&mut self, mut list: MemberList) -> Result<(), Damage> {
        limits::MEMBERS.check(list.members.len()).map_err(|error| error.to_string())?;
        sort_by_key(&mut list.members, |member| member.id);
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
        if list.origin == Origin::Live {
            self.changes.values_mut().for_each(|change| change.is_past = true);
        }
        self.rounds.list(list);
        self.check_size()
    }

    pub(super) fn report(&mut self, mut report: EndpointReport) {
        if report.answered != Some(true) {
            report.errors.extend(self.take_warning(&report));
        }
        if report.failure().is_some_and(|cause| matches!(cause, Failure::Tls | Failure::WrongProtocol)) {
            report.answered = None;
        }
        if report.hash.is_some() && report.revision.is_none() {
            self.note("These hashes do not say which revision they cover. Add the output of `etcdctl endpoint hashkv --cluster -w json`.".into());
        }
        self.rounds.report(EndpointReport { source: self.source.clone(), ..report });
    }

    /// etcdctl reports every failure as a time-out. Only the warning before that has the cause.
    pub(super) fn warn(&mut self, target: String, error: String) {
        if self.warnings.len() == WARNINGS_KEPT {
            self.warnings.pop_front();
        }
        self.warnings.push_back((target, error));
    }

    /// The cause of a failure, if it is more than silence.
    fn take_warning(&mut self, report: &EndpointReport) -> Option<String> {
        // Health checks run together. Statuses are asked in turn, and some releases warn of the first endpoint for all.
        let at = match report.healthy {
            Some(_) => self.warnings.iter().rposition(|(target, _)| target.ends_with(address(report.place())))?,
            None => self.warnings.len().checked_sub(1)?,
        };
        let (_, error) = self.warnings.remove(at)?;
        if report.healthy.is_none() {
            self.warnings.clear();
        }
        Failure::named_in(&error).filter(|&cause| cause != Failure::Silence).map(|_| error)
    }

    /// What to say of a text that holds nothing but a command's failure.
    pub(super) fn explain_failure(&self, what_to_run: &str) -> Option<String> {
        let failure = self.failure.as_ref()?;
        let mut errors = self.warnings.iter().map(|(_, error)| error).chain([failure]);
        let advice = match errors.any(|error| Failure::named_in(error) == Some(Failure::AccessDenied)) {
            true => "run the command again as a user that has the root role",
            false => what_to_run,
        };
        Some(format!("it holds no answer, only the failure {}; {advice}", cell::quote(failure)))
    }

    pub(super) fn note(&mut self, message: String) {
        if self.is_new(&message) {
            self.evidence.notes.push(Note { source: self.source.clone(), message });
        }
    }
}
