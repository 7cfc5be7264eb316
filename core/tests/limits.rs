//! The limits of clusters, advice and plans, each met and then passed by one. Those of a reader are among its own tests.
#![cfg(feature = "inspect")]

use raft_roster::inspect::{
    AdviceOptions, Answer, Encodings, Evidence, Goal, JoinOptions, JoinSettings, Migration, PlanOptions, Question,
    check, check_encodings, check_join, plan, plan_migration, read_text, status,
};
use raft_roster::{
    Change, Cluster, Dialect, Error, Fate, Machine, Member, MemberId, MemoryStorage, Observations, Record, RequestId,
    Result, Rules, Settings, Version,
};

#[track_caller]
fn assert_limit<T>(most: usize, what: &str, attempt: impl Fn(usize) -> Result<T>) {
    assert_eq!(attempt(most).err(), None);
    assert_eq!(attempt(most + 1).err(), Some(Error::LimitExceeded { what: what.into(), limit: most as u64 }));
}

fn service() -> Rules {
    Rules::service(Version::new(1, 0, 0))
}

fn urls(host: usize, count: usize) -> Vec<String> {
    (1..=count).map(|port| format!("http://m{host}:{port}")).collect()
}

fn member(id: usize) -> Member {
    Member::new(id as u64, urls(id, 1))
}

fn cluster(members: usize) -> Result<Cluster> {
    Cluster::from_members(service(), (1..=members).map(member))
}

fn listed(members: usize) -> Evidence {
    let rows: String = (1..=members).map(|id| format!("{id:x}, started, m{id}, http://m{id}:1, , false\n")).collect();
    read_text("list", rows.as_bytes()).unwrap()
}

fn pairs(count: usize) -> String {
    (1..=count).map(|id| format!("m{id}=http://m{id}:1")).collect::<Vec<_>>().join(",")
}

fn founded() -> (Machine, MemoryStorage) {
    let mut storage = MemoryStorage::new();
    let mut machine = Machine::open(Settings::new(service(), Dialect::Etcd), &mut storage).unwrap();
    let _ = machine.apply(&cluster(1).unwrap().bootstrap_entries(Dialect::Etcd).unwrap()[0], &mut storage).unwrap();
    (machine, storage)
}

fn rename(name: String) -> Change {
    Change::UpdateAttributes { id: MemberId(1), name, client_urls: Vec::new() }
}

#[test]
fn clusters() {
    let add = |member| Change::Add { member };
    assert_limit(1024, "members in a cluster", cluster);
    assert_limit(1024, "members in a cluster", |count| cluster(count - 1)?.apply(&add(member(count))));
    assert_limit(1024, "members in a cluster", |count| {
        cluster(count - 2)?.apply(&Change::EnterJoint { changes: vec![add(member(count - 1)), add(member(count))] })
    });
    assert_limit(64, "peer URLs of a member", |count| service().parse_peer_urls(urls(2, count)));
    assert_limit(64, "peer URLs of a member", |count| cluster(1)?.apply(&add(Member::new(2, urls(2, count)))));
    assert_limit(1 << 20, "bytes in an initial cluster", |bytes| {
        Cluster::from_initial_cluster(service(), &format!("a={}", "b".repeat(bytes - 2)), "")
    });

    let propose = |bytes| founded().0.propose(rename("a".repeat(bytes)), &Observations::default(), RequestId(1));
    let overhead = propose(100_000).unwrap().data.len() - 100_000;
    assert_limit(1 << 20, "bytes in an encoded change", |bytes| propose(bytes - overhead));
}

