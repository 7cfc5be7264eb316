//! Peer URLs and `--initial-cluster`, and the versions and IDs that are given as text.

use raft_roster::{Addresses, Cluster, MemberId, Version};

use crate::input;
use crate::recordings;
use crate::replica::{self, Replica};

/// What is read can be written and read again. Founders can be bootstrapped, and matched as a joiner would.
pub fn run(input: &[u8]) -> bool {
    let (choices, rest) = input::choices(input);
    let (settings, text) = (replica::settings(choices), String::from_utf8_lossy(rest));
    if let Ok(version) = text.parse::<Version>() {
        assert_eq!(version.to_string().parse(), Ok(version));
    }
    if let Ok(id) = text.parse::<MemberId>() {
        assert_eq!(id.to_string().parse(), Ok(id));
    }
    drop(Version::parse_downgrade_target(&text));

    let Ok(cluster) = Cluster::from_initial_cluster(settings.rules.clone(), &text, "token") else { return false };
    let again = Cluster::from_initial_cluster(settings.rules.clone(), &cluster.initial_cluster(), "other");
    let addresses = Addresses::from([("a".into(), Some([10, 0, 0, 1].into())), ("b".into(), None)]);
    drop(again.and_then(|mut again| again.assign_ids(&cluster, &addresses)));

    if let Ok(entries) = cluster.bootstrap_entries(settings.dialect) {
        let mut replica = Replica::empty(settings);
        assert!(entries.iter().all(|entry| replica.apply(entry)));
        assert_eq!(replica.machine.cluster().members(), cluster.members());
    }
    true
}

/// The initial clusters that etcd was asked about.
pub fn seeds() -> Vec<Vec<u8>> {
    let cases = recordings::files_in("tests/fixtures/ids.jsonl", |_| true).concat();
    let cases = serde_json::Deserializer::from_slice(&cases).into_iter::<serde_json::Value>().map(Result::unwrap);
    let texts = cases.filter_map(|case| case["initialCluster"].as_str().map(Vec::from));
    texts.chain(["3.6.0-rc.1+build".into()]).zip(0..).map(|(text, choice)| input::seed([choice; 2], [text])).collect()
}
