//! Our bytes and our configuration, against raft-rs's own.

use protobuf::Message;
use raft::eraftpb::{self, ConfChange, ConfChangeV2, EntryType};
use raft::storage::MemStorage;
use raft::{Config, RawNode};
use raft_proto::ConfChangeI;
use raft_roster::{
    Change, Cluster, Configuration, Dialect, Entry, EntryKind, Error, Machine, Member, MemberId, MemoryStorage,
    Observation, Observations, RequestId, Rules, Settings, Status, Version,
};

use crate::Result;

fn service() -> Rules {
    Rules::service(Version::new(1, 0, 0))
}

fn etcd() -> Rules {
    Rules::etcd(Version::new(3, 6, 14)).unwrap()
}

fn member(id: u64) -> Member {
    Member::new(id, [format!("http://node{id}:2380")])
}

fn raw_node(configuration: &Configuration) -> Result<RawNode<MemStorage>> {
    let storage = MemStorage::new_with_conf_state(configuration);
    Ok(RawNode::new(&Config::new(1), storage, &slog::Logger::root(slog::Discard, slog::o!()))?)
}

fn raft_configuration(raft: &RawNode<MemStorage>) -> Configuration {
    (&raft.raft.prs().conf().to_conf_state()).into()
}

/// A machine, and a Raft that reads the entries' bytes for itself.
struct Pair {
    machine: Machine,
    storage: MemoryStorage,
    raft: RawNode<MemStorage>,
}

impl Pair {
    fn founded(rules: Rules) -> Result<Self> {
        let mut storage = MemoryStorage::new();
        let settings = Settings::new(rules.clone(), Dialect::RaftRs).with_local_id(MemberId(1));
        let machine = Machine::open(settings, &mut storage)?;
        let mut pair = Self { machine, storage, raft: raw_node(&Configuration::default())? };
        for entry in Cluster::from_members(rules, [1, 2, 3].map(member))?.bootstrap_entries(Dialect::RaftRs)? {
            pair.apply(&entry.into())?;
        }
        Ok(pair)
    }

    fn apply(&mut self, entry: &eraftpb::Entry) -> Result<()> {
        let outcome = self.machine.apply(&entry.into(), &mut self.storage)?;
        assert_eq!(outcome.status, Status::Applied);
        let read = match entry.get_entry_type() {
            EntryType::EntryNormal => None,
            EntryType::EntryConfChange => Some(ConfChange::parse_from_bytes(&entry.data)?.into_v2()),
            EntryType::EntryConfChangeV2 => Some(ConfChangeV2::parse_from_bytes(&entry.data)?),
        };
        let read = read.map(|change| ConfChangeV2 { context: Default::default(), ..change });
        assert_eq!(outcome.raft_change.as_ref().map(ConfChangeV2::from), read);
        if let Some(change) = read {
            self.raft.apply_conf_change(&change)?;
        }
        Ok(())
    }
}

/// Knuth's linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) % bound
    }

    fn step(&mut self, cluster: &Cluster) -> Change {
        let id = cluster.members()[self.below(cluster.members().len() as u64) as usize].id;
        match self.below(6) {
            0 => Change::Add { member: member(1 + self.below(200)) },
            1 => Change::Add { member: member(1 + self.below(200)).learner() },
            2 => Change::Promote { id },
            3 => Change::Demote { id },
            4 => Change::UpdatePeerUrls { id, peer_urls: member(1000 + self.below(200)).peer_urls },
            _ => Change::Remove { id },
        }
    }

    fn change(&mut self, cluster: &Cluster) -> Change {
        match self.below(3) {
            _ if cluster.configuration().is_joint() => Change::LeaveJoint {},
            0 => Change::EnterJoint { changes: (0..=self.below(4)).map(|_| self.step(cluster)).collect() },
            _ => self.step(cluster),
        }
    }
}

#[test]
fn our_configuration_equals_rafts_after_any_valid_changes() -> Result<()> {
    let (mut applied, mut demoted_in_joint) = (0, 0);
    for seed in 0..100 {
        let rules = if seed % 4 == 0 { etcd() } else { service() };
        let mut pair = Pair::founded(rules.with_strict_reconfig_check(false).with_max_learners(4))?;
        let mut random = Random(seed);
        for index in 4..64 {
            let cluster = pair.machine.cluster();
            let change = random.change(cluster);
            let asked = cluster.voters().next().unwrap().id;
            let seen = cluster.members().iter().map(|member| Observation::up(member.id).with_match_index(index));
            let seen = Observations::new(seen).with_leader(asked).with_asked(asked);
            let Ok(proposal) = pair.machine.propose(change, &seen, RequestId(index)) else { continue };

            let mut message = eraftpb::Message::from(proposal);
            pair.apply(&eraftpb::Entry { term: 1, index, ..message.take_entries().remove(0) })?;
            let ours = pair.machine.cluster().configuration();
            assert_eq!(*ours, raft_configuration(&pair.raft), "seed {seed}, index {index}");
            assert_eq!(*ours, raft_configuration(&raw_node(ours)?), "restarting at seed {seed}, index {index}");
            assert_eq!(pair.machine.cluster().role_conflicts(), []);
            applied += 1;
            demoted_in_joint += ours.learners_next.len();
        }
    }
    assert!(applied > 2000 && demoted_in_joint > 20, "only {applied} changes and {demoted_in_joint} joint demotions");
    Ok(())
}

#[test]
fn only_the_context_makes_a_normal_entry_ours() -> Result<()> {
    let mut pair = Pair::founded(service())?;
    let update = Change::UpdatePeerUrls { id: MemberId(2), peer_urls: vec!["elsewhere".into()] };
    let ours = pair.machine.propose(update, &Observations::default(), RequestId(1))?.into_entry(1, 4);
    let marked = eraftpb::Entry::from(ours.clone());
    assert_eq!(Entry::from(&marked), ours);

    for context in [&b""[..], b"the host's", b"\0roster2"] {
        let hosts = Entry::from(&eraftpb::Entry { context: context.into(), ..marked.clone() });
        assert_eq!(hosts, Entry { kind: EntryKind::Foreign, term: 1, index: 4, data: Vec::new() });
    }
    Ok(())
}

#[test]
fn deeply_nested_groups_give_a_clean_error() -> Result<()> {
    // Each byte opens a group in field 15, which no message has.
    let nested = vec![15 << 3 | 3; 500_000];
    assert!(ConfChange::parse_from_bytes(&nested).is_err());
    assert!(ConfChangeV2::parse_from_bytes(&nested).is_err());
    assert!(eraftpb::Message::parse_from_bytes(&nested).is_err());

    let entry = |kind, data: &[u8]| Entry { kind, term: 1, index: 4, data: data.into() };
    let in_envelope = [b"\0RR\x01".as_slice(), &nested].concat();
    for entry in [
        entry(EntryKind::ConfChange, &nested),
        entry(EntryKind::ConfChangeV2, &nested),
        entry(EntryKind::Normal, &in_envelope),
    ] {
        let prepared = Pair::founded(service())?.machine.prepare(&entry)?;
        assert!(matches!(prepared.outcome().rejection, Some(Error::Malformed { .. })));
    }
    for kind in [EntryKind::ConfChange, EntryKind::Normal] {
        let refusal = Pair::founded(etcd())?.machine.prepare(&entry(kind, &nested));
        assert!(matches!(refusal, Err(Error::Malformed { .. })));
    }
    Ok(())
}
