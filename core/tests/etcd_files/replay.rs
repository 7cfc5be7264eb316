//! Replaying the write-ahead logs of real etcd members.

use crate::recorded::{data_dirs, ids, members};
use raft_roster::inspect::EventStatus;
use raft_roster::{Change, Cluster, Rules};
use serde_json::{Value, json};

#[test]
fn every_data_directory_replays_to_what_its_member_answered() {
    let answered_from_the_backend = ["zombie-repaired", "zombie-upgraded", "stale-learner-upgraded"];
    let mut compared = 0;
    for dir in data_dirs().iter().filter(|dir| !answered_from_the_backend.contains(&dir.scenario.as_str())) {
        let (history, expected) = (dir.replay(usize::MAX), dir.expected());
        let cluster = history.cluster.as_ref().unwrap();
        assert_eq!(json!(history.cluster_id), expected["clusterID"], "{dir}");
        assert_eq!(json!(cluster.version()), expected["clusterVersion"], "{dir}");
        assert_eq!(history.torn_tail, None, "{dir}");
        let mut replayed = cluster.clone();
        if ids(&expected["removedIDs"]).contains(&history.member_id) && !cluster.is_removed(history.member_id) {
            // Its peers may shut a member out before it learns that its removal was committed.
            let last = history.events.last().unwrap();
            assert_eq!(last.status, EventStatus::Uncommitted, "{dir}");
            replayed.apply(&Change::Remove { id: history.member_id }).unwrap();
        }
        assert_eq!(replayed.members(), members(&expected["members"]), "{dir}");
        assert_eq!(replayed.removed_ids().collect::<Vec<_>>(), ids(&expected["removedIDs"]), "{dir}");
        compared += 1;
    }
    assert!(compared >= 65, "{compared}");
}

#[test]
fn conf_changes_and_positions_are_those_that_etcds_reader_finds() {
    let describe = |index, term, change: &Change| {
        let kind = match change {
            Change::Add { member } if member.is_learner => "ConfChangeAddLearnerNode",
            Change::Add { .. } | Change::Promote { .. } => "ConfChangeAddNode",
            Change::Remove { .. } => "ConfChangeRemoveNode",
            Change::UpdatePeerUrls { .. } => "ConfChangeUpdateNode",
            _ => return None,
        };
        Some(json!([index, term, kind, change.member_id()]))
    };
    let mut compared = 0;
    for (dir, stored) in data_dirs().iter().filter_map(|dir| Some((dir, dir.stored()?))) {
        let (history, wal) = (dir.replay(usize::MAX), &stored["wal"]);
        let found = json!([history.member_id, history.cluster_id, history.commit_index, history.last_index]);
        assert_eq!(found, json!([wal["nodeID"], wal["clusterID"], wal["commit"], wal["lastIndex"]]), "{dir}");
        let standing = history.events.iter().filter(|event| event.status != EventStatus::Overwritten);
        let found: Vec<Value> = standing.filter_map(|e| describe(e.index, e.term, e.change.as_ref()?)).collect();
        let listed = wal["confChanges"].as_array().unwrap().iter();
        let expected: Vec<Value> = listed.map(|c| json!([c["index"], c["term"], c["type"], c["nodeID"]])).collect();
        assert_eq!(found, expected, "{dir}");
        compared += expected.len();
    }
    assert!(compared >= 200, "{compared}");
}

#[test]
fn the_size_of_the_pieces_makes_no_difference() {
    for dir in data_dirs() {
        let whole = dir.replay(usize::MAX);
        for size in [1, 7, 8, 61, 512, 4099] {
            assert_eq!(dir.replay(size), whole, "{dir} in pieces of {size}");
        }
    }
}

#[test]
fn v2_stores_are_read_as_etcd_reads_them_and_written_as_it_writes_them() {
    /// Each node's path, with its value or, for a folder, null.
    fn flatten(node: &Value, into: &mut Vec<(String, Value)>) {
        let children = node["Children"].as_object();
        let value = if children.is_some() { Value::Null } else { node["Value"].clone() };
        into.push((format!("{} {}", node["Path"], node["ExpireTime"]), value));
        children.into_iter().flatten().for_each(|(_, child)| flatten(child, into));
    }
    let nodes = |store: &[u8]| {
        let mut nodes = Vec::new();
        flatten(&serde_json::from_slice::<Value>(store).unwrap()["Root"], &mut nodes);
        // etcd 3.6 writes empty attributes for a member that has published none.
        nodes.retain(|(_, value)| value != "{}");
        nodes.sort_by(|a, b| a.0.cmp(&b.0));
        nodes
    };
    let mut compared = 0;
    for (dir, stored) in data_dirs().iter().filter_map(|dir| Some((dir, dir.stored()?))) {
        for snap in stored["snapFiles"].as_array().into_iter().flatten() {
            let store = dir.v2_store(snap["file"].as_str().unwrap());
            let cluster = Cluster::from_v2_store(Rules::etcd(dir.release.clone()).unwrap(), &store).unwrap();
            assert_eq!(cluster.members(), members(&snap["members"]), "{dir}");
            assert_eq!(cluster.removed_ids().collect::<Vec<_>>(), ids(&snap["removedIDs"]), "{dir}");
            assert_eq!(json!(cluster.version()), snap["clusterVersion"], "{dir}");
            assert_eq!(nodes(&cluster.to_v2_store()), nodes(&store), "{dir}");
            compared += 1;
        }
    }
    assert!(compared >= 60, "{compared}");
}
