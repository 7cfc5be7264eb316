//! A machine with its storage, and what holds of any state that it has accepted.

use raft_roster::{
    Change, Dialect, Entry, Machine, MemoryStorage, Observation, Observations, Record, RequestId, Result, Rules,
    Settings, Status, Version,
};

use crate::input;

/// The last release of each line, and then some with faults.
pub const RELEASES: [&str; 6] = ["3.4.45", "3.5.37", "3.6.18", "3.7.5", "3.5.16", "3.6.0"];
pub const SERVICE: u8 = RELEASES.len() as u8;
pub const DIALECTS: [Dialect; 2] = [Dialect::Etcd, Dialect::RaftRs];

pub fn rules(choice: u8) -> Rules {
    match RELEASES.get(usize::from(choice % 8)) {
        Some(release) => Rules::etcd(release.parse().unwrap()).unwrap(),
        None => Rules::service(Version::new(2, 0, 0)),
    }
}

pub fn settings([rules, dialect]: [u8; 2]) -> Settings {
    Settings::new(self::rules(rules), *input::pick(&DIALECTS, dialect))
}

pub struct Replica {
    pub machine: Machine,
    pub storage: MemoryStorage,
}

impl Replica {
    pub fn open(settings: Settings, records: Vec<Record>) -> Result<Self> {
        let mut storage = records.into_iter().collect();
        Ok(Self { machine: Machine::open(settings, &mut storage)?, storage })
    }

    pub fn empty(settings: Settings) -> Self {
        Self::open(settings, Vec::new()).unwrap()
    }

    /// Whether the entry took effect. Only then may the cluster change, and validation foretells it.
    pub fn apply(&mut self, entry: &Entry) -> bool {
        let (before, validity) = (self.machine.cluster().clone(), self.machine.validate(entry));
        let outcome = self.machine.apply(entry, &mut self.storage);
        let status = outcome.as_ref().ok().map(|outcome| outcome.status);
        if matches!(status, Some(Status::Applied | Status::Rejected)) {
            assert_eq!(validity.err(), outcome.unwrap().rejection);
        }
        assert!(status == Some(Status::Applied) || *self.machine.cluster() == before);
        status == Some(Status::Applied)
    }

    /// Everyone is up, has caught up, and runs our binary.
    pub fn observations(&self) -> Observations {
        let cluster = self.machine.cluster();
        let seen = Observations::new(cluster.members().iter().map(|member| {
            let up = Observation::up(member.id).with_connected_ms(60_000).with_match_index(1);
            up.with_binary_version(cluster.rules().binary_version().clone())
        }));
        cluster.voters().take(1).fold(seen, |seen, leader| seen.with_leader(leader.id).with_asked(leader.id))
    }

    /// Proposes a change and applies its entry.
    pub fn make(&mut self, change: Change) -> Option<Entry> {
        let index = self.machine.applied_index().checked_add(1)?;
        let entry = self.machine.propose(change, &self.observations(), RequestId(index)).ok()?.into_entry(1, index);
        self.apply(&entry);
        Some(entry)
    }

    /// A restart and a snapshot both lead to the same state.
    pub fn check_round_trips(&mut self) {
        // A running binary applies a change of version that it could not start on.
        if self.machine.cluster().check_binary().is_err() {
            return;
        }
        let (settings, snapshot) = (self.machine.settings().clone(), self.machine.snapshot().unwrap());
        let reopened = Machine::open(settings.clone(), &mut self.storage).unwrap();
        assert_eq!(reopened.cluster(), self.machine.cluster());
        assert_eq!(reopened.applied_index(), self.machine.applied_index());

        let mut other = Self::empty(settings);
        let _ = other.machine.restore(&snapshot, &mut other.storage).unwrap();
        assert_eq!(other.machine.snapshot().unwrap(), snapshot);
    }

    /// Carries on from a state that was read, as a host would.
    pub fn carry_on(&mut self) {
        let cluster = self.machine.cluster().clone();
        drop((self.machine.recovered(), cluster.to_string(), cluster.leader_transferee(&self.observations())));
        drop(self.machine.prepare_storage_version(None));
        drop(self.machine.force_new_cluster(9, self.machine.applied_index().saturating_add(1)));

        let promotion = cluster.learners().next().map(|member| Change::Promote { id: member.id });
        let removal = cluster.members().last().map(|member| Change::Remove { id: member.id });
        let addition = cluster.new_member(["http://new:2380"], 0).ok().map(|member| Change::Add { member });
        for change in [cluster.due_change(&self.observations()), promotion, removal, addition].into_iter().flatten() {
            self.make(change);
        }
        self.check_round_trips();
    }
}
