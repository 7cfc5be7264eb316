//! One simulated computer: a binary, a disk, and perhaps a process.

use super::disk::Disk;
use super::process::Process;
use crate::{Cluster, ClusterId, Dialect, Error, Member, MemberId, Rules, Settings};

pub(super) struct Node {
    /// Its ID, and the attributes that it publishes.
    pub(super) identity: Member,
    pub(super) rules: Rules,
    pub(super) life: Life,
    /// It has lost a disk, and with it promises that it made.
    pub(super) is_amnesic: bool,
}

pub(super) enum Life {
    Running(Box<Process>),
    /// Without a reason if it has never started.
    Stopped(Box<Disk>, Option<Stop>),
}

/// Why a process ended.
#[derive(Clone)]
pub(super) enum Stop {
    Crashed,
    Wiped,
    Removed,
    /// The leader counts on entries that it no longer has.
    LostLog,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<raft::Error> for Stop {
    fn from(error: raft::Error) -> Self {
        Self::Failed(Error::Internal { reason: format!("Raft refused: {error}") })
    }
}

impl Stop {
    pub(super) fn reason(&self) -> String {
        match self {
            Self::Crashed => "it crashed".into(),
            Self::Wiped => "its disk was wiped".into(),
            Self::Removed => "a peer told it that it has been removed for good".into(),
            Self::LostLog => "the leader says that it has entries which are not on its disk".into(),
            Self::Failed(error) => error.to_string(),
        }
    }
}

/// The member that the simulator makes up for an ID.
pub(super) fn numbered(id: MemberId) -> Member {
    let name = if id.0 < 1000 { format!("n{}", id.0) } else { id.to_string() };
    Member::new(id, [format!("http://{name}.example.test:2380")]).named(name)
}

impl Node {
    pub(super) fn new(mut identity: Member, rules: Rules, disk: Disk, stop: Option<Stop>) -> Self {
        let made_up = numbered(identity.id).name;
        if identity.client_urls.is_empty() && rules.is_etcd() {
            identity.client_urls.push(format!("http://{made_up}.example.test:2379"));
        }
        if identity.name.is_empty() {
            identity.name = made_up;
        }
        Self { identity, rules, life: Life::Stopped(Box::new(disk), stop), is_amnesic: false }
    }

    pub(super) fn id(&self) -> MemberId {
        self.identity.id
    }

    pub(super) fn settings(&self, rules: Rules, cluster_id: Option<ClusterId>) -> Settings {
        Settings { cluster_id, ..Settings::new(rules, Dialect::RaftRs).with_local_id(self.id()) }
    }

    pub(super) fn process(&self) -> Option<&Process> {
        if let Life::Running(process) = &self.life { Some(process) } else { None }
    }

    pub(super) fn process_mut(&mut self) -> Option<&mut Process> {
        if let Life::Running(process) = &mut self.life { Some(process) } else { None }
    }

    pub(super) fn disk(&self) -> &Disk {
        match &self.life {
            Life::Running(process) => process.raft.store(),
            Life::Stopped(disk, _) => disk,
        }
    }

    pub(super) fn cluster(&self) -> Option<&Cluster> {
        self.process().map(|process| process.machine.cluster())
    }

    pub(super) fn membership_index(&self) -> Option<u64> {
        self.process().map(|process| process.machine.applied_index())
    }

    pub(super) fn is_leader(&self) -> bool {
        self.process().is_some_and(Process::is_leader)
    }

    pub(super) fn stop(&mut self, why: Stop) {
        let mut disk = match &mut self.life {
            Life::Running(process) => std::mem::take(process.raft.mut_store()),
            Life::Stopped(disk, _) => std::mem::take(&mut **disk),
        };
        if matches!(why, Stop::Wiped) {
            self.is_amnesic |= !std::mem::take(&mut disk).is_empty();
        }
        self.life = Life::Stopped(Box::new(disk), Some(why));
    }
}
