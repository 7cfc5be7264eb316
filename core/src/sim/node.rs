//! One simulated computer: a binary, a disk, and perhaps a process.

use super::disk::Disk;
use super::process::{Counter, Process};
use crate::driver::log::Log;
use crate::driver::{Config, Driver};
use crate::{Cluster, ClusterId, Error, Member, MemberId, Rules};

pub(super) struct Node {
    /// Its ID, and the attributes that it publishes.
    pub(super) identity: Member,
    pub(super) rules: Rules,
    pub(super) life: Life,
    /// It has lost a disk, and with it promises that it made.
    pub(super) is_amnesic: bool,
    /// A new cluster has been forced without it.
    pub(super) is_abandoned: bool,
}

pub(super) enum Life {
    Running(Box<Process>),
    /// Without a reason if it has never started.
    Stopped(Box<(Disk, Log)>, Option<Stop>),
}

impl Life {
    fn stopped(disk: Disk, why: Option<Stop>) -> Self {
        let log = disk.read_log();
        Self::Stopped(Box::new((disk, log)), why)
    }
}

/// Why a process ended.
#[derive(Clone)]
pub(super) enum Stop {
    Crashed,
    Wiped,
    Removed,
    Abandoned,
    Failed(Error),
}

impl Stop {
    pub(super) fn reason(&self) -> String {
        match self {
            Self::Crashed => "it crashed".into(),
            Self::Wiped => "its disk was wiped".into(),
            Self::Removed => "a peer told it that it has been removed for good".into(),
            Self::Abandoned => "a new cluster was forced without it".into(),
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
        Self { identity, rules, life: Life::stopped(disk, stop), is_amnesic: false, is_abandoned: false }
    }

    pub(super) fn id(&self) -> MemberId {
        self.identity.id
    }

    pub(super) fn config(&self, rules: Rules, cluster_id: Option<ClusterId>) -> Config {
        Config { cluster_id, ..Config::new(self.identity.clone(), rules) }
    }

    pub(super) fn process(&self) -> Option<&Process> {
        if let Life::Running(process) = &self.life { Some(process) } else { None }
    }

    pub(super) fn process_mut(&mut self) -> Option<&mut Process> {
        if let Life::Running(process) = &mut self.life { Some(process) } else { None }
    }

    pub(super) fn driver(&self) -> Option<&Driver<Disk, Counter>> {
        self.process().map(|process| &process.driver)
    }

    pub(super) fn disk(&self) -> &Disk {
        match &self.life {
            Life::Running(process) => &process.driver.disk,
            Life::Stopped(stored, _) => &stored.0,
        }
    }

    pub(super) fn log(&self) -> &Log {
        match &self.life {
            Life::Running(process) => process.driver.raft.store(),
            Life::Stopped(stored, _) => &stored.1,
        }
    }

    pub(super) fn cluster(&self) -> Option<&Cluster> {
        self.driver().map(Driver::cluster)
    }

    pub(super) fn membership_index(&self) -> Option<u64> {
        self.driver().map(|driver| driver.machine.applied_index())
    }

    pub(super) fn is_leader(&self) -> bool {
        self.driver().is_some_and(Driver::is_leader)
    }

    pub(super) fn has_lost_data(&self) -> bool {
        self.is_amnesic && self.log().is_empty()
    }

    pub(super) fn replace_disk(&mut self, disk: Disk) {
        self.life = Life::stopped(disk, Some(Stop::Crashed));
    }

    pub(super) fn stop(&mut self, why: Stop) {
        self.is_abandoned |= matches!(why, Stop::Abandoned);
        let is_wiped = matches!(why, Stop::Wiped);
        self.is_amnesic |= is_wiped && !self.log().is_empty();
        self.life = Life::stopped(if is_wiped { Disk::default() } else { self.disk().remounted() }, Some(why));
    }
}
