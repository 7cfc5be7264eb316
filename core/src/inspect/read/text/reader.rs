//! Reads a text of any length in little memory.
//!
//! Log lines are taken as they come. The other lines gather in a window, in which the forms can look ahead.

use super::collector::Collector;
use super::lines::{Decoder, LINE_BYTES, Lines};
use super::paste::{self, Paste};
use super::{Damage, read_next};
use crate::inspect::read::evidence::Evidence;
use crate::{Error, Result};

/// How far the forms can look ahead, and so the size of one output.
const OUTPUT_BYTES: usize = 2 << 20;
/// These two keep an endless stream that is not a log from being read for ever.
const UNRECOGNISED_BYTES: u64 = 8 << 20;
const NULS: u64 = 1 << 30;
const PIECE_BYTES: usize = 64 << 10;

const WHAT_TO_RUN: &str = "give the output of `etcdctl member list -w json` and `etcdctl endpoint status --cluster -w \
    json`, or a member's log";
/// Words that show which tool a text is from, and what to give instead of it.
const BETTER_COMMANDS: [(&[&str], &str); 6] = [
    (
        &["talosctl", "Talos"],
        "give the output of `talosctl etcd members` and `talosctl etcd status` with their headings, or of `talosctl logs etcd`",
    ),
    (&["k0s"], "give the output of `k0s etcd member-list`, or of `journalctl -u k0scontroller`"),
    (
        &["k3s", "rke2"],
        "give the server's log, from `journalctl -u k3s` or `journalctl -u rke2-server`, or its folder server/db/etcd",
    ),
    (
        &["kubectl", "kubeadm", "CrashLoopBackOff", "control-plane"],
        "give the output of `kubectl logs --previous` for the etcd pod, or run `etcdctl member list -w json` in it",
    ),
    (&["systemctl", "etcd.service"], "give the output of `journalctl -u etcd --no-pager`"),
    (
        &["ETCD_", "--initial-cluster", "initial-cluster:"],
        "these look like a member's settings, which `roster join --config` reads",
    ),
];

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
    let mut reader = TextReader::new(source);
    reader.feed(bytes)?;
    reader.finish()
}

/// Reads a text in pieces, such as a log that is too long to hold. The result is that of reading it whole.
pub struct TextReader {
    source: String,
    state: Result<Box<Reading>>,
}

impl TextReader {
    /// A reader for one text, which `source` names in the evidence and in errors.
    pub fn new(source: &str) -> Self {
        let window = Window { collector: Collector::new(source), ..Window::default() };
        Self { source: source.into(), state: Ok(Box::new(Reading { window, ..Reading::default() })) }
    }

    /// Reads the next piece, which may end anywhere. After an error, every call gives that error.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        let reading = self.state.as_mut().map_err(|error| error.clone())?;
        let read = bytes.chunks(PIECE_BYTES).try_for_each(|piece| reading.feed(piece, false));
        read.map_err(|fault| fault.in_text(&self.source)).inspect_err(|error| self.state = Err(error.clone()))
    }

    /// Ends the text, and gives what it holds.
    pub fn finish(self) -> Result<Evidence> {
        self.state?.finish().map_err(|fault| fault.in_text(&self.source))
    }
}

impl std::fmt::Debug for TextReader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("TextReader").field("source", &self.source).finish_non_exhaustive()
    }
}

/// What is wrong, and on which line if it is one line's fault.
struct Fault(Option<u64>, Damage);

impl Fault {
    fn in_text(self, source: &str) -> Error {
        let line = self.0.map(|number| format!(", line {number}")).unwrap_or_default();
        Error::malformed(&format!("text {source:?}{line}"), self.1)
    }
}

#[derive(Default)]
struct Reading {
    decoder: Decoder,
    lines: Lines,
    window: Window,
    bytes: u64,
}

impl Reading {
    fn feed(&mut self, bytes: &[u8], is_last: bool) -> Result<(), Fault> {
        let mut buffer = Vec::new();
        let bytes = self.decoder.decode(bytes, is_last, &mut buffer);
        self.bytes += bytes.len() as u64;
        for bytes in [bytes, if is_last { b"\n" } else { b"" }] {
            self.lines.split(bytes, |number, line| self.window.push(number, line))?;
        }

        let (collector, nuls) = (&self.window.collector, self.lines.nuls);
        let is_binary = nuls > 0 && (is_last || self.bytes - nuls > LINE_BYTES as u64);
        match () {
            () if nuls > NULS => Err(Fault(None, format!("it is binary, with more than {NULS} NUL bytes"))),
            () if collector.log.has_begun() => Ok(()),
            () if is_binary => Err(Fault(None, "it is binary, not text".into())),
            () if self.bytes - nuls > UNRECOGNISED_BYTES && !collector.has_answers() => Err(Fault(
                None,
                format!(
                    "it is too long, with more than {UNRECOGNISED_BYTES} bytes in which nothing is recognised; {WHAT_TO_RUN}"
                ),
            )),
            () => Ok(()),
        }
    }

