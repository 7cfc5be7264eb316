//! Routes between versions.

use raft_roster::inspect::*;
use raft_roster::*;
use serde_json::{Value, json};

use crate::notation::*;
use crate::outline::*;

#[test]
fn an_upgrade_passes_each_floor_and_each_minor() {
    let plan = planned("a* b c", "3.5.13", "version 3.7.1");
    assert_eq!(route(&plan), "3.5.37, 3.6.18, 3.6.18., wait 3.6.0, 3.7.1, 3.7.1., wait 3.7.0");
    let first_round = "swap-binary c 3.5.37, swap-binary b 3.5.37, move-leader c, swap-binary a 3.5.37,";
    assert!(outline(&plan).starts_with(first_round) && !plan.outage);
    assert_eq!(plan.steps.iter().filter(|step| step.action == Action::SwapBinary).count(), 9);

    let lifted = plan_with(&sources("a* b c", "3.5.13"), "version 3.6.5", json!({ "upgrade_floors": ["3.5.0"] }));
    assert_eq!(route(&lifted), "3.6.5, 3.6.5., wait 3.6.0");
    assert_eq!(route(&planned("a*", "3.4.23", "version 3.6.14")), "3.5.37!., wait 3.5.0, 3.6.14!., wait 3.6.0");
    assert!(next_step(&evidence("a* b | l", "3.6.11"), &goal("version 3.6.14"), &from(json!({}))).unwrap().outage);
}

#[test]
fn a_downgrade_makes_the_calls_that_each_release_needs() {
    let to_3_5 = "enable-downgrade 3.5.0, wait 3.5.0, 3.5.33, wait";
    assert_eq!(route(&planned("a* b c", "3.6.14", "version 3.5.33")), to_3_5);
    let floors = json!({ "downgrade_floors": ["3.6.99", "3.5.99"] });
    let plan = plan_with(&sources("a* b c", "3.7.1"), "version 3.4.40", floors);
    assert_eq!(
        route(&plan),
        format!("enable-downgrade 3.6.0, wait 3.6.0, 3.6.99, wait, {}, 3.4.40, wait 3.4.0", to_3_5.replace("33", "99"))
    );
    let flagged = plan.steps.iter().filter(|step| step.flags.contains_key("next-cluster-version-compatible"));
    assert_eq!(Vec::from_iter(flagged.map(|step| step.version.clone().unwrap().minor())), [4, 4, 4]);
    assert_says(&planned("a* b c", "3.5.33", "version 3.4.23").reasons, "needs 3.4.32");

    let unfinished = mixed(["3.5.33", "3.6.14", "3.5.33"], json!({ "cluster_version": "3.5.0" }));
    assert_eq!(outline(&plan_with(&unfinished, "version 3.5.33", json!({}))), "swap-binary b 3.5.33");
}

/// etcd's monitor gives up on a downgrade unless the lowest binary is one minor above its target.
#[test]
fn a_member_that_was_swapped_before_the_version_fell_comes_back_first() {
    let mut enabled = downgrading("3.5.0");
    enabled["cluster_version"] = json!("3.6.0");
    for (status, start) in [(enabled, "wait"), (json!({ "cluster_version": "3.6.0" }), "enable-downgrade")] {
        let plan = plan_with(&mixed(["3.6.14", "3.5.33", "3.6.14"], status), "version 3.5.33", json!({}));
        assert!(outline(&plan).starts_with("swap-binary b 3.6."), "{plan:?}");
        assert!(route(&plan).split_once(", ").unwrap().1.starts_with(start), "{plan:?}");
    }
}

#[test]
fn a_stalled_downgrade_can_be_finished_or_cancelled() {
    let enabled = |storage| json!({ "cluster_version": "3.5.0", "downgrade_enabled": true, "downgrade_target": "3.5.0", "storage_version": storage });
    let stalled = mixed(["3.6.14"; 3], enabled("3.5.0"));
    assert_eq!(route(&plan_with(&stalled, "version 3.5.33", json!({}))), "3.5.33, wait");
    assert_eq!(route(&plan_with(&stalled, "version 3.6", json!({}))), "cancel-downgrade, wait 3.6.0");
    assert_eq!(
        route(&plan_with(&mixed(["3.6.14"; 3], enabled("3.6.0")), "version 3.5.33", json!({}))),
        "wait 3.5.0, 3.5.33, wait"
    );
}

