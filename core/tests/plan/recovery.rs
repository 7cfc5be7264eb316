//! The way back from a lost quorum.

use raft_roster::inspect::*;
use serde_json::{Value, json};

use crate::notation::*;
use crate::outline::*;

#[test]
fn a_lost_quorum_names_the_best_survivor_and_plans_nothing() {
    let mut lost = sources("a~ b c! d! e!", "3.6.14");
    let recovery = |sources: &Value| {
        let plan = plan_with(sources, "replace c f", json!({}));
        assert_eq!((plan.answer, plan.steps.len()), (Answer::Blocked, 0));
        plan.recovery.unwrap()
    };
    assert_eq!(recovery(&lost).survivor, Some(id("b")));
    assert_says(&recovery(&lost).steps, "Start b with its usual flags and --force-new-cluster");
    assert_says(&recovery(&lost).may_lose, "after index 50000");
    lost["disks"] = json!([{ "source": "disk", "member_id": id("d"), "commit_index": 50_001 }]);
    assert_eq!(recovery(&lost).survivor, Some(id("d")));
    assert_eq!(recovery(&sources("a c! | l", "3.6.14")).survivor, Some(id("a")));
}

fn recovery(sources: &Value, options: Value) -> Recovery {
    plan_with(sources, "add z", options).recovery.unwrap()
}

#[test]
fn a_survivor_is_named_only_if_it_is_alone_or_every_log_is_known() {
    let with_down = |down: &[&str]| json!({ "advice": { "assume_up": true, "down": down } });
    let alone = recovery(&listed("a b c"), with_down(&["b", "c"]));
    assert_eq!((alone.survivor, alone.survivor_name.as_deref()), (Some(id("a")), Some("a")));
    assert_eq!(recovery(&listed("a b c d"), with_down(&["c", "d"])).survivor, None);
    assert_says(&recovery(&sources("a c!", "3.6.14"), json!({})).steps, "start c on the existing data");
}

#[test]
fn a_voter_that_never_started_is_no_survivor() {
    let none = recovery(&sources("a! b?", "3.6.14"), json!({ "advice": { "down": ["a"] } }));
    assert_eq!((none.survivor, &none.unseen), (None, &ids("a")));
    assert_says(&none.steps, "etcdutl snapshot restore");
    assert!(planned("a b?", "3.6.14", "version 3.7").recovery.is_some(), "it has no data to start on");
}

#[test]
fn a_learner_is_mentioned_only_if_it_has_more_than_the_survivor() {
    let mentions = |cluster| recovery(&sources(cluster, "3.6.14"), json!({})).may_lose.concat().contains("that l has");
    assert_eq!(["a~ b! | l", "a b! | l", "a b! | l~"].map(mentions), [true, false, false]);
}

#[test]
fn recovery_needs_a_member_without_a_leader_a_data_directory_or_the_callers_word() {
    let silent = sources("a! b! c!", "3.6.14");
    for sources in [&silent, &sources("a* b! c!", "3.6.14")] {
        let plan = plan_with(sources, "add d", json!({}));
        assert_eq!((plan.answer, plan.recovery, plan.causes[0].code), (Answer::Unknown, None, CauseCode::NoAnswer));
    }
    assert_says(&plan_with(&silent, "add d", json!({})).instead, "data directory");
    assert_eq!(planned("a* b? c?", "3.6.14", "version 3.7").recovery, None, "b and c may only have lost their names");

    let mut with_disk = silent.clone();
    with_disk["disks"] = json!([{ "source": "backup" }]);
    assert_eq!(plan_with(&with_disk, "add d", json!({})).recovery, None, "a backup says nothing of the members");
    with_disk["disks"] = json!([{ "source": "data", "member_id": id("b"), "commit_index": 7 }]);
    let from_disk = recovery(&with_disk, json!({}));
    assert_eq!((from_disk.survivor, from_disk.unseen), (Some(id("b")), ids("a c")));
    assert_says(&from_disk.steps, "log of a and c has not been read");
    assert_eq!(recovery(&silent, json!({ "advice": { "down": ["a", "b"] } })).unseen, ids("a b c"));
}

#[test]
fn a_corrupt_or_diverged_member_is_never_the_survivor() {
    let mut alarmed = with_alarm("a~ b c! d! e!", "b", "CORRUPT");
    let found = recovery(&alarmed, json!({}));
    assert_eq!((found.survivor, found.unfit), (Some(id("a")), ids("b")));
    alarmed["endpoints"][0]["errors"] = json!(["alarm:CORRUPT "]);
    assert_eq!(recovery(&alarmed, json!({})).survivor, None, "the alarm names nobody");

    let mut stored = sources("a! b! c!", "3.6.14");
    let disk = |name, index| json!({ "source": name, "member_id": id(name), "commit_index": index });
    stored["disks"] = json!([disk("a", 8), disk("b", 9)]);
    stored["alarms"] = json!([{ "source": "a", "kind": "corrupt", "member_id": id("b") }]);
    assert_eq!(recovery(&stored, json!({})).survivor, Some(id("a")));
}

#[test]
fn a_restore_names_the_tool_and_the_flags_of_the_release() {
    for (release, words) in [
        ("3.4.23", "`etcdctl snapshot restore`"),
        ("3.4.23", "etcdctl of 3.4.27 or later"),
        ("3.5.33", "`etcdutl snapshot restore`"),
        ("3.5.33", "--bump-revision=1000000000 and --mark-compacted"),
    ] {
        assert_says(&recovery(&sources("a b! c!", release), json!({})).steps, words);
    }
    assert!(!recovery(&sources("a b! c!", "3.4.45"), json!({})).steps.concat().contains("etcdutl"));
}
