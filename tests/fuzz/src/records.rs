//! Stored records. Each part is a bucket, a key and a value.

use raft_roster::{Cluster, Record};

use crate::entries;
use crate::input::{self, PART, PIECE};
use crate::replica::{self, Replica};

/// Opens a replica on the records, and carries on from there.
pub fn run(input: &[u8]) -> bool {
    let (choices, rest) = input::choices(input);
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let records = input::split(rest, PART).into_iter().filter_map(|part| match input::split(part, PIECE)[..] {
        [bucket, key, value] => Some(Record { bucket: text(bucket), key: text(key), value: value.into() }),
        _ => None,
    });
    let (settings, records) = (replica::settings(choices), records.collect::<Vec<_>>());
    if let Ok(cluster) = Cluster::from_records(settings.rules.clone(), &records) {
        let written = cluster.records();
        assert_eq!(Cluster::from_records(settings.rules.clone(), &written).unwrap().records(), written);
    }
    Replica::open(settings, records).map(|mut replica| replica.carry_on()).is_ok()
}

/// What the recorded logs and our own leave in storage.
pub fn seeds() -> Vec<Vec<u8>> {
    let part = |Record { bucket, key, value }| [bucket.into(), key.into(), value].join(&PIECE[..]);
    let version = || Record { bucket: "meta".into(), key: "storageVersion".into(), value: "3.6.0".into() };
    let seeds = entries::replicas().map(|(choices, replica)| {
        let is_versioned = replica.machine.cluster().rules().binary_version().minor() >= 6;
        input::seed(choices, replica.storage.records().into_iter().chain(is_versioned.then(version)).map(part))
    });
    seeds.collect()
}