#[test]
fn no_member_is_stopped_while_another_is_down() {
    assert!(outline(&planned("a* b c!", "3.5.33", "version 3.6")).starts_with("start c, swap-binary"));
    assert!(outline(&planned("a b!", "3.5.33", "version 3.6")).starts_with("start b, swap-binary"));
    let mut restarted = sources("a* b c", "3.5.33");
    restarted["endpoints"][2]["leader"] = json!("0");
    assert!(outline(&plan_with(&restarted, "version 3.6", json!({}))).starts_with("wait c, swap-binary"));
    assert_says(&planned("a* b c | d?", "3.5.33", "version 3.6").reasons, "never started");
    assert!(planned("a b! c!", "3.5.33", "version 3.6").recovery.is_some());
}

#[test]
fn a_service_goes_straight_to_any_version() {
    let (cluster, seen) = service("1.4.2");
    let to = |version| route(&plan_cluster(&cluster, &seen, &goal(version), &PlanOptions::default()).unwrap());
    assert_eq!(to("version 3.0.1"), "3.0.1, 3.0.1., wait 3.0.0");
    assert_eq!(to("version 1.1"), "enable-downgrade 1.1.0, wait 1.1.0, 1.1.0, wait");
}

#[test]
fn the_summary_owns_up_to_an_outage() {
    let summary = |cluster| planned(cluster, "3.6.11", "version 3.6.14").summary;
    assert_eq!(["a* b", "a* b c"].map(|cluster| summary(cluster).contains("outage")), [true, false]);
    assert_eq!(
        outline(&planned("a* b | l", "3.6.11", "version 3.6.14")),
        "swap-binary l 3.6.14, swap-binary b 3.6.14!, swap-binary a 3.6.14!"
    );
}

#[test]
fn a_line_with_no_floor_to_pass_gets_its_last_known_release() {
    let first_swap = |plan: Plan| plan.steps[0].version.clone().unwrap();
    let is_known = |version| !Rules::etcd(version).unwrap().is_newer_than_known();
    let lifted = plan_with(&sources("a*", "3.4.45"), "version 3.6", json!({ "upgrade_floors": ["3.5.0"] }));
    for (plan, minor) in [(lifted, 5), (planned("a*", "3.5.33", "version 3.6"), 6)] {
        let last = first_swap(plan);
        assert_eq!(last.minor(), minor);
        assert!(!is_known(Version::new(3, minor, last.patch() + 1)) && is_known(last));
    }
    assert_eq!(route(&planned("a*", "3.7.1", "version 3.9")), "3.8.0!., wait 3.8.0, 3.9.0!., wait 3.9.0");
    assert_eq!(route(&plan_on(&service("3.5.0"), "version 3.6")), "3.6.0, 3.6.0., wait 3.6.0");
}

#[test]
fn a_floor_is_itself_enough_and_binds_only_a_change_of_line() {
    assert_eq!(route(&planned("a*", "3.5.31", "version 3.6.14")), "3.5.37!, 3.6.14!., wait 3.6.0");
    assert_eq!(route(&planned("a*", "3.5.32-k3s1", "version 3.6.14")), "3.6.14!., wait 3.6.0");
    assert_eq!(route(&planned("a*", "3.4.20", "version 3.4.23")), "3.4.23!");
    let answers = ["version 3.4.31", "version 3.4.32", "version 3.4"].map(|text| planned("a*", "3.5.33", text).answer);
    assert_eq!(answers, [Answer::Blocked, Answer::Fine, Answer::Fine]);
}

#[test]
fn a_suffix_makes_another_version_only_in_a_service() {
    assert_eq!(
        outline(&plan_with(&at_version(sources("a*", "3.5.14-k3s1"), "3.5.0"), "version 3.5.14", json!({}))),
        ""
    );
    assert_eq!(route(&plan_on(&service("1.4.2-rc.1"), "version 1.4.2")), "1.4.2");
}

