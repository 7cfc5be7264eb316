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
