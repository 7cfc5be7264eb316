//! The status of a cluster, and its findings.

mod common;
mod notation;

use std::path::Path;

use notation::{client_url, finding, from, id, ids, list, sources, url};
use raft_roster::inspect::{AdviceOptions, Answer, Evidence, FindingCode as Code, StatusReport, observe, status};
use raft_roster::inspect::{Severity, read_files, read_text};
use raft_roster::{Error, MemberId};
use serde_json::{Value, json};

fn report(sources: Value) -> StatusReport {
    status(&from(sources), &AdviceOptions::default()).unwrap()
}

fn codes(report: &StatusReport) -> Vec<Code> {
    report.findings.iter().map(|finding| finding.code).collect()
}

fn health(report: &StatusReport, names: &str) -> Vec<Option<bool>> {
    names.split(' ').map(|name| report.members.iter().find(|member| member.id == id(name)).unwrap().up).collect()
}

/// A data directory whose v2 store and backend list these members.
fn disk(log: &str, backend: &str, version: &str) -> Value {
    let mut lists = json!([list(log, "data", "log"), list(backend, "data", "backend")]);
    lists.as_array_mut().unwrap().iter_mut().for_each(|list| list["cluster_version"] = json!(version));
    json!({ "lists": lists, "disks": [{ "source": "data", "member_id": id("a") }] })
}

#[test]
fn each_state_has_its_findings_and_no_others() {
    use Code::*;
    let cases: [(&str, Answer, u32, &[Code]); 11] = [
        ("a* b c", Answer::Fine, 1, &[]),
        ("a* b c d e", Answer::Fine, 2, &[]),
        ("a*", Answer::Fine, 0, &[FragileQuorum]),
        ("a* b c d", Answer::Fine, 1, &[EvenVoterCount]),
        ("a* b c!", Answer::Fine, 0, &[FragileQuorum, MemberDown]),
        ("a c!", Answer::Blocked, 0, &[QuorumLost, EvenVoterCount, MemberDown]),
        ("a b c", Answer::Blocked, 0, &[NoLeader]),
        ("a* b c | d?", Answer::Fine, 1, &[UnstartedMember, OrphanedLearner]),
        ("a* b c | d~", Answer::Fine, 1, &[LaggingLearner]),
        ("a* b c | d", Answer::Fine, 1, &[PromotableLearner]),
        ("a* b c~", Answer::Fine, 0, &[FragileQuorum, LaggingVoter]),
    ];
    for (cluster, answer, tolerance, expected) in cases {
        let report = report(sources(cluster, "3.6.14"));
        assert_eq!((report.answer, report.failure_tolerance), (answer, Some(tolerance)), "{cluster}");
        assert_eq!(codes(&report), expected, "{cluster}");
    }
}

#[test]
fn what_no_source_says_is_unknown() {
    let listed = report(json!({ "lists": [list("a b c", "members", "live")] }));
    assert_eq!((listed.answer, listed.quorum, listed.failure_tolerance), (Answer::Unknown, Some(2), None));
    assert_eq!((listed.leader, &listed.cluster_version, &listed.removed_ids), (None, &None, &None));
    assert_eq!(codes(&listed), [Code::StoresUnchecked, Code::HealthUnknown]);

    let asked = report(json!({ "endpoints": sources("a* b c", "3.6.14")["endpoints"] }));
    assert_eq!((asked.answer, asked.quorum, asked.leader), (Answer::Unknown, None, Some(id("a"))));
    assert_eq!(Vec::from_iter(asked.members.iter().map(|member| member.id)), ids("a b c"));
    assert_eq!(report(json!({})).answer, Answer::Unknown);

    let evidence: Evidence = from(json!({ "lists": [list("a b c", "members", "live")] }));
    assert!(matches!(observe(&evidence, &AdviceOptions::default()), Err(Error::NotObserved { .. })));
}

#[test]
fn a_failed_health_check_means_down_only_beside_a_passed_one() {
    let checked = |results: [bool; 4], error: &str| {
        let check = |(name, healthy): (&str, bool)| {
            let errors = if healthy { vec![] } else { vec![error] };
            json!({ "endpoint": client_url(name), "healthy": healthy, "errors": errors })
        };
        let endpoints: Value = ["a", "b", "c", "d"].into_iter().zip(results).map(check).collect();
        let evidence = from(json!({ "lists": [list("a b c | d", "members", "live")], "endpoints": endpoints }));
        health(&status(&evidence, &from(json!({ "assume_up": true }))).unwrap(), "a b c d")
    };
    assert_eq!(checked([true, true, false, false], "deadline exceeded"), [Some(true), Some(true), Some(false), None]);
    assert_eq!(checked([false; 4], "deadline exceeded"), [None; 4]);
    assert_eq!(checked([true, true, false, false], "Active Alarm(s): NOSPACE")[2], None);
}

