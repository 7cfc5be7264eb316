//! Our encoders, against the bytes that each release put in its log.

use std::collections::BTreeSet;

use prost::Message;
use raft_roster::inspect::{Event, EventStatus};
use raft_roster::{
    Change, Cluster, Dialect, Machine, Member, Observation, Observations, RequestId, Result, Rules, Settings, Version,
};

use crate::common::json;
use crate::recorded::{DataDir, data_dirs};
use crate::records::{ENTRY, RawEntry, records};

/// Where a conf change, a v2 request and a v3 request keep their request ID.
#[derive(Message)]
struct Identified {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, optional, boxed, tag = "100")]
    header: Option<Box<Identified>>,
}

fn request_id(data: &[u8]) -> u64 {
    let Identified { id, header } = Identified::decode(data).unwrap();
    header.map_or(id, |header| header.id)
}

/// Each event with its entry's data.
fn entries(dir: &DataDir) -> Vec<(Event, Vec<u8>)> {
    let records = dir.files("wal").into_iter().flat_map(|(_, file)| records(&file));
    let entries = records.filter(|(record, _)| record.kind == ENTRY);
    let entries: Vec<_> = entries.map(|(record, _)| RawEntry::decode(&record.data[..]).unwrap()).collect();
    let data =
        |event: &Event| entries.iter().find(|e| (e.index, e.term) == (event.index, event.term)).unwrap().data.clone();
    dir.replay(usize::MAX).events.iter().map(|event| (event.clone(), data(event))).collect()
}

/// The rules of every release that ran in the scenario. The log does not say which wrote an entry.
fn releases(dir: &DataDir) -> Vec<Rules> {
    let steps = json(dir.path.with_file_name("flags.json"));
    let named = steps["history"].as_array().unwrap().iter().filter_map(|step| step["etcd"].as_str());
    let releases: BTreeSet<Version> = named.map(|release| release.parse().unwrap()).collect();
    releases.into_iter().map(|release| Rules::etcd(release).unwrap().with_strict_reconfig_check(false)).collect()
}

fn machine(cluster: &Cluster, rules: &Rules) -> Result<Machine> {
    Machine::from_records(Settings::new(rules.clone(), Dialect::Etcd), &cluster.records())
}

fn propose(cluster: &Cluster, rules: &Rules, change: &Change, request_id: u64) -> Result<Vec<u8>> {
    let version = if let Change::SetVersion { version } = change { version } else { rules.binary_version() };
    let ready = |member: &Member| Observation::up(member.id).with_match_index(1).with_binary_version(version.clone());
    let leader = cluster.voters().next().unwrap().id;
    let seen = Observations::new(cluster.members().iter().map(ready)).with_leader(leader).with_asked(leader);
    Ok(machine(cluster, rules)?.propose(change.clone(), &seen, RequestId(request_id))?.data)
}

#[test]
fn every_applied_entry_is_encoded_to_etcds_bytes() {
    let mut covered = BTreeSet::new();
    for dir in data_dirs().iter().filter(|dir| dir.replay(usize::MAX).is_complete) {
        let (releases, entries) = (releases(dir), entries(dir));
        let (founding, later) = entries.split_at(entries.iter().take_while(|(event, _)| event.term == 1).count());
        let founders = founding.iter().map(|(event, _)| match &event.change {
            Some(Change::Add { member }) => member.clone(),
            other => panic!("{dir}: {other:?}"),
        });
        let mut cluster = Cluster::from_members(Rules::etcd("3.7.1".parse().unwrap()).unwrap(), founders).unwrap();
        let mut check = |kind: &str, what: String, matches: &dyn Fn(&Rules) -> bool| {
            assert!(releases.iter().any(matches), "{dir}: {what}");
            if releases.len() == 1 {
                covered.insert((dir.release.minor(), kind.to_owned()));
            }
        };

        check("bootstrap", "the founders".into(), &|rules| {
            let ours = cluster.clone().with_rules(rules.clone()).bootstrap_entries(Dialect::Etcd).unwrap();
            ours.iter().map(|entry| (entry.index, &entry.data)).eq(founding.iter().map(|(e, data)| (e.index, data)))
        });
        let local_id = dir.replay(usize::MAX).member_id;
        for (event, data) in later.iter().filter(|(event, _)| event.status == EventStatus::Applied) {
            let (change, what) = (event.change.as_ref().unwrap(), format!("{event:?}"));
            match request_id(data) {
                // Only a forced new cluster makes entries that no one asked for.
                0 => check("force", what, &|rules| {
                    let alone = machine(&cluster.clone().with_local_id(local_id), rules).unwrap();
                    alone.force_new_cluster(event.term, event.index).unwrap().iter().any(|ours| ours.data == *data)
                }),
                id => {
                    let kind = serde_json::to_value(change).unwrap()["kind"].as_str().unwrap().to_owned();
                    check(&kind, what, &|rules| propose(&cluster, rules, change, id).as_ref() == Ok(data));
                }
            }
            cluster.apply(change).unwrap();
        }
    }

    let everywhere =
        ["bootstrap", "force", "add", "promote", "remove", "update_peer_urls", "update_attributes", "set_version"];
    for minor in 4..=7 {
        for kind in everywhere.into_iter().chain((minor > 4).then_some("enable_downgrade")) {
            assert!(covered.contains(&(minor, kind.into())), "no log of 3.{minor} alone has {kind}");
        }
    }
}
