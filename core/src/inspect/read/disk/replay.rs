//! Reading a write-ahead log from bytes that the host pushes.

use super::checkpoint::{Checkpoint, Witness};
use super::history::History;
use super::judge::judge;
use super::snap;
use super::verdict::rules_at;
use super::wal::Wal;
use crate::{Cluster, Error, Result, Rules};

/// Replays etcd's write-ahead log, fed file by file in pieces of any size.
///
/// It keeps only the membership entries, so a log of any length takes little memory. etcd purges
/// old files; a log that no longer starts at entry 1 needs a base, or its events are not judged.
/// Once the log has proved damaged, every later call gives the same error.
///
/// ```
/// use raft_roster::inspect::{EventStatus, Replay};
///
/// let name = "0000000000000000-0000000000000000.wal";
/// let mut replay = Replay::new(None)?;
/// replay.begin_file(name)?;
/// replay.feed(&std::fs::read(format!("examples/replay/member/wal/{name}"))?)?;
/// let history = replay.finish()?;
/// assert!(history.is_complete);
/// assert_eq!(history.events.iter().filter(|event| event.status == EventStatus::Rejected).count(), 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Replay {
    rules: Option<Rules>,
    bases: Vec<Checkpoint>,
    wal: Result<Wal>,
}

impl Replay {
    /// Starts a replay under the rules of the etcd that wrote the log, if they are known.
    ///
    /// Without them it follows the cluster version in the log, and marks each event whose result
    /// depends on more than that with a [`Doubt`](super::Doubt).
    pub fn new(rules: Option<Rules>) -> Result<Self> {
        rules_at(rules.as_ref(), None)?;
        Ok(Self { rules, bases: Vec::new(), wal: Ok(Wal::default()) })
    }

    /// Gives a whole `.snap` file as a base. Where it differs from what the log has led to, it wins.
    ///
    /// As in etcd, it counts only if the log records it. Bases may come in any number and order.
    pub fn add_snap(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.bases.push(snap::read(name, bytes)?);
        Ok(())
    }

    /// Gives the cluster as it was once entry `index` had been applied, as a base.
    pub fn add_base(&mut self, cluster: Cluster, index: u64) {
        self.bases.push(Checkpoint { cluster, index, witness: Witness::Host, overrides: true });
    }

    /// Starts the next file. Files come in order of name, and none may be missing between them.
    pub fn begin_file(&mut self, name: &str) -> Result<()> {
        self.step(|wal| wal.begin_file(name))
    }

    /// Reads the next bytes of the current file.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        self.step(|wal| wal.feed(bytes))
    }

    /// Ends the log, and judges its events.
    pub fn finish(self) -> Result<History> {
        judge(&self.wal?.finish()?, &self.bases, self.rules.as_ref())
    }

    fn step(&mut self, step: impl FnOnce(&mut Wal) -> Result<()>) -> Result<()> {
        let wal = self.wal.as_mut().map_err(|error| Error::clone(error))?;
        step(wal).inspect_err(|error| self.wal = Err(error.clone()))
    }
}