    fn finish(mut self) -> Result<Evidence, Fault> {
        self.feed(&[], true)?;
        if self.decoder.is_cut() {
            return Err(Fault(None, "it is binary, or it is UTF-16 and ends in half a character".into()));
        }
        self.window.read(0)?;
        let Window { mut collector, better_command, numbers, damage, .. } = self.window;
        if let Some((line, damage)) = damage {
            // The damaged output may be the rest of a list.
            collector.end_rounds();
            collector.evidence.lists.clear();
            collector.note(format!(
                "No member list in this text is used, because an output is damaged. On line {line}, {damage}."
            ));
        }
        let log = std::mem::take(&mut collector.log);
        let (is_log, has_fatal) = (log.is_servers, log.has_fatal());
        if let Some((line, damage)) = log.conclude(&mut collector) {
            if !collector.has_answers() {
                return Err(Fault(Some(line), damage));
            }
            collector.note(format!("Line {line} was not read: {damage}."));
        }
        if !collector.has_answers() && !has_fatal {
            let what_to_run = better_command.unwrap_or(WHAT_TO_RUN);
            let reason = match collector.explain_failure(what_to_run) {
                _ if is_log => None,
                Some(reason) => Some(reason),
                None if numbers.is_empty() => Some("it is empty".into()),
                None => Some(format!("no member list, status or known log line is recognised in it; {what_to_run}")),
            };
            reason.map_or(Ok(()), |reason| Err(Fault(None, reason)))?;
            collector.note("The log has no message that is known to mean trouble with membership.".into());
        }
        Ok(collector.finish())
    }
}

/// The cleaned lines that the forms have yet to read, after the last one that they have read.
#[derive(Default)]
struct Window {
    collector: Collector,
    text: String,
    /// The number of each line in the whole text.
    numbers: Vec<u64>,
    /// How much of the text has been read.
    taken: usize,
    is_in_log: bool,
    better_command: Option<&'static str>,
    /// The first damaged output. It fails the text, unless other lines show trouble.
    damage: Option<(u64, Damage)>,
}

impl Window {
    fn push(&mut self, number: u64, line: &[u8]) -> Result<(), Fault> {
        let was_in_log = std::mem::replace(&mut self.is_in_log, self.collector.log.take(number, line));
        let cleaned = match (was_in_log, self.is_in_log) {
            (true, true) => return Ok(()),
            // Log lines part the outputs around them, as any other text does.
            (false, true) => "log".into(),
            // A prompt may be in any encoding. A value that is not UTF-8 is refused where it is read.
            _ => paste::clean(&String::from_utf8_lossy(line)),
        };
        if line.len() == LINE_BYTES && !self.is_in_log {
            self.collector.note(format!("Only the first {LINE_BYTES} bytes of line {number} were read."));
        }
        if self.better_command.is_none() && number <= 100 {
            let line = String::from_utf8_lossy(line);
            let mut commands = BETTER_COMMANDS.iter();
            self.better_command =
                commands.find(|(marks, _)| marks.iter().any(|mark| line.contains(mark))).map(|row| row.1);
        }
        if !cleaned.is_empty() {
            self.text.extend([&cleaned, "\n"]);
            self.numbers.push(number);
        }
        if self.text.len() - self.taken > 2 * OUTPUT_BYTES { self.read(OUTPUT_BYTES) } else { Ok(()) }
    }

    /// Reads all but this many bytes.
    fn read(&mut self, left: usize) -> Result<(), Fault> {
        let mut paste = Paste::new(&self.text, &self.numbers);
        paste.skip(self.taken);
        while paste.rest().len() > left {
            let before = paste.rest().len();
            if let Err(damage) = read_next(&mut paste, &mut self.collector) {
                self.damage.get_or_insert((paste.line_number(), damage));
                if self.collector.check_size().is_err() {
                    break;
                }
                if paste.rest().len() == before {
                    paste.take();
                }
            }
        }
        let is_useful = self.collector.shows_trouble() && self.collector.check_size().is_ok();
        if let Some((line, damage)) = self.damage.take_if(|_| !is_useful) {
            return Err(Fault(Some(line), damage));
        }
        if left > 0 {
            if paste.rest().is_empty() {
                return Err(Fault(Some(paste.line_number()), format!("one output has more than {OUTPUT_BYTES} bytes")));
            }
            let (bytes, lines) = paste.before_previous();
            self.taken = self.text.len() - paste.rest().len() - bytes;
            self.taken -= usize::from(!paste.is_mid_line());
            self.text.drain(..bytes);
            self.numbers.drain(..lines);
        }
        Ok(())
    }
}
