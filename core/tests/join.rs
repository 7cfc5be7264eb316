//! Predictions of a join, against what real etcd did and against cases from the field.
#![cfg(feature = "inspect")]

mod common;

use raft_roster::inspect::FindingCode::{self, *};
use raft_roster::inspect::{Evidence, JoinOptions, JoinSettings, JoinVerdict, check_join, read_text};
use raft_roster::{ErrorCode, MemberId};
use serde_json::{Value, json};

/// The disk decides this one, and a join is judged for an empty disk. `a_removed_member_comes_back` covers it.
const NOT_DECIDED_BY_FLAGS: &str = "a removed member restarts with its old data directory";

fn release(version: &str) -> JoinOptions {
    let mut options = JoinOptions::default();
    options.etcd_version = Some(version.into());
    options
}

fn codes(verdict: &JoinVerdict) -> Vec<FindingCode> {
    verdict.findings.iter().map(|finding| finding.code).collect()
}

fn corrected(verdict: &JoinVerdict) -> JoinSettings {
    JoinSettings::from_args(verdict.flags.iter().map(|(flag, value)| format!("--{flag}={value}")))
}

/// The recordings leave out client URLs, which every started member has.
fn recorded_cluster(case: &Value) -> Evidence {
    let members = case["members"].as_array().unwrap().iter().map(|m| {
        let client_urls = Vec::from_iter((m["started"] == true).then_some("http://client:2379"));
        json!({ "id": m["id"], "name": m["name"], "peer_urls": m["peerURLs"], "client_urls": client_urls, "is_learner": m["isLearner"] })
    });
    let members: Value = members.collect();
    let list =
        json!({ "cluster_id": case["clusterID"], "cluster_version": case["clusterVersion"], "members": members });
    serde_json::from_value(json!({ "lists": [list] })).unwrap()
}

#[test]
fn recorded_starts() {
    let (mut joined, mut refused, mut quoted, mut mended) = (0, 0, 0, 0);
    let logs = common::children(common::fixtures()).into_iter().map(|release| release.join("startup-errors.jsonl"));
    for case in logs.filter(|path| path.exists()).flat_map(common::json_lines) {
        if case["case"] == NOT_DECIDED_BY_FLAGS {
            continue;
        }
        let args: Vec<String> = serde_json::from_value(case["joiner"]["flags"].clone()).unwrap();
        let (evidence, options) = (recorded_cluster(&case), release(case["joiner"]["etcd"].as_str().unwrap()));
        let verdict = check_join(&evidence, &JoinSettings::from_args(&args), &options).unwrap();
        let place = format!("{} in {}: {verdict:#?}", case["case"], case["clusterVersion"]);

        let started = case["membersAfter"].as_array().into_iter().flatten().find(|member| member["name"] == args[1]);
        assert_eq!(verdict.will_join, Some(started.is_some()), "{place}");
        assert_eq!(json!(verdict.member_id), started.map_or(Value::Null, |member| member["id"].clone()), "{place}");
        *(if started.is_some() { &mut joined } else { &mut refused }) += 1;

        let entries = case["log"].as_array().unwrap().iter().flat_map(|entry| entry.as_object().unwrap().values());
        let log: String = entries.filter_map(Value::as_str).collect();
        match &verdict.etcd_error {
            Some(error) => assert!(log.contains(error), "{place}\n{log}"),
            None => assert!(started.is_some() || codes(&verdict) == [IncompatibleVersion], "{place}"),
        }
        quoted += usize::from(verdict.etcd_error.is_some());

        // These are the flags with which the recorded member m4 did join.
        let waiting = case["members"].as_array().unwrap().iter().find(|member| member["started"] == false);
        if let Some(waiting) = waiting.filter(|_| !codes(&verdict).contains(&IncompatibleVersion)) {
            let url = waiting["peerURLs"][0].as_str().unwrap();
            let pairs: Vec<String> =
                (1..=4).map(|n| format!("m{n}={}", url.replace(".4:", &format!(".{n}:")))).collect();
            let flags = json!({
                "name": "m4",
                "initial-cluster": pairs.join(","),
                "initial-advertise-peer-urls": url,
                "initial-cluster-state": "existing",
            });
            assert_eq!(json!(verdict.flags), flags, "{place}");
            assert_eq!(check_join(&evidence, &corrected(&verdict), &options).unwrap().will_join, Some(true));
            mended += 1;
        }
    }
    println!("{joined} joined, {refused} did not, {quoted} quoted, {mended} mended");
    assert!(joined >= 15 && refused >= 60 && quoted + 2 == refused && mended >= 55);
}

