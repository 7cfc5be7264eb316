//! What leaves a plan with no step: too little known, or damage.

use raft_roster::inspect::*;
use serde_json::{Value, json};

use crate::notation::*;
use crate::outline::*;

#[test]
fn too_little_known_gives_no_step() {
    let listed = listed("a b c d");
    for text in ["add e", "remove a", "version 3.6"] {
        assert_eq!(plan_with(&listed, text, json!({})).answer, Answer::Unknown, "{text}");
        assert_eq!(plan_with(&json!({}), text, json!({})).answer, Answer::Unknown, "{text}");
        assert_eq!(planned("a b c", "3.5.33", text).answer, Answer::Unknown, "{text} with no leader");
    }
    let with = |version: Value| json!({ "advice": { "assume_up": true, "down": ["d"], "etcd_version": version } });
    let answers = [json!(null), json!("3.5.21"), json!("3.7")].map(|v| plan_with(&listed, "add e", with(v)).answer);
    assert_eq!(answers, [Answer::Unknown, Answer::Blocked, Answer::Fine]);
    let assumed = plan_with(&listed, "remove a", json!({ "advice": { "assume_up": true } }));
    assert_says(&assumed.assumptions, "The leader is unknown");
}

#[test]
fn zombies_and_stale_learners_block_the_step_to_3_6_and_not_their_cure() {
    for (backend, code) in [("a b c x y z", FindingCode::ZombieMember), ("a | b c", FindingCode::StaleLearner)] {
        let mut damaged = sources("a* b c", "3.5.21");
        damaged["lists"]
            .as_array_mut()
            .unwrap()
            .extend([list("a b c", "data", "log"), list(backend, "data", "backend")]);
        let blocked = plan_with(&damaged, "version 3.6", json!({}));
        assert_eq!((blocked.answer, blocked.findings[0].code, blocked.steps.len()), (Answer::Blocked, code, 0));
        assert_eq!(route(&plan_with(&damaged, "version 3.5.33", json!({}))), "3.5.33");
        let add = if code == FindingCode::ZombieMember { Answer::Blocked } else { Answer::Fine };
        assert_eq!(
            ["add d", "replace c d"].map(|text| plan_with(&damaged, text, json!({})).answer),
            [add, Answer::Fine]
        );
    }
}

#[test]
fn two_clusters_get_no_step_unless_the_target_settles_which() {
    let both = with_rival(sources("a* b c", "3.6.14"), "w* x y z", ("x", "b"));
    let by_id = format!("remove {}", id("b"));
    for text in ["remove b", &by_id, "remove y", "replace b e", "add e", "members a b c", "version 3.7"] {
        let refused = assert_refused(&both, text, "more than one cluster");
        assert_eq!((refused.goal, refused.findings[0].code), (goal(text), FindingCode::ClusterIdMismatch));
    }

    // Where c was, a member of a larger family answers. Both have a member named b.
    let taken = with_rival(sources("a* b c_ d e", "3.6.14"), "c* x", ("x", "b"));
    assert_refused(&taken, "remove b", "more than one cluster");
    assert_eq!(outline(&plan_with(&taken, "remove d", json!({}))), "remove d, stop d");

    let squatted = |ours| with_rival(sources(ours, "3.6.14"), "c*", ("c", "c"));
    let first = plan_with(&squatted("a* b c_"), "replace c c", json!({}));
    assert_eq!(outline(&first), format!("remove c, {}", join("c")));
    assert_eq!(outline(&plan(&from(squatted("a* b")), &first.goal, &PlanOptions::default()).unwrap()), join("c"));
}