#[test]
fn a_member_that_answers_and_has_no_leader_is_cut_off() {
    let mut sources = sources("a* b c", "3.6.14");
    sources["endpoints"][2]["leader"] = json!("0");
    sources["endpoints"][2]["raft_term"] = json!(9);
    let report = report(sources);
    assert_eq!((report.leader, health(&report, "a b c")), (Some(id("a")), vec![Some(true), Some(true), Some(false)]));
}

#[test]
fn of_two_answers_the_newer_stands_and_two_files_settle_nothing() {
    let with_failure = |answered_at: Value, failed_at: Value| {
        let mut sources = sources("a* b c", "3.6.14");
        sources["endpoints"][2]["age_ms"] = answered_at;
        let failure = json!({ "endpoint": client_url("c"), "answered": false, "age_ms": failed_at });
        sources["endpoints"].as_array_mut().unwrap().push(failure);
        health(&report(sources), "c")[0]
    };
    assert_eq!(with_failure(json!(10), json!(900)), Some(true));
    assert_eq!(with_failure(json!(900), json!(10)), Some(false));
    assert_eq!(with_failure(json!(null), json!(null)), None);
}

#[test]
fn a_member_of_another_cluster_has_no_vote_here() {
    let mut sources = sources("a* b c", "3.6.14");
    sources["endpoints"][2]["cluster_id"] = json!("a67994997a1f26af");
    let report = report(sources);
    assert_eq!((report.answer, report.cluster_id), (Answer::Blocked, notation::CLUSTER.parse().ok()));
    assert_eq!(finding(&report.findings, Code::ClusterIdMismatch).members, [id("c")]);
    assert_eq!(report.failure_tolerance, Some(0));
}

#[test]
fn a_log_line_about_another_cluster_is_blocking() {
    let mut evidence: Evidence = from(sources("a* b c", "3.6.14"));
    let line = "rafthttp: request cluster ID mismatch (got a67994997a1f26af want 12b05698f9e81d32)";
    evidence.merge(read_text("log", line.as_bytes()).unwrap());
    let report = status(&evidence, &AdviceOptions::default()).unwrap();
    assert_eq!((report.answer, codes(&report)), (Answer::Blocked, vec![Code::ClusterIdMismatch]));
}

#[test]
fn lists_that_disagree_are_blocking() {
    let report = report(json!({ "lists": [list("a b c", "one", "live"), list("a b | c d", "two", "live")] }));
    assert_eq!(finding(&report.findings, Code::MemberListMismatch).members, ids("c d"));
}

#[test]
fn two_lists_in_one_paste_may_be_from_before_and_after_a_change() {
    let report = report(json!({ "lists": [list("a b c", "paste", "live"), list("a b", "paste", "live")] }));
    let found = finding(&report.findings, Code::MemberListMismatch);
    assert_eq!((&found.members, found.advice.contains("give only the later list")), (&ids("c"), true));
}

#[test]
fn a_removed_member_that_comes_back_is_named() {
    let mut sources = sources("a* b", "3.6.14");
    sources["disks"] = json!([{ "source": "volume", "member_id": id("c") }]);
    assert!(finding(&report(sources.clone()).findings, Code::NotAMember).message.contains("not a member"));
    sources["lists"][0]["removed_ids"] = json!([id("c")]);
    assert!(finding(&report(sources).findings, Code::NotAMember).message.contains("can never rejoin"));
}

#[test]
fn zombies_are_named_and_each_release_believes_its_own_store() {
    let mut sources = disk("a b c", "a b c x y z", "3.5.0");
    for (at, name) in [(3, "a"), (4, "b"), (5, "c")] {
        sources["lists"][1]["members"][at]["peer_urls"] = json!([url(name)]);
    }
    let on_3_5 = report(sources.clone());
    let zombies = finding(&on_3_5.findings, Code::ZombieMember);
    assert_eq!((on_3_5.answer, on_3_5.members.len()), (Answer::Blocked, 3));
    assert_eq!(zombies.members, ["x", "y", "z"].map(id));
    assert!(zombies.message.contains("a quorum of 4 although there are 3 real") && zombies.message.contains(&url("a")));
    assert_eq!(status(&from(sources), &from(json!({ "etcd_version": "3.6" }))).unwrap().members.len(), 6);

    assert!(codes(&report(notation::sources("a* b c", "3.5.33"))).contains(&Code::StoresUnchecked));
    assert_eq!(codes(&report(disk("a b c", "a b c", "3.5.0"))), [Code::HealthUnknown]);
}