const CLUSTER_ID: u64 = 0x12b05698f9e81d32;

fn url(name: &str) -> String {
    format!("https://{name}.example.test:2380")
}

/// Founders with the token `demo`. `d?` is a learner that was added and has not started, `d??` such a
/// voter, and `c-` a founder that has never run.
fn cluster(members: &str) -> Evidence {
    let member = |word: &str| {
        let (name, mark) = word.split_at(1);
        let is_added = mark.starts_with('?');
        json!({
            "ID": MemberId::derive(&[url(name)], if is_added { "" } else { "demo" }, is_added.then_some(1)).0,
            "name": if is_added { "" } else { name },
            "peerURLs": [url(name)],
            "clientURLs": Vec::from_iter(mark.is_empty().then(|| url(name).replace("2380", "2379"))),
            "isLearner": mark == "?",
        })
    };
    let members: Value = members.split(' ').map(member).collect();
    text(&json!({ "header": { "cluster_id": CLUSTER_ID }, "members": members }).to_string())
}

fn text(text: &str) -> Evidence {
    read_text("paste", text.as_bytes()).unwrap()
}

fn and(mut evidence: Evidence, more: &str) -> Evidence {
    evidence.merge(text(more));
    evidence
}

fn initial_cluster(names: &str) -> String {
    names.split(' ').map(|name| format!("{name}={}", url(name))).collect::<Vec<_>>().join(",")
}

fn flags(name: &str, listed: &str, state: &str) -> JoinSettings {
    JoinSettings::from_args([
        format!("--name={name}"),
        format!("--initial-advertise-peer-urls={}", url(name)),
        format!("--initial-cluster={}", initial_cluster(listed)),
        format!("--initial-cluster-state={state}"),
        "--initial-cluster-token=demo".into(),
    ])
}

fn with(mut settings: JoinSettings, more: &str) -> JoinSettings {
    settings.merge(JoinSettings::from_args(more.split(' ')));
    settings
}

fn check(evidence: &Evidence, settings: &JoinSettings) -> JoinVerdict {
    check_join(evidence, settings, &JoinOptions::default()).unwrap()
}

fn down(names: &[&str]) -> JoinOptions {
    let mut options = JoinOptions::default();
    options.down = names.iter().map(|name| name.to_string()).collect();
    options
}

#[test]
fn an_unequal_count_names_the_difference() {
    let never_added = check(&cluster("a b c"), &flags("d", "a b c d", "existing"));
    assert_eq!(codes(&never_added), [MemberCountUnequal, NotAMember]);
    assert!(never_added.findings[0].message.contains("The flags have d (https://d.example.test:2380)"));
    assert_eq!(never_added.flags["initial-cluster"], initial_cluster("a b c d"));

    let left_out = check(&cluster("a b c d?"), &flags("d", "a d", "existing"));
    assert_eq!((left_out.will_join, left_out.etcd_error.as_deref()), (Some(false), Some("member count is unequal")));
    assert_eq!(left_out.findings[0].members, [MemberId(0xf79bf1033c73730), MemberId(0x4ad6cde25ee330d5)]);
    assert_eq!(left_out.flags["initial-cluster"], initial_cluster("a b c d"));
}

#[test]
fn a_fatal_log_line_is_evidence_enough() {
    let case = &common::json_lines(common::fixtures().join("3.7.1/startup-errors.jsonl"))[1];
    let args: Vec<String> = serde_json::from_value(case["joiner"]["flags"].clone()).unwrap();
    let evidence = text(&case["log"][0].to_string());
    let verdict = check(&evidence, &JoinSettings::from_args(args));
    assert_eq!(codes(&verdict), [MemberCountUnequal]);
    assert_eq!(check(&evidence, &corrected(&verdict)).will_join, Some(true));
}

