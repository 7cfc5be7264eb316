//! Small clusters to try things on. Members are numbered 1, 2, 3 and so on.

use raft_roster::*;

pub fn version(text: &str) -> Version {
    text.parse().unwrap()
}

pub fn etcd(release: &str) -> Rules {
    Rules::etcd(version(release)).unwrap()
}

pub fn service(binary: &str) -> Rules {
    Rules::service(version(binary))
}

pub fn url(id: u64) -> String {
    format!("http://m{id}.test:2380")
}

/// A voter that has started.
pub fn member(id: u64) -> Member {
    Member::new(id, [url(id)]).named(format!("m{id}"))
}

pub fn cluster(rules: Rules, voters: u64, learners: u64) -> Cluster {
    let members = (1..=voters + learners).map(|id| if id > voters { member(id).learner() } else { member(id) });
    Cluster::from_members(rules, members).unwrap().with_local_id(MemberId(1))
}

/// Member 1 leads members 1 to 9, which are long connected and caught up unless they are down.
pub fn seen(down: &[u64]) -> Observations {
    let observe = |id| match down.contains(&id) {
        true => Observation::down(id).with_match_index(100),
        false => Observation::up(id).with_connected_ms(60_000).with_match_index(100),
    };
    Observations::new((1..=9).map(observe)).with_leader(MemberId(1))
}

pub fn add(member: Member) -> Change {
    Change::Add { member }
}

pub fn promote(id: u64) -> Change {
    Change::Promote { id: MemberId(id) }
}

pub fn demote(id: u64) -> Change {
    Change::Demote { id: MemberId(id) }
}

pub fn remove(id: u64) -> Change {
    Change::Remove { id: MemberId(id) }
}

pub fn update(id: u64, url: &str) -> Change {
    Change::UpdatePeerUrls { id: MemberId(id), peer_urls: vec![url.into()] }
}

pub fn joint<const N: usize>(changes: [Change; N]) -> Change {
    Change::EnterJoint { changes: changes.into() }
}

pub fn ids<const N: usize>(ids: [u64; N]) -> Vec<MemberId> {
    ids.map(MemberId).into()
}

/// The code of a refusal, or `None`.
pub fn refusal<T>(result: Result<T>) -> Option<ErrorCode> {
    result.err().map(|error| error.code())
}

/// A machine with its storage, and a log that commits whatever it is given.
pub struct Replica {
    pub machine: Machine,
    pub storage: MemoryStorage,
    pub log: Vec<Entry>,
    requests: u64,
}

impl Replica {
    pub fn empty(rules: Rules, dialect: Dialect, id: u64) -> Self {
        let machine = Machine::from_records(Settings::new(rules, dialect).with_local_id(MemberId(id)), &[]).unwrap();
        Self { machine, storage: MemoryStorage::new(), log: Vec::new(), requests: 0 }
    }

    /// Member 1 of three founders.
    pub fn founded(rules: Rules, dialect: Dialect) -> Self {
        let mut replica = Self::empty(rules.clone(), dialect, 1);
        for entry in cluster(rules, 3, 0).bootstrap_entries(dialect).unwrap() {
            assert_eq!(replica.append(entry.kind, entry.data).unwrap().status, Status::Applied);
        }
        replica
    }

    pub fn propose(&mut self, change: Change) -> Proposal {
        self.requests += 1;
        self.machine.propose(change, &seen(&[]), RequestId(self.requests)).unwrap()
    }

    pub fn next_entry(&self, kind: EntryKind, data: Vec<u8>) -> Entry {
        Entry { kind, term: 1, index: self.log.len() as u64 + 1, data }
    }

    pub fn append(&mut self, kind: EntryKind, data: Vec<u8>) -> Result<Outcome> {
        let entry = self.next_entry(kind, data);
        let outcome = self.machine.apply(&entry, &mut self.storage)?;
        self.log.push(entry);
        Ok(outcome)
    }

    pub fn commit(&mut self, proposal: &Proposal) -> Outcome {
        self.append(proposal.kind, proposal.data.clone()).unwrap()
    }

    pub fn make(&mut self, change: Change) -> Outcome {
        let proposal = self.propose(change);
        let outcome = self.commit(&proposal);
        assert_eq!(outcome.rejection, None);
        outcome
    }

    pub fn reopened(&self) -> Machine {
        Machine::from_records(self.machine.settings().clone(), &self.storage.records()).unwrap()
    }
}
