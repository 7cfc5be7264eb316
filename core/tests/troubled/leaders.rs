//! Terms and leaders that do not fit together.

use crate::*;

/// A status as a table gives it, where a follower does not name its leader.
fn row(leads: Option<&str>, term: u64, index: u64) -> Value {
    json!({ "leader": leads.map(id), "raft_term": term, "raft_index": index })
}

#[test]
fn a_member_in_an_older_term_does_not_follow_the_leader() {
    let evidence = report("stale-term");
    let report = status_of(&evidence);
    assert_eq!((member(&report, "q2").up, member(&report, "q2").in_touch.basis), (Some(false), Basis::OlderTerm));
    assert_eq!(member(&report, "q2").reachable.holds, Some(true));
    let stop = verdict(&evidence, "stop q3");
    assert_eq!((stop.safe, codes(&stop.causes)), (Some(false), vec![CauseCode::WouldLoseQuorum]));
}

#[test]
fn a_deposed_leader_is_not_the_leader() {
    let report = status_of(&from(altered("a* b c", &[row(Some("a"), 2, 12), row(None, 3, 13), row(None, 3, 13)])));
    assert_eq!((report.answer, report.leader), (Answer::Unknown, None));
}

#[test]
fn two_leaders_are_blocking_only_if_an_election_cannot_explain_them() {
    let five = |new_index| {
        let (old, new) = (|leads| row(leads, 2, 100), |leads| row(leads, 3, new_index));
        from(altered("a* b c d e", &[old(Some("a")), old(None), new(Some("c")), new(None), new(None)]))
    };
    let (split, election) = (five(900_000), five(101));
    let report = status_of(&split);
    assert_eq!((codes(&report.causes), &report.causes[0].members), (vec![CauseCode::TwoLeaders], &ids("a c")));
    assert_eq!((verdict(&split, "stop e").safe, plan_to_add(&split).answer), (Some(false), Answer::Blocked));

    let report = status_of(&election);
    assert_eq!((report.answer, report.causes[0].code), (Answer::Unknown, CauseCode::LeaderChanging));
    assert_eq!((verdict(&election, "stop e").safe, plan_to_add(&election).answer), (None, Answer::Unknown));

    // A later term never has the shorter log.
    let forced = altered("a* b c", &[row(Some("a"), 9, 100), row(Some("b"), 2, 900_000), row(None, 2, 900_000)]);
    assert!(has_finding(&status_of(&from(forced)), FindingCode::TwoLeaders));
}

#[test]
fn a_learner_is_no_witness_of_a_leader() {
    let names_dead_leader = json!({ "leader": id("a"), "is_learner": true });
    let evidence = from(altered("a! b c! | l", &[json!({}), json!({}), json!({}), names_dead_leader]));
    assert_eq!(status_of(&evidence).causes[0].code, CauseCode::QuorumLost);
    assert!(plan_to_add(&evidence).recovery.is_some());
}

#[test]
fn of_two_statuses_from_one_member_the_later_term_stands() {
    let mut both =
        altered("a b* c", &[json!({ "raft_term": 3 }), json!({ "raft_term": 3 }), json!({ "raft_term": 3 })]);
    let earlier = sources("a* b c", "3.6.14")["endpoints"].take();
    both["endpoints"].as_array_mut().unwrap().extend(earlier.as_array().unwrap().clone());
    let report = status_of(&from(both));
    assert_eq!((report.leader, report.failure_tolerance), (Some(id("b")), Some(1)));
}