#[test]
fn state_new_founds_another_cluster() {
    let log = text("rafthttp: request cluster ID mismatch (got a67994997a1f26af want 12b05698f9e81d32)");
    for evidence in [&cluster("a b c d?"), &log] {
        let verdict = check(evidence, &flags("d", "a b c d", "new"));
        assert_eq!((verdict.will_join, codes(&verdict)[0]), (Some(false), ClusterIdMismatch));
        assert!(verdict.findings[0].message.contains("a67994997a1f26af instead of joining 12b05698f9e81d32"));
    }
    let old = and(cluster("a b c d?"), "request cluster ID mismatch (got cdf818194e3a8c32 want 12b05698f9e81d32)");
    let verdict = check(&old, &flags("d", "a b c d", "existing"));
    assert_eq!((verdict.will_join, codes(&verdict)), (Some(true), vec![OldData]));
    assert!(verdict.findings[0].message.contains("cdf818194e3a8c32 is what etcd creates"));
}

#[test]
fn a_data_directory_of_no_member_leaves_the_start_in_doubt() {
    let mut evidence = cluster("a b c d?");
    evidence.disks.push(serde_json::from_value(json!({ "source": "old", "member_id": "8e9e05c52164694d" })).unwrap());
    let verdict = check(&evidence, &flags("d", "a b c d", "existing"));
    assert_eq!((verdict.will_join, codes(&verdict)), (None, vec![OldData]));
}

#[test]
fn a_founder_may_start_late() {
    let mut evidence = cluster("a b c-");
    let verdict = check(&evidence, &flags("c", "a b c", "new"));
    assert_eq!((verdict.will_join, verdict.member_id), (Some(true), Some(MemberId(0xf79bf1033c73730))));
    assert_eq!(check(&evidence, &corrected(&verdict)), verdict);
    assert_eq!(codes(&check(&evidence, &flags("c", "a c", "new"))), [ClusterIdMismatch]);
    evidence.lists[0].cluster_id = None;
    assert_eq!(codes(&check(&evidence, &flags("c", "a c", "new"))), [ClusterIdUnknown]);
}

#[test]
fn a_removed_member_comes_back() {
    let mut evidence = cluster("a b");
    let verdict = check(&evidence, &flags("c", "a b c", "new"));
    assert_eq!(codes(&verdict), [MemberRemoved]);
    assert_eq!(
        (&verdict.flags["initial-cluster"], verdict.flags["initial-cluster-state"].as_str()),
        (&initial_cluster("a b c"), "existing")
    );

    // A list without the cluster's ID cannot show that c ever belonged.
    evidence.lists[0].cluster_id = None;
    assert_eq!(codes(&check(&evidence, &flags("c", "a b c", "new"))), [NotAMember]);

    evidence.merge(
        serde_json::from_value(json!({ "disks": [{ "source": "volume", "member_id": "f79bf1033c73730" }] })).unwrap(),
    );
    let said = |evidence: &Evidence| check(evidence, &flags("c", "a b c", "existing")).findings.pop().unwrap().message;
    assert_eq!(said(&evidence), "volume holds the data of f79bf1033c73730, which is not a member.");
    evidence.lists[0].removed_ids = Some(vec![MemberId(0xf79bf1033c73730)]);
    assert!(said(&evidence).contains("retired for good"));
}

#[test]
fn a_member_that_has_run_cannot_start_empty() {
    for state in ["new", "existing"] {
        let verdict = check_join(&cluster("a b c"), &flags("c", "a b c", state), &down(&["c"])).unwrap();
        assert_eq!((verdict.will_join, codes(&verdict)), (Some(false), vec![DataLost]));
        assert!(verdict.findings[0].advice.contains("etcdctl member remove f79bf1033c73730"));
        let verdict = check_join(&cluster("a c"), &flags("c", "a c", state), &down(&["c"])).unwrap();
        assert!(verdict.findings[0].advice.contains("disaster recovery"));
    }
    // Mending the first fault would only lead to this one.
    assert_eq!(codes(&check(&cluster("a b c"), &flags("c", "a c", "existing"))), [MemberCountUnequal, DataLost]);
}

