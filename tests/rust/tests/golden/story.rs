//! The life of a replica that makes every kind of entry and record.

use raft_roster::*;

use crate::line::{Hex, Line, State};

/// Each file's name, binary and dialect. The lines of etcd each encode something differently.
pub const REPLICAS: [(&str, &str, Dialect); 6] = [
    ("service-on-etcd", "2.1.7", Dialect::Etcd),
    ("service-on-raft-rs", "2.1.7", Dialect::RaftRs),
    ("etcd-3.5-on-etcd", "3.5.21", Dialect::Etcd),
    ("etcd-3.6-on-etcd", "3.6.14", Dialect::Etcd),
    ("etcd-3.7-on-etcd", "3.7.1", Dialect::Etcd),
    ("etcd-3.6-on-raft-rs", "3.6.14", Dialect::RaftRs),
];

// One needs all 64 bits, and the short ones sort differently as text and as numbers.
const A: MemberId = MemberId(0xf667_26ee_3788_d811);
const B: MemberId = MemberId(0x4ad6_cde2_5ee3_30d5);
const C: MemberId = MemberId(0xc);
const D: MemberId = MemberId(0x10);
const E: MemberId = MemberId(0x11);
const F: MemberId = MemberId(0x12);
const G: MemberId = MemberId(0x13);
const CLUSTER: ClusterId = ClusterId(0x92b0_5698_f9e8_1d32);
/// Each character is escaped in another way, or not at all.
const AWKWARD: &str = "<é> & \"\\\u{2028}\t\u{1}🗳";

fn member(id: MemberId) -> Member {
    Member::new(id, [format!("https://n{id}.example.test:2380")])
}

pub fn tell(binary: Version, dialect: Dialect) -> Result<Vec<Line>> {
    let is_service = binary.major() < 3;
    let rules = if is_service { Rules::service(binary.clone()) } else { Rules::etcd(binary.clone())? };
    let rules = rules.with_max_learners(2).with_strict_reconfig_check(false);
    let settings = Settings::new(rules.clone(), dialect).with_local_id(A).with_cluster_id(CLUSTER);
    let mut storage = MemoryStorage::new();
    let machine = Machine::open(settings.clone(), &mut storage)?;
    let lines = vec![Line::Process { settings, raft_rs_context: Hex(Entry::RAFT_RS_CONTEXT.into()) }];
    let mut replica = Replica { machine, storage, lines };

    let founders = Cluster::from_members(rules, [member(A).named("a"), member(B).named("b"), member(C).named("c")])?;
    founders.with_id(CLUSTER).bootstrap_entries(dialect)?.into_iter().try_for_each(|entry| replica.apply(entry))?;
    replica.pause()?;

    replica.make(Change::SetVersion { version: binary.line() })?;
    if let Some(step) = replica.machine.prepare_storage_version(None)? {
        let _ = replica.machine.persist(step, &mut replica.storage)?;
    }
    let doubled = replica.make(Change::Add { member: member(D).learner() })?;
    replica.commit(doubled.kind, doubled.data)?;
    let urls = |port| [1, 2].map(|host| format!("https://[fe80::{host}]:{port}")).into();
    replica.make(Change::UpdatePeerUrls { id: D, peer_urls: urls(2380) })?;
    replica.make(Change::UpdateAttributes { id: D, name: AWKWARD.into(), client_urls: urls(2379) })?;
    replica.pause()?;

    replica.make(Change::Promote { id: D })?;
    replica.make(Change::Add { member: member(E) })?;
    replica.make(Change::Remove { id: C })?;
    let downgrade = Change::EnableDowngrade { target: Version::new(binary.major(), binary.minor() - 1, 0) };
    replica.make(downgrade.clone())?;
    replica.make(Change::CancelDowngrade {})?;
    replica.pause()?;

    if is_service {
        replica.make(Change::SetLearnerLimit { limit: 3 })?;
        replica.make(Change::Demote { id: E })?;
        replica.make(Change::EnterJoint { changes: vec![Change::Promote { id: E }, Change::Demote { id: B }] })?;
        replica.make(Change::LeaveJoint {})?;
        replica.make(Change::EnterJoint { changes: vec![Change::Promote { id: B }] })?;
        // Raft's own way to leave, and then an entry that nobody can read.
        replica.commit(EntryKind::ConfChangeV2, Vec::new())?;
        replica.commit(EntryKind::Normal, b"\0RR\x01\xff".into())?;
        replica.make(Change::EnterJoint { changes: vec![Change::Remove { id: A }] })?;
    }
    let (term, index) = replica.next();
    replica.machine.force_new_cluster(term, index)?.into_iter().try_for_each(|entry| replica.apply(entry))?;
    replica.pause()?;

    // The last moment has the most in it, for the bindings' stores.
    replica.make(Change::Add { member: member(F) })?;
    if is_service {
        let labels = [("zone", "west"), (AWKWARD, "")].map(|(key, value)| (key.into(), value.into())).into();
        replica.make(Change::SetLabels { id: F, labels })?;
        let mut newcomer = member(G).named(AWKWARD).learner();
        (newcomer.client_urls, newcomer.labels) = (urls(2379), [("zone".into(), "east".into())].into());
        replica
            .make(Change::EnterJoint { changes: vec![Change::Add { member: newcomer }, Change::Demote { id: F }] })?;
    }
    // etcd 3.5 cannot restart during a downgrade.
    if is_service || binary.minor() > 5 {
        replica.make(downgrade)?;
    }
    replica.pause()?;
    Ok(replica.lines)
}

struct Replica {
    machine: Machine,
    storage: MemoryStorage,
    lines: Vec<Line>,
}

impl Replica {
    /// The host's own entries lie between ours, so indexes outgrow a byte.
    fn next(&self) -> (u64, u64) {
        let index = self.machine.applied_index() + 100;
        (2 + index / 500, index)
    }

    fn make(&mut self, change: Change) -> Result<Proposal> {
        let binary = self.machine.cluster().rules().binary_version();
        let seen = [A, B, C, D].map(|id| Observation::up(id).with_match_index(1).with_binary_version(binary.clone()));
        let request_id = RequestId(A.0 - self.next().1);
        let proposal = self.machine.propose(change, &Observations::new(seen).with_leader(A), request_id)?;
        self.commit(proposal.kind, proposal.data.clone())?;
        assert!(matches!(self.machine.fate(request_id), Fate::Applied { .. }));
        Ok(proposal)
    }

    fn commit(&mut self, kind: EntryKind, data: Vec<u8>) -> Result<()> {
        let (term, index) = self.next();
        self.apply(Entry { kind, term, index, data })
    }

    fn apply(&mut self, entry: Entry) -> Result<()> {
        let outcome = self.machine.apply(&entry, &mut self.storage)?;
        self.lines.push(Line::entry(entry, outcome));
        Ok(())
    }

    fn pause(&mut self) -> Result<()> {
        let records = self.storage.records().into_iter().map(|record| (record.bucket, record.key, Hex(record.value)));
        self.lines.push(Line::Moment {
            state: State::of(&self.machine),
            storage_version: self.machine.storage_version(),
            records: records.collect(),
            snapshot: Hex(self.machine.snapshot()?),
        });
        Ok(())
    }
}