#[test]
fn unfinished_work_is_undone_before_the_cluster_goes_the_other_way() {
    let halfway = |odd, version, text| {
        let usual = if version == "3.5.0" { "3.5.33" } else { "3.6.14" };
        route(&plan_with(&mixed([usual, odd, usual], json!({ "cluster_version": version })), text, json!({})))
    };
    assert_eq!(halfway("3.4.45", "3.5.0", "version 3.6.14"), "3.5.37, 3.6.14, 3.6.14., wait 3.6.0");
    let rolled_back = halfway("3.7.1", "3.6.0", "version 3.5.33");
    assert!(
        rolled_back.starts_with("3.6.") && rolled_back.ends_with(", enable-downgrade 3.5.0, wait 3.5.0, 3.5.33, wait")
    );
}

#[test]
fn nothing_is_swapped_until_every_member_has_the_cluster_version() {
    let first = |mut sources: Value, lagging, text| {
        sources["endpoints"][2]["cluster_version"] = json!(lagging);
        route(&plan_with(&sources, text, json!({})))
    };
    let risen = || mixed(["3.6.14"; 3], json!({ "cluster_version": "3.6.0" }));
    assert_eq!([first(risen(), "3.5.0", "version 3.6"), first(risen(), "3.6.0", "version 3.6")], ["wait 3.6.0", ""]);
    let lowered = mixed(["3.6.14"; 3], downgrading("3.5.0"));
    assert_eq!(first(lowered, "3.6.0", "version 3.5.33"), "wait 3.5.0, 3.5.33, wait");
}

#[test]
fn a_downgrade_to_3_4_is_cancelled_only_while_no_member_would_crash_on_that() {
    let mut enabled = downgrading("3.4.0");
    enabled["cluster_version"] = json!("3.5.0");
    let plan = plan_with(&mixed(["3.5.33"; 3], enabled), "version 3.4.45", json!({}));
    assert_eq!(route(&plan), "cancel-downgrade, 3.4.45, wait 3.4.0");
    for (via, text) in [("a", "version 3.4.45"), ("c", "version 3.4.45"), ("a", "version 3.5.33")] {
        let begun = mixed(["3.5.33", "3.5.33", "3.4.45"], downgrading("3.4.0"));
        let plan = plan_with(&begun, text, json!({ "advice": { "via": via } }));
        assert_eq!(plan.answer, Answer::Blocked);
        assert_says(&plan.reasons, "would crash etcd 3.4 on c");
    }
}

#[test]
fn a_services_member_needs_no_name_to_be_started() {
    let (mut cluster, mut seen) = service("1.4.2");
    cluster.apply(&Change::UpdateAttributes { id: MemberId(3), name: String::new(), client_urls: vec![] }).unwrap();
    seen.members[2].up = Some(false);
    assert_eq!(outline(&plan_on(&(cluster, seen), "version 1.4")), "start 3");
}

fn causes(plan: &Plan) -> Vec<CauseCode> {
    plan.causes.iter().map(|cause| cause.code).collect()
}

#[test]
fn without_the_cluster_version_a_goal_is_neither_met_nor_waited_for() {
    let enabled = json!({ "downgrade_enabled": true, "downgrade_target": "3.5.0" });
    for (sources, goal) in [
        (sources("a* b c", "3.6.14"), "version 3.6"),
        (mixed(["3.6.14"; 3], enabled), "version 3.5"),
        (mixed(["3.6.14"; 3], json!({ "storage_version": "3.5.0" })), "version 3.7"),
    ] {
        let plan = plan_with(&sources, goal, json!({}));
        assert_eq!((plan.answer, causes(&plan)), (Answer::Unknown, vec![CauseCode::ClusterVersionUnknown]), "{goal}");
        assert_says(&plan.instead, "/version");
    }
    let swapped = at_version(sources("a* b c", "3.6.14"), "3.5.0");
    assert_eq!(outline(&plan_with(&swapped, "version 3.6", json!({}))), "wait 3.6.0");
}