#[test]
fn under_a_corrupt_alarm_only_the_cure_is_planned() {
    let alarmed = |cluster| with_alarm(cluster, "c", "CORRUPT");
    for text in ["version 3.7", "version 4.0", "remove b", "replace b d", "add d"] {
        assert_refused(&alarmed("a* b c"), text, "CORRUPT");
    }
    let cure = |cluster, text: &str| outline(&plan_with(&alarmed(cluster), text, json!({})));
    assert_eq!(cure("a* b c", "replace c d"), format!("remove c, stop c, {}", join("d")));
    assert_eq!(cure("a c*", "replace c d"), format!("move-leader a, remove c, stop c, {}", join("d")));
    assert_eq!(
        outline(&plan_with(&at_version(alarmed("a* b c"), "3.6.0"), "version 3.6", json!({}))),
        "",
        "a goal that is met needs no cure"
    );
    assert_eq!(cure("a* b", &format!("replace {} d", id("c"))), join("d"), "the alarm outlives its member");
    assert_refused(&alarmed("c*"), "replace c d", "would copy its data");

    let full = plan_with(&with_alarm("a* b c", "c", "NOSPACE"), "add d", json!({}));
    assert_eq!((outline(&full), full.findings[0].code), (join("d"), FindingCode::NospaceAlarm));
}

#[test]
fn a_refusal_outlasts_an_election_but_not_a_doubt_about_the_list() {
    assert_refused(&sources("a b c", "3.6.14"), "version 4.0", "major version");
    assert_says(&planned("a b c_", "3.6.14", "version 3.7").reasons, "no leader");

    let mut outdated = sources("a* b c d", "3.6.14");
    outdated["lists"] = listed("a b c")["lists"].take();
    let plan = plan_with(&outdated, "version 4.0", json!({}));
    assert_eq!(plan.answer, Answer::Unknown);
    assert_says(&plan.reasons, "may be out of date");
}

#[test]
fn dead_namesakes_that_raft_does_not_count_are_no_lost_quorum() {
    let mut haunted = sources("a* b c x! y! z!", "3.6.14");
    for (at, name) in [(3, "a"), (4, "b"), (5, "c")] {
        haunted["lists"][0]["members"][at]["name"] = json!(name);
    }
    assert_refused(&haunted, &format!("remove {}", id("x")), "Raft does not count");
}

#[test]
fn a_refusal_gives_etcds_reason_and_ours_as_far_as_each_applies() {
    for (cluster, text, reasons) in [
        ("a* b c!", "add d", &["health check"][..]),
        ("a* b c | l", "add d", &["learner limit"]),
        ("a* b c!", "remove b", &["health check", "lose its quorum"]),
    ] {
        let plan = planned(cluster, "3.5.21", text);
        assert_eq!((plan.answer, plan.reasons.len()), (Answer::Blocked, reasons.len()), "{plan:#?}");
        reasons.iter().for_each(|reason| assert_says(&plan.reasons, reason));
    }
    let unknown = planned("a* b c_", "3.5.21", "remove b");
    assert_eq!(unknown.answer, Answer::Unknown);
    assert_says(&unknown.reasons, "depends on the health of c");
}

#[test]
fn a_version_goal_needs_every_members_health_and_version() {
    assert_eq!(planned("a* b c_", "3.6.14", "version 3.7").answer, Answer::Unknown);
    let mut world = service("1.4.2");
    world.1.members[2].binary_version = None;
    assert_eq!(plan_on(&world, "version 1.5").answer, Answer::Unknown);
}

#[test]
fn a_mere_warning_is_not_among_a_plans_findings() {
    let evidence = evidence("a* b", "3.5.13");
    assert!(!status(&evidence, &AdviceOptions::default()).unwrap().findings.is_empty());
    assert_eq!(plan(&evidence, &goal("add c"), &PlanOptions::default()).unwrap().findings, []);
}

#[test]
fn an_unknown_release_is_the_strictest_that_fits_and_lets_a_lone_member_grow() {
    let unknown = json!({ "advice": { "assume_up": true } });
    assert_eq!(outline(&plan_with(&listed("a"), "add b", unknown)), join("b"));
    let any_3_5 = json!({ "advice": { "assume_up": true, "down": ["d"], "etcd_version": "3.5" } });
    assert_eq!(
        plan_with(&listed("a b c d"), "add e", any_3_5).answer,
        Answer::Unknown,
        "only 3.5.30 and later accept it"
    );
}
