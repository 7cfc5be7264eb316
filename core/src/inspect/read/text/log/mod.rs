//! The logs of etcd, and of the programs that run it.
//!
//! A log may be of any length, so only the last line of each kind is kept, and is looked at closely only at the end.

mod dump;
mod entry;
pub(crate) mod row;
pub(in crate::inspect::read) mod start;
pub(crate) mod table;

use std::collections::BTreeMap;

use self::entry::Entry;
use self::row::{Role, Until};
use self::table::ROWS;
use super::paste::{Paste, is_typed};
use super::{Collector, Damage, cell};
use crate::inspect::read::address::is_same_socket;
use crate::inspect::read::errors::Failure;
use crate::inspect::read::evidence::{ClusterMismatch, LoggedMessage};
use crate::value::sort::sort_by_key;
use crate::{ClusterId, MemberId};

/// Beyond this many pairs of a kind and a peer, lines are counted without their peer.
const MOST_KEPT: usize = 1024;
const MOST_FATAL_KEPT: usize = 32;
const OWN_ID: [&str; 2] = ["local-member-id", "starting member "];
const NO_ANSWER: &str = "no-answer";
const KEPT_BYTES: usize = 8 << 10;
/// A message that repeats while its cause lasts is over if the log goes on for this long without it.
const SILENT_SECONDS: u64 = 3600;

/// The last of some lines.
#[derive(Default)]
struct Last {
    number: u64,
    count: u64,
    line: Vec<u8>,
}

impl Last {
    fn set(&mut self, number: u64, line: &[u8], most_bytes: usize) {
        self.count += 1;
        if number >= self.number {
            self.number = number;
            self.line.clear();
            self.line.extend_from_slice(&line[..line.len().min(most_bytes)]);
        }
    }

    fn entry(&self) -> Entry<'_> {
        Entry::new(&self.line)
    }
}

/// What the log lines of one text have said so far.
#[derive(Default)]
pub(super) struct Log {
    /// By row of the table, and by peer.
    kept: BTreeMap<(usize, Option<MemberId>), Last>,
    /// The number of the last line that ends each kind of trouble, for each peer.
    ends: BTreeMap<(Until, Option<MemberId>), u64>,
    /// By their words without digits.
    fatal: BTreeMap<String, Last>,
    /// The line before, if it has no known message and a terminal may have wrapped it. Otherwise this is empty.
    wrapped: Last,
    identity: Last,
    dump: Last,
    start: Last,
    /// The number of the first line that starts a member, and that member's name.
    first_start: Option<(u64, Vec<u8>)>,
    /// Whether the text holds the logs of several members, so that one's success says nothing of another.
    is_mixed: bool,
    latest: Last,
    /// Whether any line is in a format of etcd's.
    pub(super) is_servers: bool,
}

/// Takes a line that has a known message without the shape of a log line, such as an error of etcdctl's.
pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    let is_json = |line: &str| line.starts_with('{') || line.starts_with("[{");
    let Some(line) = paste.peek().filter(|line| !is_json(line) && !is_typed(line)) else { return Ok(false) };
    let entry = Entry::new(line.as_bytes());
    let Some(row) = entry.row().filter(|&row| !matches!(ROWS[row].role, Role::Output)) else { return Ok(false) };
    collector.log.keep(collector.line, entry, row);
    // The line that etcdctl prints after a change says more than that, and a symptom may be part of an output.
    let is_taken = !matches!(ROWS[row].role, Role::Ends(Until::Changed)) && !ROWS[row].is_vague();
    Ok(is_taken && paste.take().is_some())
}

impl Log {
    /// Reads a line if it has the shape of a log line, and says whether it did.
    pub(super) fn take(&mut self, number: u64, line: &[u8]) -> bool {
        let entry = Entry::new(line);
        let is_logged = entry.is_logged();
        if !self.wrapped.line.is_empty() && !entry.is_json() && (!is_logged || self.wrapped.entry().is_open()) {
            self.unwrap_line(entry);
        } else {
            self.wrapped.line.clear();
        }
        if !is_logged || entry.is_etcdctl_warning() {
            return false;
        }
        let row = entry.row();
        match row {
            Some(row) if matches!(ROWS[row].role, Role::Output) => return false,
            Some(row) => self.keep(number, entry, row),
            None => {}
        }
        let is_unknown = row.is_none_or(|row| matches!(ROWS[row].role, Role::Fatal));
        if is_unknown && self.wrapped.line.is_empty() && (!entry.is_json() || entry.is_open()) {
            self.wrapped.set(number, line, KEPT_BYTES);
        }
        self.is_servers = self.is_servers || entry.is_servers();
        self.latest.set(number, line, 256);
        true
    }