#[test]
fn nesting_in_records_and_entries() {
    let rules = Rules::etcd(Version::new(3, 6, 14)).unwrap();
    let read = |levels: usize| {
        let value = format!(r#"{{"id":1,"x":{}{}}}"#, "[".repeat(levels - 1), "]".repeat(levels - 1)).into();
        Cluster::from_records(rules.clone(), &[Record { bucket: "members".into(), key: "1".into(), value }])
    };
    assert!(read(10_000).is_ok() && read(10_001).unwrap_err().to_string().contains("nesting"));

    let (machine, _) = founded();
    let validate = |groups| {
        let mut entry =
            founded().0.propose(rename("a".into()), &Observations::default(), RequestId(1))?.into_entry(1, 2);
        // The start and the end of a group in field 15.
        entry.data.extend([0x7b, 0x7c].into_iter().flat_map(|key| vec![key; groups]));
        machine.validate(&entry)
    };
    assert!(validate(100).is_ok() && validate(101).unwrap_err().to_string().contains("nest too deep"));
}

#[test]
fn the_oldest_fates_are_forgotten() {
    let (mut machine, mut storage) = founded();
    let propose =
        |machine: &mut Machine, id| machine.propose(rename("a".into()), &Observations::default(), RequestId(id));
    for id in 1..=1025 {
        let entry = propose(&mut machine, id).unwrap().into_entry(1, id + 1);
        let _ = machine.apply(&entry, &mut storage).unwrap();
    }
    (2001..=3025).for_each(|id| drop(propose(&mut machine, id).unwrap()));
    let fates = [1, 2, 2001, 2002].map(|id| machine.fate(RequestId(id)));
    assert_eq!(fates, [Fate::Unknown {}, Fate::Applied { index: 3 }, Fate::Unknown {}, Fate::Pending {}]);
}

#[test]
fn evidence() {
    let times = |evidence: Evidence, count| {
        let mut all = Evidence::default();
        std::iter::repeat_n(evidence, count).for_each(|one| all.merge(one));
        all
    };
    let status = |evidence| status(&evidence, &AdviceOptions::default());
    let report = read_text("health", b"http://m1:2 is healthy: yes").unwrap();
    assert_limit(256, "member lists in the evidence", |count| status(times(listed(1), count)));
    assert_limit(256, "endpoint reports in the evidence", |count| status(times(report.clone(), count)));
    assert_limit(4096, "members in all lists together", |count| {
        let mut evidence = times(listed(64), 63);
        evidence.merge(listed(count - 63 * 64));
        status(evidence)
    });
    assert_limit(16_384, "URLs in all lists together", |count| {
        let mut evidence = listed(1);
        evidence.lists[0].members[0].client_urls = urls(1, count - 1);
        status(evidence)
    });
}

#[test]
fn too_many_possibilities_give_no_answer() {
    let mut options = AdviceOptions::default();
    (options.assume_up, options.etcd_version) = (true, Some("3.6.14".into()));
    let answer = |members| check(&listed(members), &Question::Remove { member: "m1".into() }, &options).unwrap().answer;
    assert_eq!([answer(9), answer(300)], [Answer::Fine, Answer::Unknown]);
}

#[test]
fn joins() {
    let join = |members, named| {
        let settings = JoinSettings::from_args(["--name=m1".into(), format!("--initial-cluster={}", pairs(named))]);
        check_join(&listed(members), &settings, &JoinOptions::default())
    };
    assert_limit(256, "peer URLs on either side of a join", |count| join(count, 1));
    assert_limit(256, "peer URLs on either side of a join", |count| join(1, count));
}

#[test]
fn plans() {
    let plan = |members, goal| plan(&listed(members), &goal, &PlanOptions::default());
    assert_limit(64, "members in a cluster to plan for", |count| plan(count, Goal::Remove { member: "m1".into() }));
    assert_limit(64, "members in a goal", |count| plan(1, Goal::Members { members: pairs(count) }));

    let versions = |count| (0..count).map(|patch| format!("3.5.{patch}")).collect::<Vec<_>>();
    assert_limit(256, "bundled versions", |count| {
        let mut migration = Migration::default();
        (migration.target_version, migration.target_storage) = ("3.5.0".into(), "etcd3".into());
        migration.bundled_versions = versions(count);
        plan_migration(&migration)
    });
    assert_limit(64, "encoding versions in a list", |count| check_encodings(&[], &versions(count)));
    assert_limit(64, "encoding versions in a list", |count| {
        let mut report = Encodings::new("a", "3.5.0", &[]);
        report.decodable_versions = versions(count);
        check_encodings(&[report], &[])
    });
}

#[test]
fn a_plan_to_a_far_release_is_not_spelled_out() {
    let mut options = PlanOptions::default();
    (options.advice.assume_up, options.advice.etcd_version) = (true, Some("3.9999.1".into()));
    let plan = |version: &str| plan(&listed(3), &Goal::Version { version: version.into() }, &options);
    assert!(!plan("3.9997").unwrap().steps.is_empty());
    assert_eq!(plan("3.7").err(), Some(Error::LimitExceeded { what: "steps in a plan".into(), limit: 1024 }));
}

#[cfg(feature = "sim")]
#[test]
fn simulated_runs() {
    use raft_roster::sim::{Setup, Simulation};

    assert_limit(64, "member IDs in a run", |count| {
        let mut sim = Simulation::new(Setup::new(service(), 1))?;
        // Each is refused for having the founder's address.
        let peer_urls = sim.cluster().members()[0].peer_urls.clone();
        (2..=count as u64).try_for_each(|id| sim.force(Change::Add { member: Member::new(id, &peer_urls) }.into()))
    });
}

#[test]
fn a_v2_store_is_counted_before_it_is_built() {
    assert_limit(131_072, "membership nodes in a v2 store", |nodes| {
        let ids: Vec<String> = (1..nodes).map(|id| format!(r#""{id:x}":{{}}"#)).collect();
        let folder = |name: &str, inside: String| format!(r#""{name}":{{"Children":{{{inside}}}}}"#);
        let json = format!("{{{}}}", folder("Root", folder("0", folder("removed_members", ids.join(",")))));
        let rules = Rules::etcd(Version::new(3, 5, 21)).unwrap();
        Cluster::from_v2_store(rules, json.as_bytes())
    });
}

#[test]
fn a_taken_url_is_found_in_a_list_of_any_length() {
    let rules = Rules::service(Version::new(1, 0, 0));
    let cluster = Cluster::from_members(rules, [Member::new(1, ["z", "taken"])]).unwrap();
    for (length, last) in (0..8).flat_map(|length| [(length, "taken"), (length, "free")]) {
        let urls = (0..length).map(|n| format!("u{n}")).chain([last.into()]);
        let answer = cluster.validate(&Change::Add { member: Member::new(2, urls) });
        let taken = Error::PeerUrlExists { url: last.into(), owner: 1.into() };
        assert_eq!(answer.err(), (last == "taken").then_some(taken));
    }
}
