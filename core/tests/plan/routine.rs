//! Restarts, new peer URLs, defragmenting and moving leadership.

use raft_roster::inspect::*;
use raft_roster::*;
use serde_json::{Value, json};

use crate::notation::*;
use crate::outline::*;

const STARTED_MS: u64 = 1_798_000_000_120;

/// Every member that answers has started at the same time, but for those that are given a later one.
fn started(cluster: &str, later: &[(&str, i64)]) -> Value {
    let mut sources = sources(cluster, "3.6.14");
    for report in sources["endpoints"].as_array_mut().unwrap().iter_mut().filter(|it| it["answered"] == true) {
        let by = later.iter().find(|(name, _)| report["member_id"] == json!(id(name))).map_or(0, |it| it.1);
        report["started_at_ms"] = json!(STARTED_MS.saturating_add_signed(by));
    }
    sources
}

#[test]
fn a_restart_takes_learners_first_and_the_leader_last() {
    let plan = plan_with(&started("a* b c | l", &[]), "restart", json!({}));
    assert_eq!(outline(&plan), "restart l, restart c, restart b, move-leader c, restart a");
    assert_eq!(outline(&planned("a* b c", "3.6.14", "restart b")), "restart b");
    assert_eq!(outline(&planned("a* b", "3.6.14", "restart")), "restart b!, restart a!");
    assert_eq!(outline(&planned("a* b c~", "3.6.14", "restart b")), "wait c, restart b");
}

#[test]
fn a_restart_is_done_when_the_process_is_another_and_has_caught_up() {
    let goal = plan_with(&started("a* b c", &[]), "restart b c", json!({})).goal;
    let next = |cluster, later: &[_]| outline(&plan_for(&started(cluster, later), &goal));
    assert_eq!(next("a* b c", &[]), "restart c, restart b");
    assert_eq!(next("a* b c!", &[]), "start c, restart b");
    assert_eq!(next("a* b c~", &[("c", 730)]), "wait c, restart b");
    assert_eq!(next("a* b c", &[("c", 730), ("b", 60_000)]), "");
    assert_eq!(next("a* b c", &[("c", 1_000), ("b", -5_000)]), "restart c, restart b", "their clocks were set");
}

#[test]
fn the_command_that_resumes_a_restart_carries_its_marks() {
    let plan = plan_with(&started("a* b c", &[]), "restart b", json!({}));
    let marks = format!("restart:{}:{STARTED_MS}", id("b"));
    assert_eq!(plan.resume.unwrap(), format!("roster apply restart {} --marks={marks}", id("b")));
    let resumed = goal("restart b").with_marks(&marks).unwrap();
    assert_eq!(outline(&plan_for(&started("a* b c", &[("b", 10)]), &resumed)), "");
    assert!(goal("restart").with_marks("restart:b").is_err() && goal("remove b").with_marks(&marks).is_err());
}

#[test]
fn no_restart_costs_a_quorum_that_could_be_kept() {
    assert_refused(&sources("a* b c!", "3.6.14"), "restart b", "would lose its quorum");
    assert_eq!(outline(&planned("a* b c d e!", "3.6.14", "restart b")), "restart b");
    assert_refused(&with_alarm("a* b c", "b", "CORRUPT"), "restart b", "CORRUPT");
    let lost = plan_with(&sources("a* b c!", "3.6.14"), "restart", json!({ "advice": { "lost": ["c"] } }));
    assert_eq!((lost.answer, lost.causes[0].code), (Answer::Blocked, CauseCode::DataLost));
}

#[test]
fn a_member_that_runs_and_is_cut_off_is_restarted_first() {
    let mut cut_off = started("a* b c", &[]);
    cut_off["endpoints"][1]["leader"] = json!(MemberId(0));
    assert_eq!(outline(&plan_with(&cut_off, "restart b c", json!({}))), "restart b, restart c");
}