    /// Reads the line before again, with this one as its rest. The break may have taken the place of a space.
    fn unwrap_line(&mut self, rest: Entry) {
        let (number, start) = (self.wrapped.number, std::mem::take(&mut self.wrapped.line));
        let trouble_in = |entry: Entry| entry.row().filter(|&row| ROWS[row].trouble().is_some());
        let lines = [&b""[..], b" "].map(|gap| [&start, gap, rest.line].concat());
        match lines.iter().find_map(|line| Some((line, trouble_in(Entry::new(line))?))) {
            Some((line, row)) => {
                self.fatal.retain(|_, last| last.number != number);
                // A message that lies wholly in the rest is read from there.
                if trouble_in(rest) != Some(row) || Entry::new(&start).is_open() {
                    self.keep(number, Entry::new(line), row);
                }
            }
            None if Entry::new(&lines[0]).is_open() && lines[0].len() < KEPT_BYTES => {
                self.wrapped.line.clone_from(&lines[0]);
            }
            None => {}
        }
    }

    /// Reads a line of any shape.
    pub(super) fn scan(&mut self, number: u64, line: &str) {
        let entry = Entry::new(line.as_bytes());
        entry.row().into_iter().for_each(|row| self.keep(number, entry, row));
    }

    /// Reads an error of etcdctl's that has no row, in case it says why a connection failed.
    pub(super) fn scan_failure(&mut self, number: u64, error: &str) {
        let entry = Entry::new(error.as_bytes());
        let row = ROWS.iter().position(|row| row.kind == NO_ANSWER);
        if let Some(row) = row.filter(|_| entry.row().is_none() && Failure::named_in(error).is_some()) {
            self.keep(number, entry, row);
        }
    }

    /// Whether the text is known to be a log.
    pub(super) fn has_begun(&self) -> bool {
        self.latest.count > 0 || self.has_trouble()
    }

    pub(super) fn has_trouble(&self) -> bool {
        self.kept.keys().any(|&(row, _)| !ROWS[row].is_vague())
    }

    pub(super) fn has_fatal(&self) -> bool {
        !self.fatal.is_empty()
    }

    fn keep(&mut self, number: u64, entry: Entry, row: usize) {
        match &ROWS[row].role {
            Role::Trouble(trouble) => {
                let peer = trouble.cause.contains("{peer}").then(|| entry.peer()).flatten();
                let peer = peer.filter(|_| self.kept.len() < MOST_KEPT || self.kept.contains_key(&(row, peer)));
                self.kept.entry((row, peer)).or_default().set(number, entry.line, KEPT_BYTES);
                if trouble.until == Until::Serving && memchr::memmem::find(entry.line, dump::MARK.as_bytes()).is_some()
                {
                    self.dump.set(number, entry.line, usize::MAX);
                }
            }
            Role::Identity => {
                // Two IDs without a start between them are two members'.
                let id = |entry: Entry| entry.id_after(&OWN_ID);
                self.is_mixed |= self.identity.number > self.start.number && id(self.identity.entry()) != id(entry);
                self.identity.set(number, entry.line, KEPT_BYTES);
            }
            Role::CutDump => self.dump.set(number, entry.line, usize::MAX),
            &Role::Ends(until) => {
                // 3.4 ends some of these lines with the ID.
                let peer =
                    (until == Until::PeerSettled).then(|| Entry::new(&[entry.line, b" "].concat()).peer()).flatten();
                if until == Until::Serving {
                    self.is_mixed |= self.first_start.as_ref().is_some_and(|(_, name)| entry.name() != Some(name));
                }
                if self.ends.len() < MOST_KEPT || self.ends.contains_key(&(until, peer)) {
                    let end = self.ends.entry((until, peer)).or_default();
                    *end = number.max(*end);
                }
            }
            Role::Start => {
                let name = entry.name().unwrap_or_default();
                self.is_mixed |= self.first_start.get_or_insert_with(|| (number, name.into())).1 != name;
                self.start.set(number, entry.line, usize::MAX);
            }
            Role::Fatal => {
                let words = entry.words().trim_start_matches("panic: ").replace(|c: char| c.is_ascii_digit(), "");
                let has_room = self.fatal.len() < MOST_FATAL_KEPT || self.fatal.contains_key(&words);
                let words = if has_room { words } else { String::new() };
                self.fatal.entry(words).or_default().set(number, entry.line, KEPT_BYTES);
            }
            Role::Output | Role::Noise => {}
        }
    }

    /// Whether later lines show that the trouble is over.
    fn is_past(&self, last: &Last, until: Until, peer: Option<MemberId>) -> bool {
        let is_ended = |peer| self.ends.get(&(until, peer)).is_some_and(|&end| end > last.number);
        let times = last.entry().time().zip(self.latest.entry().time());
        let has_stopped = times.is_some_and(|((_, then), (_, now))| now > then + SILENT_SECONDS);
        let is_own = self.first_start.as_ref().is_some_and(|&(start, _)| start < last.number);
        match until {
            Until::Serving => is_ended(None) && is_own && !self.is_mixed,
            Until::PeerSettled => (peer.is_some() && is_ended(peer)) || (has_stopped && !self.is_mixed),
            Until::Elected | Until::Changed => is_ended(None) || (has_stopped && !self.is_mixed),
            Until::Answered => self.is_past(last, Until::Changed, None) || self.is_past(last, Until::Serving, None),
            Until::Silence => has_stopped && !self.is_mixed,
        }
    }

