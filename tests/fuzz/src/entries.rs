//! Log entries, in both dialects and under both sets of rules. Each part is an entry's kind and data.

use raft_roster::{Change, Cluster, Entry, EntryKind, Member, MemberId, Version};

use crate::input::{self, PART, bytes_in, number_in};
use crate::replica::{self, Replica, SERVICE};
use crate::{recordings, wal};

/// In the order of Raft's numbers.
const KINDS: [EntryKind; 4] = [EntryKind::Normal, EntryKind::ConfChange, EntryKind::ConfChangeV2, EntryKind::Foreign];
const WAL_ENTRY: u8 = 2;

/// Applies the entries to an empty replica. What is refused changes nothing, and what is applied is stored.
pub fn run(input: &[u8]) -> bool {
    let (choices, rest) = input::choices(input);
    let mut replica = Replica::empty(replica::settings(choices));
    let parts = input::split(rest, PART).into_iter().filter_map(<[u8]>::split_first);
    for ((&kind, data), index) in parts.zip(1..) {
        replica.apply(&Entry { kind: *input::pick(&KINDS, kind), term: 1, index, data: input::with_lengths(data) });
    }
    replica.check_round_trips();
    !replica.machine.cluster().members().is_empty()
}

/// The recorded logs, and for each pair of rules and dialect one with every change that it has.
pub(crate) fn logs() -> Vec<([u8; 2], Vec<Entry>)> {
    let recorded = recordings::data_dirs().map(|(dir, line)| {
        let entries = wal::recorded(&dir).into_iter().filter(|(kind, _)| *kind == WAL_ENTRY).map(|(_, entry)| Entry {
            kind: KINDS[number_in(&entry, 1) as usize],
            term: number_in(&entry, 2),
            index: number_in(&entry, 3),
            data: bytes_in(&entry, 4).into(),
        });
        ([line, 0], entries.take(32).collect())
    });
    let proposed = (0..=SERVICE).flat_map(|rules| [[rules, 0], [rules, 1]]).flat_map(|choices| {
        let log = proposed(choices);
        (3..=log.len())
            .rev()
            .step_by(if choices[0] == SERVICE { 1 } else { 4 })
            .map(move |end| (choices, log[..end].into()))
    });
    recorded.chain(proposed).collect()
}

fn proposed(choices: [u8; 2]) -> Vec<Entry> {
    let settings = replica::settings(choices);
    let member = |id: u64| Member::new(id, [format!("http://m{id}:2380")]).named(format!("m{id}"));
    let founders = Cluster::from_members(settings.rules.clone(), [1, 2, 3].map(member)).unwrap();
    let mut log = founders.bootstrap_entries(settings.dialect).unwrap();
    let version = settings.rules.binary_version().line();
    let target = Version::new(version.major() - u64::from(version.minor() == 0), version.minor().saturating_sub(1), 0);
    let mut replica = Replica::empty(settings.with_local_id(MemberId(1)));
    assert!(log.iter().all(|entry| replica.apply(entry)));

    let id = MemberId(4);
    let changes = [
        Change::SetVersion { version },
        Change::Add { member: member(4).learner() },
        Change::UpdateAttributes { id, name: "four".into(), client_urls: vec!["http://m4:2379".into()] },
        Change::UpdatePeerUrls { id, peer_urls: vec!["https://[::1]:2380".into()] },
        Change::Promote { id },
        Change::SetLabels { id, labels: [("zone".into(), "a".into())].into() },
        Change::SetLearnerLimit { limit: 3 },
        Change::Demote { id },
        Change::EnterJoint {
            changes: vec![
                Change::Promote { id },
                Change::Demote { id: MemberId(2) },
                Change::Remove { id: MemberId(3) },
            ],
        },
        Change::LeaveJoint {},
        Change::Remove { id: MemberId(2) },
        Change::EnableDowngrade { target },
        Change::CancelDowngrade {},
    ];
    log.extend(changes.into_iter().filter_map(|change| replica.make(change)));
    log.extend(replica.machine.force_new_cluster(2, log.len() as u64 + 1).unwrap());
    log
}

/// The replicas that those logs lead to.
pub(crate) fn replicas() -> impl Iterator<Item = ([u8; 2], Replica)> {
    logs().into_iter().map(|(choices, log)| {
        let mut replica = Replica::empty(replica::settings(choices).with_local_id(MemberId(1)));
        for entry in &log {
            replica.apply(entry);
        }
        (choices, replica)
    })
}

/// The recorded logs, and logs of our own proposals.
pub fn seeds() -> Vec<Vec<u8>> {
    let part = |entry: Entry| {
        let kind = KINDS.iter().position(|&kind| kind == entry.kind).unwrap();
        [vec![kind as u8], input::with_brackets(&entry.data)].concat()
    };
    logs().into_iter().map(|(choices, log)| input::seed(choices, log.into_iter().map(part))).collect()
}