#[test]
fn stale_learners_are_named() {
    let mut sources = disk("a b c", "a | b c", "3.5.0");
    assert_eq!(finding(&report(sources.clone()).findings, Code::StaleLearner).members, ["b", "c"].map(id));
    sources["lists"].as_array_mut().unwrap().remove(0);
    assert_eq!(finding(&report(sources).findings, Code::StaleLearner).members, ["b", "c"].map(id));
}

#[test]
fn a_stalled_downgrade_has_two_exits_and_names_who_is_silent() {
    let mut sources = sources("a* b c!", "3.6.14");
    sources["endpoints"][0]["downgrade_enabled"] = json!(true);
    sources["endpoints"][0]["downgrade_target"] = json!("3.5.0");
    let stalled = report(sources.clone());
    let stalled = finding(&stalled.findings, Code::StalledDowngrade);
    assert!(stalled.advice.contains("restart each") && stalled.advice.contains("downgrade cancel"));
    assert!(stalled.message.contains("release of c is unknown"));

    sources["endpoints"][1]["binary_version"] = json!("3.5.33");
    let moving = codes(&report(sources));
    assert!(moving.contains(&Code::DowngradeInProgress) && moving.contains(&Code::MixedVersions));
    assert!(!moving.contains(&Code::StalledDowngrade));
}

#[test]
fn a_release_is_flagged_until_its_bugs_are_fixed() {
    let flagged = |release| codes(&report(sources("a* b c", release))).contains(&Code::KnownBug);
    assert_eq!(
        ["3.4.45", "3.5.30", "3.5.31", "3.6.11", "3.6.12", "3.7.0"].map(flagged),
        [true, true, false, true, false, false]
    );
    assert!(codes(&report(sources("a* b c", "3.9.0"))).contains(&Code::NewerRelease));
}

#[test]
fn names_cannot_steer_a_terminal() {
    let mut sources = sources("a* b c!", "3.6.14");
    sources["lists"][0]["members"][2]["name"] = json!("c\u{1b}[2J\u{202e}");
    let report = report(sources);
    assert!(finding(&report.findings, Code::MemberDown).message.starts_with(r"c\u{1b}[2J\u{202e} is down"));
}

/// A file, or all files under a folder, by their paths from `root`.
fn files(root: &Path, path: &Path) -> Vec<(String, Vec<u8>)> {
    match path.is_dir() {
        true => common::children(path).iter().flat_map(|child| files(root, child)).collect(),
        false => vec![(path.strip_prefix(root).unwrap().to_str().unwrap().into(), std::fs::read(path).unwrap())],
    }
}

/// The status from those of the named sources that the scenario has.
fn recorded(scenario: &Path, names: &[&str]) -> StatusReport {
    let mut evidence = Evidence::default();
    for (name, path) in names.iter().map(|name| (name, scenario.join(name))).filter(|(_, path)| path.exists()) {
        let is_stored = path.is_dir() || name.ends_with("db");
        let mut files = files(&path, &path);
        evidence.merge(if is_stored { read_files(name, &mut files) } else { read_text(name, &files[0].1) }.unwrap());
    }
    status(&evidence, &AdviceOptions::default()).unwrap()
}

fn assert_members(report: &StatusReport, expected: &Value, scenario: &Path) {
    let mut members: Vec<(MemberId, Option<bool>)> = expected["members"]
        .as_array()
        .unwrap()
        .iter()
        .map(|member| (member["id"].as_str().unwrap().parse().unwrap(), member["isLearner"].as_bool()))
        .collect();
    members.sort();
    assert_eq!(Vec::from_iter(report.members.iter().map(|m| (m.id, m.is_learner))), members, "{scenario:?}");
    assert_eq!(json!(report.cluster_id), expected["clusterID"], "{scenario:?}");
}

#[test]
fn recorded_output_gives_the_members_and_who_was_running() {
    let mut compared = 0;
    for scenario in common::scenarios().into_iter().filter(|scenario| scenario.join("endpoint-status.json").exists()) {
        let expected = common::json(scenario.join("expected.json"));
        let sources =
            ["member-list.json", "endpoint-status.json", "endpoint-status.json.stderr", "endpoint-health.json"];
        let report = recorded(&scenario, &sources);
        assert_members(&report, &expected, &scenario);
        // There m1 has lost the other members' client URLs, so etcdctl asked none of them.
        if scenario.ends_with("stale-learner-upgraded") {
            assert_eq!(report.answer, Answer::Unknown);
            continue;
        }
        let up = report.members.iter().filter(|member| member.up == Some(true)).count();
        assert_eq!(up, expected["running"].as_object().unwrap().len(), "{scenario:?} {report:#?}");
        let blocking = report.findings.iter().filter(|finding| finding.severity == Severity::Blocking);
        let damage = scenario.ends_with("zombie-upgraded").then_some(Code::ZombieMember);
        assert_eq!(Vec::from_iter(blocking.map(|finding| finding.code)), Vec::from_iter(damage), "{scenario:?}");
        assert!(report.leader.is_some() && report.failure_tolerance.is_some(), "{scenario:?} {report:#?}");

        let implied: &[Code] = match scenario.file_name().unwrap().to_str().unwrap() {
            "degraded" => &[Code::FragileQuorum, Code::MemberDown, Code::UnstartedMember, Code::OrphanedLearner],
            "degraded-voter" => &[Code::FragileQuorum, Code::EvenVoterCount, Code::UnstartedMember],
            "mid-upgrade" | "mid-downgrade" => &[Code::MixedVersions],
            _ => &[],
        };
        assert!(implied.iter().all(|code| codes(&report).contains(code)), "{scenario:?} {report:#?}");
        compared += 1;
    }
    assert!(compared > 30, "{compared}");
}