    /// The member that wrote a line. It may have started under another ID since any earlier start.
    fn writer(&self, last: &Last) -> Option<MemberId> {
        let is_same_run = !self.is_mixed && (self.start.number..last.number).contains(&self.identity.number);
        let announced = || self.identity.entry().id_after(&OWN_ID).filter(|_| is_same_run);
        last.entry().id_after(&["local-member-id"]).or_else(announced).map(MemberId)
    }

    /// The symptom that says the most. etcdctl ends on a time-out whatever went wrong, so its warnings count too.
    fn symptom(&self, collector: &Collector) -> Option<LoggedMessage> {
        let mut kept = self.kept.iter();
        let (&(row, _), last) =
            kept.find(|((row, _), last)| ROWS[*row].is_vague() && !self.is_past(last, Until::Answered, None))?;
        let line = String::from_utf8_lossy(&last.line);
        let errors = collector.warnings.iter().map(|(_, error)| error.as_str()).chain([&*line]);
        let kind = match errors.filter_map(Failure::named_in).min().filter(|_| ROWS[row].kind == NO_ANSWER) {
            Some(Failure::Tls) => "client-tls-failed",
            Some(Failure::WrongProtocol) => "client-cut-off",
            Some(Failure::AccessDenied) => return None,
            _ => ROWS[row].kind,
        };
        Some(message(&collector.source, kind, last, None, false))
    }

    /// Adds what the log comes to. It gives the line and the damage of a member list that is not whole.
    pub(super) fn conclude(self, collector: &mut Collector) -> Option<(u64, Damage)> {
        let mut kept: Vec<_> = self.kept.iter().filter(|((row, _), _)| !ROWS[*row].is_vague()).collect();
        sort_by_key(&mut kept, |(_, last)| last.number);
        for (&(row, peer), last) in kept {
            let Some(trouble) = ROWS[row].trouble() else { continue };
            let is_past = self.is_past(last, trouble.until, peer);
            let about = if trouble.stops_member() { self.writer(last) } else { peer };
            let message = message(&collector.source, ROWS[row].kind, last, about, is_past);
            match mismatch(&collector.source, last.entry())
                .filter(|_| message.kind == "cluster-id-mismatch" && !is_past)
            {
                Some(mismatch) if collector.is_new(&mismatch) => collector.evidence.mismatches.push(mismatch),
                Some(_) => {}
                None => collector.evidence.messages.extend(Some(message).filter(is_trouble)),
            }
        }

        if !collector.has_answers() && self.dump.count == 0 {
            collector.evidence.messages.extend(self.symptom(collector));
        }

        let mut fatal: Vec<&Last> = self.fatal.values().collect();
        sort_by_key(&mut fatal, |last| last.number);
        for last in fatal {
            let (number, words) = (last.number, last.entry().words());
            collector
                .note(format!("Line {number} is fatal, but it is not a known message about membership: {words:?}."));
        }

        let start = String::from_utf8_lossy(&self.start.line);
        if start.contains(start::MARK) && !self.is_mixed {
            collector.evidence.settings = start::read(&start);
        }
        if self.dump.count == 0 || self.is_past(&self.dump, Until::Serving, None) {
            return None;
        }
        let list = dump::read(&String::from_utf8_lossy(&self.dump.line));
        list.and_then(|list| collector.list(list)).err().map(|damage| (self.dump.number, damage))
    }
}

fn message(source: &str, kind: &str, last: &Last, peer: Option<MemberId>, is_past: bool) -> LoggedMessage {
    let entry = last.entry();
    LoggedMessage {
        source: source.into(),
        kind: kind.into(),
        text: entry.words(),
        line: last.number,
        count: last.count,
        time: entry.time().map(|(written, _)| written),
        peer_id: peer,
        peer_name: url_holder(&String::from_utf8_lossy(entry.line)).filter(|_| kind == "k3s-adding"),
        is_past,
    }
}

/// k3s logs every request to join, and most are in order.
fn is_trouble(message: &LoggedMessage) -> bool {
    message.kind != "k3s-adding" || message.peer_name.is_some()
}

/// In `Adding member NAME=URL to etcd cluster [NAME=URL ...]`, the other member that has the joiner's URL.
fn url_holder(line: &str) -> Option<String> {
    let (joiner, listed) = line.split_once("Adding member ")?.1.split_once(" to etcd cluster [")?;
    let (name, url) = joiner.split_once('=')?;
    let mut listed = listed.rsplit_once(']')?.0.split(' ').filter_map(|member| member.split_once('='));
    let (holder, _) =
        listed.find(|(other, taken)| *other != name && !other.is_empty() && is_same_socket(taken, url))?;
    cell::name(holder).ok()
}

/// `None` for the lines that name a mismatch without its IDs.
fn mismatch(source: &str, entry: Entry) -> Option<ClusterMismatch> {
    Some(ClusterMismatch {
        source: source.into(),
        local_cluster_id: ClusterId(entry.id_after(&["local-member-cluster-id", " want ", ", local="])?),
        remote_cluster_id: ClusterId(entry.id_after(&["remote-peer-cluster-id", "(got ", "]="])?),
        local_member_id: entry.id_after(&["local-member-id"]).map(MemberId),
        remote_member_id: entry.peer(),
    })
}
