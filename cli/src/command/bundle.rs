//! The logs and outputs in an archive, as logrotate and support bundles keep them.

use std::io;

use raft_roster::inspect::{Evidence, TextReader};

use super::archive::Onlooker;
use super::page::{Spinner, harmless};
use super::{Result, bad_input};

const MOST_FILES: usize = 1000;

/// Reads each text as it is unpacked, and keeps only what it says.
pub(super) struct Bundle {
    name: String,
    open: Option<Text>,
    /// The files that are about etcd, by path.
    read: Vec<(String, Evidence)>,
    /// Why the first file about etcd that could not be read was refused.
    refusal: Option<raft_roster::Error>,
    files: usize,
    spinner: Spinner,
}

struct Text {
    path: String,
    reader: TextReader,
    /// A support bundle holds the logs of other programs too, whose fatal lines say nothing about etcd.
    names_etcd: bool,
}

impl Bundle {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.into(), open: None, read: Vec::new(), refusal: None, files: 0, spinner: Spinner::new() }
    }

    /// What the texts say together. It fails if none is recognised and they are all that the archive holds.
    pub(super) fn finish(mut self, is_all: bool) -> Result<Evidence> {
        self.close(is_all && self.files == 1);
        match self.refusal {
            Some(refusal) if is_all && self.read.is_empty() => return Err(refusal.into()),
            None if is_all && self.read.is_empty() => {
                return bad_input(format!("'{}' holds no snapshot, data directory or log of etcd.", self.name));
            }
            _ => {}
        }
        let current: Vec<String> = self.read.iter().map(|it| it.0.clone()).filter(|it| it.ends_with(".log")).collect();
        let mut all = Evidence::default();
        for (path, evidence) in self.read {
            let is_rotated =
                current.iter().any(|it| path.strip_prefix(it).is_some_and(|end| end.starts_with(['.', '-'])));
            all.merge(if is_rotated { as_history(evidence) } else { evidence });
        }
        Ok(all)
    }

    fn close(&mut self, is_alone: bool) {
        let Some(Text { path, reader, names_etcd }) = self.open.take() else { return };
        match reader.finish() {
            Ok(read) if names_etcd || is_alone || read.lists.len() + read.endpoints.len() > 0 => {
                self.read.push((path, read));
            }
            Err(refusal) if is_alone => self.refusal = Some(refusal),
            Err(refusal) if names_etcd => drop(self.refusal.get_or_insert(refusal)),
            _ => {}
        }
    }
}

/// Trouble that lasts would be in the current log too.
fn as_history(evidence: Evidence) -> Evidence {
    let mut history = Evidence::default();
    history.messages = evidence.messages;
    history.messages.iter_mut().for_each(|message| message.is_past = true);
    history
}

impl Onlooker for Bundle {
    fn text(&mut self, path: &str, piece: &[u8]) -> io::Result<()> {
        if self.open.as_ref().is_some_and(|text| text.path != path) {
            self.close(false);
        }
        if self.read.len() == MOST_FILES {
            return Err(io::Error::other(format!("it has more than the limit of {MOST_FILES} files about etcd")));
        }
        let text = self.open.get_or_insert_with(|| {
            self.files += 1;
            let source = if path.is_empty() { self.name.clone() } else { format!("{}/{}", self.name, harmless(path)) };
            Text { path: path.into(), reader: TextReader::new(&source), names_etcd: false }
        });
        text.names_etcd = text.names_etcd || piece.windows(4).any(|word| matches!(word, b"etcd" | b"raft"));
        // The reader gives its error again when it is finished.
        text.reader.feed(piece).ok();
        Ok(())
    }

    fn progress(&mut self, bytes: u64) {
        self.spinner.show(|| format!("Unpacking {}: {} MB", self.name, bytes / 1_000_000));
    }
}