#[test]
fn v2_content_blocks_the_way_to_3_6_and_not_a_patch() {
    for content in ["has_v2_keys", "has_v2_requests"] {
        let mut sources = sources("a* b c", "3.5.33");
        sources["disks"] = json!([{ "source": "data", "member_id": id("b"), content: true }]);
        for goal in ["version 3.6", "version 3.7"] {
            let plan = assert_refused(&sources, goal, "3.6 fails to start");
            assert_eq!((causes(&plan), &plan.causes[0].members), (vec![CauseCode::V2Content], &ids("b")));
        }
        assert_eq!(route(&plan_with(&sources, "version 3.5.37", json!({}))), "3.5.37");
    }
}

#[test]
fn auth_blocks_the_way_between_3_4_and_3_5_unless_it_is_allowed() {
    let with_auth = |release| mixed([release; 3], json!({ "auth_enabled": true }));
    for (release, goal) in [("3.4.45", "version 3.5"), ("3.4.45", "version 3.6"), ("3.5.33", "version 3.4")] {
        assert_eq!(causes(&assert_refused(&with_auth(release), goal, "Authentication")), [CauseCode::UnsupportedAuth]);
        let allowed = plan_with(&with_auth(release), goal, json!({ "allow_unsupported_auth": true }));
        assert!(allowed.answer == Answer::Fine && allowed.resume.unwrap().contains("--allow-unsupported-auth"));
        assert!(planned("a* b c", release, goal).assumed.iter().any(|it| it.code == AssumptionCode::AuthIsOff));
    }
    assert_eq!(plan_with(&with_auth("3.4.40"), "version 3.4.45", json!({})).answer, Answer::Fine);
    assert_eq!(plan_with(&with_auth("3.5.33"), "version 3.6", json!({})).answer, Answer::Fine);
}

#[test]
fn after_a_downgrade_a_newcomer_starts_on_the_newer_release() {
    let says_newcomer = |plan: &Plan| plan.assumed.iter().any(|it| it.code == AssumptionCode::NewcomerRelease);
    assert!(says_newcomer(&planned("a* b c", "3.6.14", "version 3.5")));
    assert!(!says_newcomer(&planned("a* b c", "3.5.33", "version 3.6")));

    let mut downgraded = at_version(sources("a* b c", "3.5.33"), "3.5.0");
    downgraded["disks"] = json!([{ "source": "data", "member_id": id("a"), "highest_logged_version": "3.6.0" }]);
    let plan = plan_with(&downgraded, "add d", json!({}));
    assert!(says_newcomer(&plan) && plan.steps[1].version.as_ref().unwrap().minor() == 6);
    assert_refused(&mixed(["3.6.14"; 3], downgrading("3.5.0")), "add d", "downgrade is enabled");
}

#[test]
fn a_swap_gives_the_tolerance_during_it_and_keeps_the_data() {
    for (cluster, during, after) in [("a* b c", 0, 1), ("a* b c d e", 1, 2)] {
        let swap = &planned(cluster, "3.6.11", "version 3.6.14").steps[0];
        assert_eq!((swap.during.unwrap().failure_tolerance, swap.failure_tolerance), (Some(during), Some(after)));
        assert_eq!((swap.data, swap.awaits), (Some(StartData::Keep), Some(Condition::NewBinary)));
    }
}

#[test]
fn a_version_far_past_any_that_is_known_or_running_is_refused() {
    for version in ["3.10", "3.70", "3.70.1"] {
        let plan = planned("a* b c", "3.6.14", &format!("version {version}"));
        assert_eq!((plan.answer, plan.causes[0].code), (Answer::Blocked, CauseCode::UnsupportedVersion), "{version}");
        assert_says(&plan.reasons, "is not known to exist");
    }
    assert_eq!(route(&planned("a*", "3.9.2", "version 3.10")), "3.10.0!., wait 3.10.0");
    assert_eq!(plan_on(&service("3.5.0"), "version 3.70").answer, Answer::Fine);
}
