//! Applying committed entries.

use super::fate::Position;
use super::prepared::Update;
use crate::cluster::delta::{Command, Delta};
use crate::codec::checksum;
use crate::codec::entry::Decoded;
use crate::codec::stored::Progress;
use crate::prelude::*;
use crate::{Change, Entry, Error, Machine, Outcome, Prepared, Result, Status, Storage};

/// What a change touches, and so what can make it stale under service rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Configuration,
    /// A version is decided from the members, so a change to them makes it stale too.
    Version,
    /// The last write wins.
    Attributes,
}

impl Scope {
    pub(super) fn of(change: &Change) -> Self {
        match change {
            // Else a doubled add that the limit had rejected could take effect once it is raised.
            Change::SetLearnerLimit { .. } => Self::Configuration,
            _ if change.reconfigures() => Self::Configuration,
            _ if change.concerns_version() => Self::Version,
            _ => Self::Attributes,
        }
    }
}

impl Progress {
    pub(super) fn changed_at(self, scope: Scope) -> u64 {
        match scope {
            Scope::Configuration => self.configuration_index,
            Scope::Version => self.configuration_index.max(self.version_index),
            Scope::Attributes => 0,
        }
    }
}

impl Machine {
    /// Applies a committed entry: [`prepare`](Self::prepare), then [`persist`](Self::persist).
    pub fn apply(&mut self, entry: &Entry, storage: &mut (impl Storage + ?Sized)) -> Result<Outcome> {
        let prepared = self.prepare(entry)?;
        self.persist(prepared, storage)
    }

    /// Works out what a committed entry does, and changes nothing.
    ///
    /// An entry that fails validation is a rejected outcome. An error means that this replica
    /// cannot go on: the entry is of a newer format or another cluster or, under etcd's rules, is
    /// undecodable or sets a version that this binary cannot run.
    pub fn prepare(&self, entry: &Entry) -> Result<Prepared> {
        self.require_loaded()?;
        let Entry { term, index, .. } = *entry;
        if index <= self.applied_index() {
            let update = if self.gates.awaits(index) { Update::Replayed(entry.clone()) } else { Update::Nothing };
            return Ok(self.prepared(Vec::new(), Outcome::new(index, Status::Replayed), update));
        }
        let Some(decoded) = self.decode(entry)? else {
            let passed = Update::Passed(Position { term, index });
            return Ok(self.prepared(Vec::new(), Outcome::new(index, Status::Ignored), passed));
        };

        let mut progress = Progress { index, term, ..self.state.progress };
        let (mut delta, mut outcome) = (Delta::default(), Outcome::new(index, Status::Applied));
        match self.command(&decoded).and_then(|command| self.cluster().work_out(command, &mut delta)) {
            Ok(raft_change) => {
                self.complete(&decoded, &mut delta, &mut progress)?;
                outcome.raft_change = raft_change;
                outcome.add_duties(self.cluster(), &delta);
            }
            Err(error) => (outcome.status, outcome.rejection) = (Status::Rejected, Some(error)),
        }

        let mut batch = Vec::with_capacity(6);
        delta.write_to(&mut batch);
        progress.write_to(&mut batch, self.state.progress);
        let checksum = decoded.request_id.filter(|&id| self.fates.knows(id)).map(|_| checksum(&entry.data));
        (outcome.change, outcome.request_id) = (decoded.change.ok(), decoded.request_id);
        Ok(self.prepared(batch, outcome, Update::Entry { delta, progress, checksum }))
    }

    /// Whether the entry would take effect if it were the next one committed.
    pub fn validate(&self, entry: &Entry) -> Result<()> {
        let Some(decoded) = self.decode(entry)? else { return Ok(()) };
        self.cluster().validate_command(self.command(&decoded)?)
    }

    /// Under service rules every replica rejects a malformed entry alike, so none need halt.
    fn decode(&self, entry: &Entry) -> Result<Option<Decoded>> {
        match self.cluster().decode(entry.kind, &entry.data, self.settings.dialect) {
            Err(error) if !self.cluster().rules.is_etcd() && !matches!(error, Error::NewerFormat { .. }) => {
                Ok(Some(Decoded::new(0, Err(error))))
            }
            decoded => decoded,
        }
    }

    /// The entry's change, unless the state has moved on from what its guards saw.
    fn command<'a>(&self, decoded: &'a Decoded) -> Result<Command<'a>> {
        let command = decoded.command()?;
        let Some(stamp) = decoded.stamp else { return Ok(command) };
        let changed_at = self.state.progress.changed_at(Scope::of(command.change));
        if changed_at > stamp.checked_at {
            return Err(Error::StaleProposal { checked_at: stamp.checked_at, changed_at });
        }
        match (stamp.founding, self.cluster().id) {
            (None, _) if self.cluster().members.is_empty() => {
                Err(Error::InvalidChange { reason: "the log does not start with bootstrap entries".into() })
            }
            (Some((found, _)), Some(expected)) if found != expected => {
                Err(Error::ClusterIdMismatch { expected, found })
            }
            _ => Ok(command),
        }
    }

    /// Adds to a valid change what only a replica has, and makes the checks that are the process's own.
    fn complete(&self, decoded: &Decoded, delta: &mut Delta, progress: &mut Progress) -> Result<()> {
        let cluster = self.cluster();
        if cluster.rules.is_etcd() {
            return match &decoded.change {
                Ok(Change::SetVersion { version }) if !self.is_replay => cluster.check_binary_at(Some(version)),
                _ => Ok(()),
            };
        }
        if let Some((id, limit)) = decoded.stamp.and_then(|stamp| stamp.founding).filter(|_| cluster.members.is_empty())
        {
            self.settings.require_cluster(Some(id))?;
            // Until there is a member, the limit is the process's own.
            (delta.cluster_id, delta.max_learners) = (Some(id), (!delta.members.is_empty()).then_some(limit));
        }
        match decoded.change.as_ref().map(Scope::of) {
            Ok(Scope::Configuration)
                if !delta.members.is_empty() || delta.configuration.is_some() || delta.max_learners.is_some() =>
            {
                progress.configuration_index = progress.index;
            }
            Ok(Scope::Version) => progress.version_index = progress.index,
            _ => {}
        }
        Ok(())
    }
}
