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
    assert_says(&recovery(&sources("a c!", "3.6.14"), json!({})).steps, "start c with no data lost");
}

#[test]
fn a_voter_that_never_started_is_no_survivor() {
    let none = recovery(&sources("a! b?", "3.6.14"), json!({}));
    assert_eq!(none.survivor, None);
    assert_says(&none.steps, "etcdutl snapshot restore");
    assert!(planned("a b?", "3.6.14", "version 3.7").recovery.is_some(), "it has no data to start on");
}

#[test]
fn a_learner_is_mentioned_only_if_it_has_more_than_the_survivor() {
    let mentions = |cluster| recovery(&sources(cluster, "3.6.14"), json!({})).may_lose.concat().contains("What l has");
    assert_eq!(["a~ b! | l", "a b! | l", "a b! | l~"].map(mentions), [true, false, false]);
}