#[test]
fn recorded_data_directories_show_their_damage_and_no_more() {
    let mut damaged = Vec::new();
    for scenario in common::scenarios() {
        let expected = common::json(scenario.join("expected.json"));
        let name = scenario.strip_prefix(common::fixtures()).unwrap().display();
        let asked = format!("data-dir.{}", expected["asked"].as_str().unwrap());
        if scenario.join(&asked).exists() {
            let report = recorded(&scenario, &[&asked]);
            assert_members(&report, &expected, &scenario);
            let blocking = report.findings.iter().filter(|finding| finding.severity == Severity::Blocking);
            damaged.extend(blocking.map(|finding| format!("{name} {:?} {}", finding.code, finding.members.len())));
        }
    }
    // As tests/fixtures/README.md tells: 3.5.16 saves no promotion, and a restore by 3.4 leaves three members behind.
    let told = [
        "3.5.16/lifecycle StaleLearner 1",
        "3.5.16/lifecycle-snap StaleLearner 1",
        "3.5.16/stale-learner StaleLearner 2",
        "3.5.16/zombie ZombieMember 3",
        "3.5.33/stale-learner-patched StaleLearner 2",
        "3.6.14/zombie-upgraded ZombieMember 3",
    ];
    assert_eq!(damaged, told);
}

/// A backend is also what a snapshot holds. The v2 store beside it says who really votes.
#[test]
fn a_lone_backend_shows_the_stale_learners_that_its_data_directory_does() {
    for scenario in ["3.5.16/lifecycle", "3.5.16/stale-learner", "3.5.33/stale-learner-patched", "3.5.33/degraded"] {
        let [whole, lone] = ["data-dir.m1", "data-dir.m1/member/snap/db"].map(|source| {
            let report = recorded(&common::fixtures().join(scenario), &[source]);
            assert!(!report.members.is_empty(), "{scenario}");
            report.findings.into_iter().find(|finding| finding.code == Code::StaleLearner).map(|stale| stale.members)
        });
        assert_eq!(lone, whole, "{scenario}");
    }
}

#[test]
fn a_live_leader_outweighs_voters_that_the_host_cannot_reach() {
    let through_a_tunnel = |cluster| {
        let mut sources = sources(cluster, "3.6.14");
        sources["endpoints"].as_array_mut().unwrap().iter_mut().for_each(|report| report["age_ms"] = json!(5));
        report(sources)
    };
    let report = through_a_tunnel("a* b! c!");
    assert_eq!((report.answer, health(&report, "a b c")), (Answer::Unknown, vec![Some(true), None, None]));
    assert!(!codes(&report).contains(&Code::QuorumLost));
    assert!(codes(&through_a_tunnel("a b! c!")).contains(&Code::QuorumLost));
    assert_eq!(health(&through_a_tunnel("a* b c!"), "a b c"), [Some(true), Some(true), Some(false)]);
}

#[test]
fn alarms_and_backlogs_name_the_member_that_they_are_about() {
    for (sources, code, answer) in [
        (notation::with_alarm("a* b c", "c", "CORRUPT"), Code::CorruptAlarm, Answer::Blocked),
        (notation::with_alarm("a* b c", "c", "NOSPACE"), Code::NospaceAlarm, Answer::Fine),
        (notation::with_progress("a* b c", 5_000_000, 10), Code::ApplyBacklog, Answer::Fine),
        (notation::with_progress("a* b c", 4_600_000, 4_600_000), Code::LaggingVoter, Answer::Fine),
        (notation::with_progress("a* b | c", 4_600_000, 4_600_000), Code::LaggingLearner, Answer::Fine),
    ] {
        let report = report(sources);
        assert_eq!((report.answer, &finding(&report.findings, code).members), (answer, &ids("c")), "{code:?}");
    }
}