#[test]
fn a_plan_says_when_no_look_could_prove_a_restart() {
    let is_unproven = |plan: Plan| plan.assumed.iter().any(|it| it.code == AssumptionCode::RestartUnproven);
    assert!(is_unproven(planned("a* b c", "3.6.14", "restart")));
    assert!(!is_unproven(plan_with(&started("a* b c", &[]), "restart", json!({}))));
}

#[test]
fn a_services_member_is_restarted_once_it_has_been_seen_down() {
    let (cluster, mut seen) = service("1.0.0");
    let mut goal = goal("restart n2");
    for (is_up, steps) in [(true, "restart n2"), (true, "restart n2"), (false, "start n2"), (true, "")] {
        seen.members[1].up = Some(is_up);
        let plan = plan_cluster(&cluster, &seen, &goal, &PlanOptions::default()).unwrap();
        assert_eq!(outline(&plan), steps);
        goal = plan.goal;
    }
}

fn plain_http(mut sources: Value, names: &[&str]) -> Value {
    for member in sources["lists"][0]["members"].as_array_mut().unwrap() {
        if let Some(name) = names.iter().find(|&&name| member["name"] == name) {
            member["peer_urls"] = json!([url(name).replace("https", "http")]);
        }
    }
    sources
}

#[test]
fn turning_on_peer_tls_restarts_and_updates_each_member() {
    let plain = |later: &[_]| plain_http(started("a* b c", later), &["a", "b", "c"]);
    let plan = plan_with(&plain(&[]), "members a b c", json!({}));
    assert_eq!(outline(&plan), "restart b, update b, restart c, update c, move-leader c, restart a, update a");
    assert_eq!(plan.steps[0].flags["initial-advertise-peer-urls"], url("b"));
    assert!(plan.steps[1].command.as_ref().unwrap().ends_with(&format!(
        "member update {} --peer-urls={}",
        id("b"),
        url("b")
    )));

    let first =
        |later: &[_], goal: &Goal| outline(&plan_for(&plain(later), goal)).split(", ").next().unwrap().to_owned();
    assert_eq!(first(&[("b", 10)], &plan.goal), "update b");
    assert_eq!(first(&[("c", 10)], &plan.goal), "restart b", "c was restarted out of turn, and so on its old URL");
    assert_eq!(first(&[("b", 10)], &goal("members a b c")), "restart b", "without the marks it is only repeated");
}

#[test]
fn a_namesake_on_another_host_or_without_its_data_is_a_newcomer() {
    let elsewhere = Goal::Members { members: format!("a={},b={},c={}", url("a"), url("b"), url("x")) };
    assert!(outline(&plan_for(&sources("a* b c", "3.6.14"), &elsewhere)).contains("add-learner c"));
    let lost = json!({ "advice": { "lost": ["c"] } });
    let plan = plan_with(&plain_http(sources("a* b c!", "3.6.14"), &["c"]), "members a b c", lost);
    assert_eq!(outline(&plan), format!("remove c, {}", join("c")));
}

#[test]
fn an_update_may_move_a_member_anywhere_but_onto_another() {
    assert_eq!(outline(&planned("a* b c", "3.6.14", "update b x")), "restart b, update b");
    assert_eq!(outline(&planned("a* b c", "3.6.14", "update b b")), "");
    assert_eq!(outline(&plan_on(&service("1.0.0"), "update n2 x")), "restart n2, update n2");
    assert_eq!(planned("a* b c", "3.6.14", "update b c").answer, Answer::Blocked);
    assert_refused(&sources("a* b c | l", "3.5.21"), "update l x", "would list l as a voter");
}

/// Each member's database in MiB, as its size and the part in use, under a quota of 100.
fn sized(mut sources: Value, sizes: &[(u64, u64)]) -> Value {
    for (report, (size, in_use)) in sources["endpoints"].as_array_mut().unwrap().iter_mut().zip(sizes) {
        (report["db_size"], report["db_size_in_use"]) = (json!(size << 20), json!(in_use << 20));
        report["db_quota"] = json!(100 << 20);
    }
    sources
}