#[test]
fn one_address_in_two_spellings() {
    let (short, padded) = ("https://[2001:db8::e5f]:2380", "https://[2001:db8::0e5f]:2380");
    let id = MemberId::derive(&[padded], "etcd-cluster", None);
    let evidence = text(&format!("{id}, started, a, {padded}, , false"));
    let settings = JoinSettings::from_args([
        "--name=a",
        "--initial-advertise-peer-urls",
        short,
        "--initial-cluster",
        &format!("a={padded}"),
    ]);
    let under = |version| check_join(&evidence, &settings, &release(version)).unwrap();
    assert_eq!((under("3.7.1").will_join, codes(&under("3.7.1"))), (Some(true), vec![]));
    assert_eq!((under("3.6").will_join, codes(&under("3.6"))), (Some(true), vec![PeerUrlSpelling]));
    assert_eq!((under("3.5.7").will_join, codes(&under("3.5.7"))), (Some(false), vec![AdvertisedUrlsDiffer]));
    assert_eq!(under("3.6").flags["initial-advertise-peer-urls"], padded);
}

#[test]
fn aliases_need_addresses() {
    let (evidence, settings) = (cluster("a b?"), flags("alias-b", "alias-b alias-a", "existing"));
    let verdict = check(&evidence, &settings);
    assert_eq!((verdict.will_join, codes(&verdict)), (None, vec![HostsUnresolved]));
    assert_eq!(verdict.unresolved_hosts, ["a", "alias-a", "alias-b", "b"].map(|name| format!("{name}.example.test")));

    let given = |addresses: [Option<&str>; 4]| {
        let mut options = JoinOptions::default();
        options.addresses =
            verdict.unresolved_hosts.iter().cloned().zip(addresses.map(|a| a.map(|a| a.parse().unwrap()))).collect();
        check_join(&evidence, &settings, &options).unwrap()
    };
    let (one, two) = (Some("10.0.0.1"), Some("10.0.0.2"));
    assert_eq!(given([one, one, two, two]).member_id, Some(MemberId::derive(&[url("b")], "", Some(1))));
    assert_eq!(codes(&given([one, one, None, two]))[0], PeerUrlsUnmatched);
    assert_eq!(codes(&given([one, two, one, two]))[..2], [NoPeerToAsk, DataLost]);
}

