//! The steps back from a lost quorum.

use raft_roster::inspect::*;
use serde_json::{Value, json};

use crate::notation::*;
use crate::outline::*;

fn go_on(sources: &Value, goal: &Goal, lost: &str) -> Plan {
    let lost: Vec<String> = lost.split_whitespace().map(|name| id(name).to_string()).collect();
    plan(&from(sources.clone()), goal, &from(json!({ "advice": { "lost": lost } }))).unwrap()
}

fn recover(sources: &Value, lost: &str) -> Plan {
    go_on(sources, &goal("recover"), lost)
}

fn with_disk(mut sources: Value, name: &str, commit_index: u64) -> Value {
    sources["disks"] =
        json!([{ "source": "data", "member_id": id(name), "commit_index": commit_index, "last_term": 3 }]);
    sources
}

#[test]
fn members_that_have_their_data_are_started_before_anything_is_forced() {
    let down = sources("a b! c!", "3.6.14");
    assert_eq!(outline(&recover(&down, "")), "start c, start b");
    assert_eq!(outline(&recover(&down, "c")), format!("start b, remove c, {}", join("c")));
    assert_eq!(outline(&recover(&with_disk(down, "b", 60_000), "c")), format!("start b, remove c, {}", join("c")));
    assert_eq!(outline(&recover(&sources("a* b c", "3.6.14"), "")), "");
}

#[test]
fn a_member_that_follows_the_leader_is_not_lost_whatever_is_said() {
    let healthy = recover(&sources("a* b c", "3.6.14"), "b c");
    assert_eq!(outline(&healthy), "");
    assert_says(&healthy.assumptions, "b and c are in touch with the leader");
    assert_eq!(outline(&recover(&sources("a* b c!", "3.6.14"), "b c")), format!("remove c, {}", join("c")));
}

#[test]
fn two_of_three_lost_are_forced_out_and_grown_back() {
    let plan = recover(&sources("a b! c!", "3.6.14"), "b c");
    assert_eq!(outline(&plan), format!("force-new-cluster a!, restart a!, {}, {}", join("b"), join("c")));
    assert_eq!(plan.steps[1].flags["force-new-cluster"], "false");
    assert_says(&plan.recovery.unwrap().may_lose, "after index 50000");
    let pairs = ["c", "b", "a"].map(|name| format!("{name}={}", url(name)));
    assert!(pairs.iter().all(|pair| plan.resume.as_ref().unwrap().contains(pair)), "the list will not have them");
}

#[test]
fn nothing_is_forced_while_a_voter_has_a_leader_or_enough_are_running() {
    for (cluster, lost) in [("a* b! c!", "b c"), ("a b c", ""), ("a b c!", "c"), ("a! b! c!", "b c")] {
        let plan = recover(&sources(cluster, "3.6.14"), lost);
        assert!(plan.answer != Answer::Fine && plan.steps.is_empty(), "{cluster}: {plan:#?}");
    }
}

#[test]
fn a_survivor_is_chosen_only_once_every_voter_is_seen_or_lost() {
    let down = sources("a b! c! d! e!", "3.6.14");
    let unseen = recover(&down, "c d e");
    assert_eq!((unseen.answer, &unseen.causes[0].members), (Answer::Unknown, &ids("b")));

    let plan = recover(&with_disk(down, "b", 50_001), "c d e");
    assert!(outline(&plan).starts_with("stop a, force-new-cluster b!, restart b!, add-learner"));
    let members = plan.recovery.unwrap().members;
    let rows = Vec::from_iter(members.iter().take(3).map(|it| (it.name.as_str(), it.seen, it.term, it.commit_index)));
    let (disk, live) = (Sighting::DataDirectory, Sighting::Live);
    assert_eq!(
        rows,
        [("b", disk, Some(3), Some(50_001)), ("a", live, Some(2), Some(50_000)), ("c", Sighting::Lost, None, None)]
    );
}

#[test]
fn a_choice_stands_once_the_others_are_stopped_unless_the_log_has_moved() {
    let goal = recover(&sources("a b~ c! d! e!", "3.6.14"), "c d e").goal;
    let mut stopped = sources("a b! c! d! e!", "3.6.14");
    assert!(outline(&go_on(&stopped, &goal, "c d e")).starts_with("force-new-cluster a!"));
    stopped["endpoints"][0]["raft_index"] = json!(50_001);
    assert_eq!(go_on(&stopped, &goal, "c d e").answer, Answer::Unknown);
}

