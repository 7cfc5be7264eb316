//! Runs `tests/scenarios` through the Rust API.

use raft_roster::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn scenarios(file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(format!("{}/../scenarios/{file}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let scenarios: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!scenarios.is_empty());
    scenarios
}

fn get<T: DeserializeOwned>(value: &Value) -> T {
    T::deserialize(value).unwrap()
}

fn bytes(hex: &Value) -> Vec<u8> {
    let hex = hex.as_str().unwrap();
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn records(scenario: &Value) -> Vec<Record> {
    let record = |parts: &Value| Record { bucket: get(&parts[0]), key: get(&parts[1]), value: bytes(&parts[2]) };
    scenario["records"].as_array().unwrap().iter().map(record).collect()
}

/// As text, so that a failure is readable.
fn assert_stored(storage: &MemoryStorage, scenario: &Value) {
    let show = |records: Vec<Record>| -> Vec<String> {
        records.iter().map(|r| format!("{}/{} = {}", r.bucket, r.key, r.value.escape_ascii())).collect()
    };
    assert_eq!(show(storage.records()), show(records(scenario)), "{}", scenario["name"]);
}

#[test]
fn ids() {
    for scenario in scenarios("ids") {
        let (name, text, token) = (&scenario["name"], get::<String>(&scenario["initial_cluster"]), &scenario["token"]);
        match Cluster::from_initial_cluster(get(&scenario["rules"]), &text, token.as_str().unwrap()) {
            Ok(cluster) => {
                assert_eq!(json!(cluster.id()), scenario["cluster_id"], "{name}");
                assert_eq!(cluster.members(), get::<Vec<Member>>(&scenario["members"]), "{name}");
                assert_eq!(cluster.initial_cluster(), scenario["printed"], "{name}");
            }
            Err(error) => {
                assert_eq!(error.code().name(), scenario["error"], "{name}");
                assert_eq!(json!(error)["fields"]["reason"], scenario["reason"], "{name}");
            }
        }
    }
}

fn requested_change(cluster: &Cluster, scenario: &Value) -> Option<Result<Change>> {
    if let Some(add) = scenario.get("add") {
        let member = cluster.new_member(get::<Vec<String>>(&add["peer_urls"]), 0);
        let member = member.map(|member| if add["is_learner"] == true { member.learner() } else { member });
        return Some(member.map(|member| Change::Add { member }));
    }
    if let Some(text) = scenario["downgrade"].as_str() {
        return Some(Version::parse_downgrade_target(text).map(|target| Change::EnableDowngrade { target }));
    }
    scenario.get("change").map(|change| Ok(get(change)))
}

#[test]
fn requests() {
    for scenario in scenarios("requests") {
        let name = &scenario["name"];
        let mut cluster = Cluster::from_members(get(&scenario["rules"]), get::<Vec<Member>>(&scenario["members"]))
            .unwrap()
            .with_removed_ids(get::<Vec<MemberId>>(&scenario["removed_ids"]))
            .with_version(get(&scenario["version"]));
        if let Some(target) = get(&scenario["downgrade_target"]) {
            cluster = cluster.with_downgrade_target(target);
        }
        if let Some(reason) = scenario.get("not_etcds_answer") {
            println!("{name} is not compared with etcd's answer: {reason}");
        }
        let Some(change) = requested_change(&cluster, &scenario) else {
            assert!(scenario["not_etcds_answer"].is_string(), "{name}");
            continue;
        };

        let answer = change.and_then(|change| cluster.check(&change, &get(&scenario["observations"])).map(|()| change));
        match answer {
            Err(error) if scenario["error"].is_string() => assert_eq!(error.code().name(), scenario["error"], "{name}"),
            Err(error) => {
                assert_eq!(error.code().etcd_text().unwrap_or("none"), scenario["etcd_error"], "{name}: {error}")
            }
            Ok(change) => {
                assert_eq!(scenario.get("etcd_error"), Some(&Value::Null), "{name}");
                let Some(mut expected) = get::<Option<Vec<(Vec<String>, bool)>>>(&scenario["members_after"]) else {
                    continue;
                };
                cluster.apply(&change).unwrap();
                let mut after: Vec<_> = cluster.members().iter().map(|m| (m.peer_urls.clone(), m.is_learner)).collect();
                expected.sort();
                after.sort();
                assert_eq!(after, expected, "{name}");
            }
        }
    }
}

#[test]
fn logs() {
    for scenario in scenarios("logs") {
        let name = &scenario["name"];
        let mut storage = MemoryStorage::new();
        let mut machine = Machine::open(get(&scenario["settings"]), &mut storage).unwrap();
        let mut rejected = 0;
        for entry in scenario["entries"].as_array().unwrap() {
            let entry =
                Entry { kind: get(&entry[0]), term: get(&entry[1]), index: get(&entry[2]), data: bytes(&entry[3]) };
            rejected += u64::from(machine.apply(&entry, &mut storage).unwrap().status == Status::Rejected);
        }
        let cluster = machine.cluster();
        assert_eq!(rejected, scenario["rejected"], "{name}");
        assert_eq!(cluster.members(), get::<Vec<Member>>(&scenario["members"]), "{name}");
        assert_eq!(json!(cluster.removed_ids().collect::<Vec<_>>()), scenario["removed_ids"], "{name}");
        assert_eq!(json!(cluster.version()), scenario["version"], "{name}");
        assert_stored(&storage, &scenario);
        let reopened = Machine::from_records(get(&scenario["settings"]), &records(&scenario)).unwrap();
        assert_eq!(reopened.cluster(), cluster, "{name}");
    }
}

#[test]
fn proposals() {
    for scenario in scenarios("proposals") {
        let settings: Settings = get(&scenario["settings"]);
        let mut storage = MemoryStorage::new();
        let mut machine = Machine::open(settings.clone(), &mut storage).unwrap();
        let founders =
            Cluster::from_members(settings.rules.clone(), get::<Vec<Member>>(&scenario["founders"])).unwrap();
        for entry in founders.with_id(get(&scenario["cluster_id"])).bootstrap_entries(settings.dialect).unwrap() {
            assert_eq!(machine.apply(&entry, &mut storage).unwrap().status, Status::Applied);
        }

        for (step, number) in scenario["steps"].as_array().unwrap().iter().zip(1..) {
            let name = format!("{}, step {number}", scenario["name"]);
            let proposal = match machine.propose(get(&step["change"]), &get(&step["observations"]), RequestId(number)) {
                Ok(proposal) => proposal,
                Err(error) => {
                    assert_eq!(error.code().name(), step["error"], "{name}");
                    continue;
                }
            };
            let index = machine.applied_index() + 1;
            let outcome = machine.apply(&proposal.clone().into_entry(2, index), &mut storage).unwrap();
            assert_eq!(outcome.status, Status::Applied, "{name}");
            for (field, expected) in step["outcome"].as_object().expect(&name) {
                assert_eq!(json!(outcome).get(field), Some(expected), "{name}: {field}");
            }
            if let Some(code) = step.get("doubled") {
                let again = machine.apply(&proposal.into_entry(2, index + 1), &mut storage).unwrap();
                assert_eq!(again.rejection.unwrap().code().name(), code, "{name}");
            }
            assert_eq!(machine.fate(RequestId(number)), Fate::Applied { index }, "{name}");
        }

        assert_stored(&storage, &scenario);
        assert_eq!(machine.snapshot().unwrap(), bytes(&scenario["snapshot"]));
        assert_eq!(Machine::from_records(settings.clone(), &records(&scenario)).unwrap().cluster(), machine.cluster());
        let mut restored = Machine::from_records(settings, &[]).unwrap();
        let mut fresh = MemoryStorage::new();
        assert!(restored.restore(&bytes(&scenario["snapshot"]), &mut fresh).unwrap().removed_self);
        assert_eq!(restored.cluster(), machine.cluster());
        assert_stored(&fresh, &scenario);
    }
}