#[test]
fn an_older_binary_is_refused() {
    let evidence = and(cluster("a b c d?"), r#"{"etcdserver":"3.6.4","etcdcluster":"3.6.0"}"#);
    let under = |name, version| check_join(&evidence, &flags(name, "a b c d", "existing"), &release(version)).unwrap();
    for verdict in [under("d", "3.5.21"), under("a", "3.5")] {
        assert_eq!(verdict.etcd_error.as_deref(), Some("incompatible with current running cluster"));
        assert!(verdict.findings[0].advice.contains("validate the downgrade, enable it, wait"));
    }
    assert_eq!(under("d", "v3.7.1").will_join, Some(true));
    assert_eq!(
        check_join(&evidence, &JoinSettings::default(), &release("3.3")).unwrap_err().code(),
        ErrorCode::UnsupportedRelease
    );

    let mut settings = flags("d", "a b c d", "existing");
    settings.image_tag = Some("3.5.14-0".into());
    assert_eq!(codes(&check(&evidence, &settings)), [IncompatibleVersion]);
}

#[test]
fn an_answer_that_depends_on_the_release_is_unknown() {
    let (evidence, settings) = (cluster("a d? e?"), flags("d", "a d e", "existing"));
    let verdict = check(&evidence, &settings);
    assert_eq!((verdict.will_join, codes(&verdict)), (None, vec![ReleaseUnknown]));
    // The other newcomer has no name yet, and etcd would merge two entries without one.
    assert!(verdict.flags["initial-cluster"].contains(&format!(
        "{}={}",
        MemberId::derive(&[url("e")], "", Some(1)),
        url("e")
    )));
    let limited = check_join(&evidence, &settings, &release("3.6")).unwrap();
    assert_eq!((codes(&limited), limited.flags["max-learners"].as_str()), (vec![LearnerLimit], "2"));
    assert_eq!(
        check_join(&evidence, &with(settings, "--max-learners 2"), &release("3.6")).unwrap().will_join,
        Some(true)
    );
}

#[test]
fn a_join_needs_a_peer_and_a_quorum() {
    let under =
        |members, names| check_join(&cluster(members), &flags("d", "a b c d", "existing"), &down(names)).unwrap();
    assert_eq!(under("a b c d?", &["c"]).will_join, Some(true));
    assert_eq!(under("a b c d??", &["c"]).will_join, Some(true));
    assert_eq!(codes(&under("a b c d?", &["b", "c"])), [QuorumLost]);
    assert_eq!(codes(&under("a b c d?", &["a", "b", "c"])), [NoPeerToAsk]);
    assert_eq!(check(&Evidence::default(), &flags("d", "a d", "existing")).will_join, None);
}

/// Each text is from etcd's source.
#[test]
fn a_release_refuses_the_flags_that_it_lacks() {
    let under = |version, more| {
        check_join(&cluster("a d?"), &with(flags("d", "a d", "existing"), more), &release(version)).unwrap()
    };
    for (more, works, fails, advice) in [
        ("--experimental-initial-corrupt-check", "3.6", "3.7", "--feature-gates=InitialCorruptCheck=true."),
        ("--enable-v2 --pre-vote", "3.5", "3.6", "Remove --enable-v2."),
        ("--proxy off", "3.5", "3.6", "Remove --proxy."),
        ("--tls-min-version TLS1.3", "3.5.8", "3.5.7", "Remove --tls-min-version."),
        ("--experimental-max-learners 2", "", "3.6", "with --max-learners=2."),
        ("--flag-of-the-future --pre-vote", "3.7.99", "3.7.1", "or correct the spelling."),
    ] {
        assert!(works.is_empty() || under(works, more).will_join == Some(true), "{more}");
        let verdict = under(fails, more);
        assert_eq!((verdict.will_join, codes(&verdict)), (Some(false), vec![InvalidSetting]), "{more}");
        assert!(verdict.findings[0].advice.ends_with(advice), "{verdict:?}");
    }
    assert_eq!(codes(&under("3.5", "--proxy on")), [RunsAsProxy]);
}

#[test]
fn settings_that_etcd_refuses() {
    let refusals = [
        ("--strict-reconfig-check false", "is not a valid flag"),
        ("--data-dir", "flag needs an argument: -data-dir"),
        ("--max-learners=2", "flag provided but not defined: -max-learners"),
        (
            "--listen-peer-urls=https://d.example.test:2380",
            "expected IP in URL for binding (https://d.example.test:2380)",
        ),
        (
            "--listen-client-urls=http://10.0.0.4:2379",
            "--advertise-client-urls is required when --listen-client-urls is set explicitly",
        ),
        (
            "--initial-advertise-peer-urls=https://d.example.test:2380/",
            "URL must not contain a path: https://d.example.test:2380/",
        ),
        ("--initial-advertise-peer-urls=http://:2380", "unexpected empty host (http://:2380)"),
        ("--discovery-srv=example.test", "multiple discovery or bootstrap flags are set"),
    ];
    for (more, error) in refusals {
        let verdict =
            check_join(&cluster("a d?"), &with(flags("d", "a d", "existing"), more), &release("3.5.21")).unwrap();
        assert_eq!((codes(&verdict), verdict.etcd_error.as_deref()), (vec![InvalidSetting], Some(error)));
    }
    let forced = check(&cluster("a d?"), &with(flags("d", "a d", "existing"), "-force-new-cluster"));
    assert_eq!((forced.will_join, codes(&forced)), (Some(true), vec![ForceNewCluster]));
}

#[test]
fn names_are_made_harmless() {
    let verdict = check(&cluster("a"), &with(flags("d", "a d", "existing"), "--name=\u{1b}[2J"));
    assert_eq!(codes(&verdict)[0], NameNotListed);
    assert!(verdict.findings.iter().all(|finding| !finding.message.contains('\u{1b}')) && verdict.flags.is_empty());
}