#[test]
fn a_vote_that_only_a_status_shows_is_assumed_to_reach_the_leader() {
    let with_checks = |checks: &[(&str, bool)]| {
        let mut sources = sources("a* b c | l", "3.6.14");
        let check = |&(name, healthy): &(&str, bool)| json!({ "endpoint": client_url(name), "healthy": healthy });
        sources["endpoints"].as_array_mut().unwrap().extend(checks.iter().map(check));
        from::<Evidence>(sources)
    };
    let unheard = |evidence: &Evidence| {
        let plan = plan_for(evidence, json!({ "kind": "remove", "member": "b" }));
        let all = [status_of(evidence).assumed, verdict(evidence, "stop b").assumed, plan.assumed];
        all.map(|all| assumed(&all, AssumptionCode::FollowersAreHeard))
    };
    assert_eq!(unheard(&with_checks(&[])), [(); 3].map(|()| Some(ids("b c"))));
    assert_eq!(unheard(&with_checks(&[("b", true)])), [(); 3].map(|()| Some(ids("c"))));
    assert_eq!(unheard(&with_checks(&[("b", true), ("c", true)])), [None, None, None]);
    assert_eq!(verdict(&with_checks(&[("c", false)]), "stop b").answer, Answer::Unknown);

    // The member that does not answer us may be the one that the leader hears.
    let degraded = evidence("a* b c!", "3.6.14");
    assert_eq!(assumed(&verdict(&degraded, "stop c").assumed, AssumptionCode::FollowersAreHeard), Some(ids("b")));
    assert_eq!(assumed(&status_of(&degraded).assumed, AssumptionCode::FollowersAreHeard), None);
}

#[test]
fn a_list_from_a_member_that_is_cut_off_may_lack_a_change() {
    let listed_by = |lister: Option<&str>, index: u64| {
        let cut_off = json!({ "leader": "0", "raft_index": index });
        let mut sources = altered("a* b c d", &[json!({}), json!({}), json!({}), cut_off]);
        sources["lists"][0]["reported_by"] = json!(lister.map(id));
        let removal = verdict(&from(sources), "remove d");
        (codes(&removal.causes), assumed(&removal.assumed, AssumptionCode::ListIsCurrent).is_some())
    };
    assert_eq!(listed_by(Some("d"), 49_999), (vec![CauseCode::ListInDoubt], false));
    assert_eq!(listed_by(Some("d"), 50_000), (vec![], true));
    assert_eq!(listed_by(Some("b"), 49_999), (vec![], false));
    assert_eq!(listed_by(None, 49_999), (vec![], true));

    let assumes = |cluster| assumed(&status_of(&evidence(cluster, "3.6.14")).assumed, AssumptionCode::ListIsCurrent);
    let clusters = ["a* b c | l", "a* b c! | l?", "a* b c | l~", "a* b c~", "a b! c!"];
    assert_eq!(clusters.map(|cluster| assumes(cluster).is_some()), [false, false, true, true, true]);
}

#[test]
fn a_list_from_a_follower_that_is_one_entry_behind_may_lack_a_change() {
    let is_assumed = |lister| {
        let mut sources = altered("a* b c", &[json!({}), json!({}), json!({ "raft_index": 49_999 })]);
        sources["lists"][0]["reported_by"] = json!(id(lister));
        assumed(&verdict(&from(sources), "stop b").assumed, AssumptionCode::ListIsCurrent).is_some()
    };
    assert_eq!(["a", "b", "c"].map(is_assumed), [false, false, true]);
}

#[test]
fn a_list_may_lack_a_change_that_only_an_unheard_leader_has() {
    let paste = "1, started, a, http://a:2380, http://a:2379, false
        2, started, b, http://b:2380, http://b:2379, false
        3, started, c, http://c:2380, http://c:2379, false
        http://b:2379, 2, 3.6.14, 20 kB, false, false, 2, 8, 8,
        http://c:2379, 3, 3.6.14, 20 kB, false, false, 2, 8, 8,
        Failed to get the status of endpoint http://a:2379 (context deadline exceeded)";
    let stop = verdict(&read_text("paste", paste.as_bytes()).unwrap(), "stop a");
    assert!(assumed(&stop.assumed, AssumptionCode::ListIsCurrent).is_some(), "{stop:#?}");
}

#[test]
fn a_lost_quorum_assumes_that_neither_the_silent_nor_the_nameless_are_running() {
    let report = status_of(&evidence("a b! c?", "3.6.14"));
    assert_eq!(report.causes[0].code, CauseCode::QuorumLost);
    assert_eq!(assumed(&report.assumed, AssumptionCode::MembersDown), Some(ids("b c")));
}

#[test]
fn a_live_status_assumes_that_etcd_has_noticed_every_failure() {
    let fresh = json!({ "age_ms": 5 });
    let report = status_of(&from(altered("a* b c", &[fresh.clone(), fresh.clone(), fresh])));
    assert_eq!(
        (report.answer, assumed(&report.assumed, AssumptionCode::HealthIsCurrent)),
        (Answer::Fine, Some(vec![]))
    );
}
