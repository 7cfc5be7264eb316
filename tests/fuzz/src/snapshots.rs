//! Our snapshots, to which the checksum is added.

use raft_roster::{Cluster, Member};

use crate::entries;
use crate::input;
use crate::replica::{self, Replica};

const FOUNDED: u8 = 2;
const AS_IT_IS: u8 = 255;

/// Restores a replica that is empty or has a founder, and carries on from there. A refusal changes nothing.
pub fn run(input: &[u8]) -> bool {
    let (choices @ [_, form], rest) = input::choices(input);
    let mut snapshot = input::with_lengths(rest);
    if form != AS_IT_IS {
        snapshot.extend(crc32c::crc32c(&snapshot).to_be_bytes());
    }

    let settings = replica::settings(choices);
    let mut replica = Replica::empty(settings.clone());
    if form & FOUNDED != 0 {
        let founder = Cluster::from_members(settings.rules, [Member::new(1, ["http://m1:2380"])]).unwrap();
        assert!(replica.apply(&founder.bootstrap_entries(settings.dialect).unwrap()[0]));
    }
    let before = (replica.machine.cluster().clone(), replica.storage.clone());
    if replica.machine.restore(&snapshot, &mut replica.storage).is_err() {
        assert_eq!((replica.machine.cluster(), &replica.storage), (&before.0, &before.1));
        return false;
    }
    replica.carry_on();
    true
}

/// Snapshots after the recorded logs and our own.
pub fn seeds() -> Vec<Vec<u8>> {
    let seeds =
        entries::replicas().zip([0, 0, FOUNDED].into_iter().cycle()).map(|(([rules, dialect], replica), form)| {
            let snapshot = replica.machine.snapshot().unwrap();
            input::seed([rules, dialect | form], [input::with_brackets(&snapshot[..snapshot.len() - 4])])
        });
    seeds.collect()
}