#[test]
fn without_metrics_a_smaller_file_proves_defragmenting_and_a_lean_one_is_left_out() {
    let cluster = |sizes| sized(sources("a* b c | l", "3.6.14"), sizes);
    let plan = plan_with(&cluster(&[(50, 10), (50, 10), (10, 10), (50, 10)]), "defrag", json!({}));
    assert_eq!(outline(&plan), "defragment b, move-leader c, defragment a");
    assert_eq!((plan.steps[0].via, &plan.steps[0].endpoints), (Some(id("b")), &vec![client_url("b")]));
    assert_says(&plan.assumptions, "skips c. Defragmenting would free under");
    let busy = cluster(&[(50, 10), (20, 10), (30, 10), (50, 10)]);
    assert_eq!(outline(&plan_for(&busy, &plan.goal)), "move-leader c, defragment a", "writes make no member due again");
    assert_eq!(plan_on(&service("1.0.0"), "defrag").answer, Answer::Blocked);
    assert_eq!(planned("a* b c!", "3.6.14", "defrag").answer, Answer::Unknown, "c may be busy with it");
}

/// The members have defragmented this often.
fn counted(mut sources: Value, counts: [u64; 3]) -> Value {
    (0..3).for_each(|at| sources["endpoints"][at]["defrag_count"] = json!(counts[at]));
    sources
}

#[test]
fn with_metrics_every_voter_is_defragmented_once_whatever_its_size() {
    let lean = |counts| counted(sized(sources("a* b c", "3.6.14"), &[(10, 10); 3]), counts);
    let plan = plan_with(&lean([4, 4, 4]), "defrag b c", json!({}));
    assert_eq!(outline(&plan), "defragment c, defragment b");
    assert_eq!(outline(&plan_for(&lean([4, 4, 5]), &plan.goal)), "defragment b");
    assert_eq!(outline(&plan_for(&lean([4, 4, 0]), &plan.goal)), "defragment c, defragment b", "c was restarted");
}

#[test]
fn an_alarm_is_disarmed_only_once_every_member_is_seen_to_have_room() {
    let full = |size, count| {
        counted(sized(with_alarm("a* b c", "gone", "NOSPACE"), &[(10, 10), size, (10, 10)]), [0, count, 0])
    };
    let plan = plan_with(&full((101, 100), 0), "defrag b", json!({}));
    assert_eq!(outline(&plan), format!("defragment b, disarm-alarm {}", id("gone")));
    assert_eq!(plan_for(&full((10, 10), 1), &plan.goal).steps[0].member_id, Some(id("gone")));
    assert_says(&plan_for(&full((99, 99), 1), &plan.goal).reasons, "b uses over 95%");
    assert_refused(&full((101, 10), 0), "defrag c", "b uses over 95%");
    assert_eq!(plan_with(&with_alarm("a* b c", "b", "NOSPACE"), "defrag b", json!({})).answer, Answer::Unknown);
}

#[test]
fn leadership_moves_only_to_a_voter_that_is_ready() {
    for (cluster, steps) in [("a* b c", "move-leader b"), ("a b* c", ""), ("a* b~ c", "wait b, move-leader b")] {
        assert_eq!(outline(&planned(cluster, "3.6.14", "leader b")), steps);
    }
    assert_eq!(outline(&plan_on(&service("1.0.0"), "leader n3")), "move-leader n3");
    assert_refused(&sources("a* b! c", "3.6.14"), "leader b", "b is down");
    assert_refused(&sources("a* c | b", "3.6.14"), "leader b", "b is a learner");
    assert_eq!(planned("a* b_ c", "3.6.14", "leader b").answer, Answer::Unknown);
}

#[test]
fn a_start_goal_never_stops_anything() {
    assert_eq!(outline(&planned("a* b! c", "3.6.14", "start b")), "start b");
    assert_eq!(outline(&planned("a* b c!", "3.6.14", "start b")), "");
    assert_refused(&sources("a* c | b?", "3.6.14"), &format!("start {}", id("b")), "never started");
}