#[test]
fn neither_bad_nor_lost_data_is_forced() {
    let plan = recover(&with_alarm("a~ b c! d! e!", "b", "CORRUPT"), "c d e");
    assert!(outline(&plan).starts_with("stop b, force-new-cluster a!"));
    assert_eq!(plan.recovery.unwrap().members[0].alarms, [AlarmKind::Corrupt]);
    assert!(outline(&recover(&sources("a~ b c!", "3.6.14"), "b c")).starts_with("stop b, force-new-cluster a!"));
    let none = recover(&with_alarm("a b! c!", "a", "CORRUPT"), "b c");
    assert_eq!((none.answer, none.remedies[0].code), (Answer::Blocked, RemedyCode::Recover));
}

#[test]
fn the_flag_is_dropped_before_growing_and_nothing_is_forced_twice() {
    let before = with_disk(sources("a! b! c!", "3.6.14"), "a", 50_000);
    let forced = |started_ms: u64| {
        let mut sources = sources("a*", "3.6.14");
        sources["endpoints"][0]["started_at_ms"] = json!(started_ms);
        sources
    };
    let plan = go_on(&forced(1_010), &recover(&before, "b c").goal, "b c");
    assert!(outline(&plan).starts_with("restart a!, add-learner"));
    assert_eq!(outline(&go_on(&forced(1_020), &plan.goal, "b c")), format!("{}, {}", join("b"), join("c")));
    // While a is restarted, only the data directory that was read at the outset has anything to say.
    assert_eq!(go_on(&before, &plan.goal, "b c").steps, []);
}

#[test]
fn a_restore_has_a_new_token_and_the_revision_bump_and_waits_for_the_leader_to_go() {
    let restore = |cluster, release| plan_restore(&evidence(cluster, release), "my snap.db", &from(json!({}))).unwrap();
    let command = &restore("a b! c!", "3.6.14").commands["b"];
    assert!(command.starts_with("etcdutl snapshot restore 'my snap.db' --name=b "), "{command}");
    let (token, own) = (format!("-token=restored-{CLUSTER} "), format!("-peer-urls={} ", url("b")));
    assert!(command.contains(&token) && command.contains(&own) && command.ends_with("=1000000000 --mark-compacted"));
    assert!(restore("a b! c!", "3.4.45").commands["a"].starts_with("etcdctl "));
    assert_says(&restore("a b! c!", "3.6.14").may_lose, "data that a still has");
    assert_eq!(
        (restore("a* b c!", "3.6.14").answer, restore("a* b! c!", "3.6.14").commands.len()),
        (Answer::Blocked, 0)
    );
}

#[test]
fn a_service_is_started_again_and_never_forced() {
    let (cluster, mut seen) = service("1.0.0");
    (seen.leader, seen.members[1].up, seen.members[2].up) = (None, Some(false), Some(false));
    let plan = |lost: &[&str]| {
        plan_cluster(&cluster, &seen, &goal("recover"), &from(json!({ "advice": { "lost": lost } }))).unwrap()
    };
    assert_eq!(outline(&plan(&[])), "start n2, start n3");
    assert_says(&plan(&["n2", "n3"]).instead, "Start a new cluster whose only voter has the data of n1");
}

#[test]
fn a_longer_log_is_shown_even_if_its_member_is_named_as_lost() {
    let left = |index| recover(&with_disk(sources("a b! c!", "3.6.14"), "b", index), "b c").recovery.unwrap();
    let (ahead, level) = (left(50_001), left(50_000));
    assert_eq!(ahead.survivor, Some(id("a")));
    assert_eq!((ahead.members[0].seen, ahead.members[0].commit_index), (Sighting::Lost, Some(50_001)));
    assert_says(&ahead.may_lose, "the log of b, which is longer than that of a");
    assert_eq!(level.may_lose.len(), ahead.may_lose.len() - 1);
}

#[test]
fn lost_members_are_not_called_strangers_while_nothing_lists_the_members() {
    let options = from(json!({ "advice": { "lost": ["b"] } }));
    assert_eq!(plan(&Evidence::default(), &goal("recover"), &options).unwrap().answer, Answer::Unknown);
}
