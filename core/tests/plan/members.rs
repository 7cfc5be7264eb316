//! The order in which members come and go.

use raft_roster::inspect::*;
use raft_roster::*;
use serde_json::json;

use crate::notation::*;
use crate::outline::*;

#[test]
fn a_lone_member_grows_through_a_learner() {
    let plan = planned("a*", "3.6.14", "add b");
    assert_eq!(outline(&plan), join("b"));
    assert!(plan.steps.iter().all(|step| step.votes.has_quorum == Some(true)));
    assert_eq!(outline(&planned("a b?", "3.6.14", "add b")), "start b");
    assert_eq!(outline(&planned("a* b", "3.6.14", "add b")), "");
    assert_says(&planned("a*", "3.6.14", "replace a a").reasons, "only voter");
}

#[test]
fn the_dead_go_before_anything_is_added() {
    let plan = planned("a* b c!", "3.5.21", "replace c d");
    assert_eq!(outline(&plan), format!("remove c, {}", join("d")));
    assert_eq!(Vec::from_iter(plan.steps.iter().filter_map(|step| step.failure_tolerance)), [0, 0, 0, 0, 1]);
    let refused = planned("a* b c!", "3.5.21", "add d");
    assert_eq!((refused.answer, refused.steps.len()), (Answer::Blocked, 0));
    assert_says(&refused.instead, "bring c back, or remove it");
    assert_eq!(planned("a* b c_", "3.5.21", "replace c d").steps[0].action, Action::Remove);
}

#[test]
fn the_leader_goes_last_and_hands_over_first() {
    let expected = format!("wait d, promote d, {}, move-leader c, remove b, stop b", join("e"));
    let plan = planned("b* c | d~", "3.6.14", "members c d e");
    assert_eq!(outline(&plan), expected);
    let handover = &plan.steps[6];
    assert_eq!((handover.via, &handover.endpoints), (Some(id("b")), &vec![client_url("b")]));
    assert!(!plan.steps[7].endpoints.contains(&client_url("b")));
    assert_eq!(planned("a*_ b c", "3.6.14", "remove a").steps[0].action, Action::MoveLeader);
    assert_eq!(outline(&planned("a* b c~", "3.6.14", "remove b")), "wait c, remove b, stop b");
}

#[test]
fn an_add_that_was_made_already_goes_on_with_its_id_and_flags() {
    let plan = planned("a* b c | d?", "3.6.14", "add d");
    assert_eq!(outline(&plan), "start d, wait d, promote d");
    let flags = &plan.steps[0].flags;
    assert_eq!((plan.steps[0].member_id, flags["initial-cluster-state"].as_str()), (Some(id("d")), "existing"));
    assert_eq!(flags["initial-cluster"], ["a", "b", "c", "d"].map(|name| format!("{name}={}", url(name))).join(","));

    let taken = Goal::Add { newcomer: format!("d={}", url("b")) };
    let taken = inspect::plan(&evidence("a* b c", "3.6.14"), &taken, &PlanOptions::default());
    assert_says(&taken.unwrap().reasons, "belongs to b");
}

#[test]
fn a_learner_is_evicted_only_if_the_goal_leaves_it_out() {
    let expected = format!("remove {}, {}, remove c, stop c", id("d"), join("e"));
    assert_eq!(outline(&planned("a* b c | d?", "3.6.14", "members a b e")), expected);
    assert_says(&planned("a* b c | d?", "3.6.14", "add e").reasons, "holds the slot");
}

#[test]
fn a_member_with_an_empty_disk_is_replaced_once() {
    let first = planned("a* b c!", "3.6.14", "replace c c");
    assert_eq!(outline(&first), format!("remove c, {}", join("c")));
    assert_eq!(first.resume, Some(format!("roster apply replace {} c={}", id("c"), url("c"))));

    let mut after = sources("a* b c", "3.6.14");
    after["lists"][0]["members"][2]["id"] = json!("1234");
    after["endpoints"][2]["member_id"] = json!("1234");
    assert_eq!(outline(&plan(&from(after), &first.goal, &PlanOptions::default()).unwrap()), "");
}

#[test]
fn a_service_swaps_a_member_jointly_and_leaves_a_joint_state_first() {
    let (mut cluster, mut seen) = service("1.4.2");
    let goal = Goal::Replace { member: "n1".into(), newcomer: "n4=node4".into() };
    let plan = plan_cluster(&cluster, &seen, &goal, &PlanOptions::default()).unwrap();
    let expected = "add-learner n4, start n4, wait n4, move-leader n2, enter-joint n4, leave-joint, stop n1";
    assert_eq!(outline(&plan), expected);
    assert!(plan.steps.iter().all(|step| step.votes.voters == 3 && step.command.is_none()));

    cluster.apply(&Change::EnterJoint { changes: vec![Change::Remove { id: MemberId(3) }] }).unwrap();
    seen.pending_index = Some(10);
    let plan = plan_cluster(&cluster, &seen, &Goal::Remove { member: "n3".into() }, &PlanOptions::default()).unwrap();
    assert_eq!(outline(&plan), "wait, leave-joint, stop n3");
}

#[test]
fn a_member_far_behind_in_a_long_log_is_waited_for() {
    for (committed, applied) in [(5_000_000, 10), (4_600_000, 4_600_000)] {
        let steps = |cluster, text| outline(&plan_with(&with_progress(cluster, committed, applied), text, json!({})));
        assert_eq!(steps("a* b c", "remove b"), "wait c, remove b, stop b");
        assert_eq!(steps("a* b | c", "add c"), "wait c, promote c");
        assert!(steps("a* b c", "version 3.7").starts_with("wait c, swap-binary"));
    }
}

#[test]
fn a_client_url_is_no_peer_url() {
    let goal = Goal::Add { newcomer: format!("d={}", client_url("b")) };
    let plan = plan(&evidence("a* b c", "3.6.14"), &goal, &PlanOptions::default()).unwrap();
    assert_eq!((plan.answer, plan.steps.len()), (Answer::Blocked, 0));
    assert_says(&plan.reasons, "client URL of b");
}

#[test]
fn a_shrinking_cluster_sheds_spare_voters_first_unless_a_vote_is_missing() {
    let actions = |cluster, text| {
        let steps = planned(cluster, "3.7.1", text).steps.into_iter().map(|step| step.action);
        Vec::from_iter(steps.filter(|action| matches!(action, Action::Promote | Action::Remove)))
    };
    let (promote, remove) = (Action::Promote, Action::Remove);
    assert_eq!(actions("a* b c d e", "members a b f"), [remove, remove, promote, remove]);
    assert_eq!(actions("a* b c! d e", "members a b c f"), [promote, remove, remove]);
}

#[test]
fn leadership_moves_once_and_to_a_voter_that_stays() {
    for (cluster, other) in [("a* b c", "b"), ("a b* c", "a")] {
        let plan = outline(&planned(cluster, "3.6.14", "members c"));
        assert!(plan.starts_with(&format!("remove {other}, stop {other}, move-leader c, remove")), "{plan}");
    }
    assert_eq!(outline(&planned("a* b~ c", "3.6.14", "remove a")), "move-leader c, wait b, remove a, stop a");
}

#[test]
fn a_voter_that_has_started_or_is_running_meets_the_goal() {
    assert_eq!(outline(&planned("a* b c!", "3.6.14", "add c")), "");
    let mut nameless = sources("a* b c", "3.6.14");
    nameless["lists"][0]["members"][2]["name"] = json!("");
    assert_eq!(outline(&plan_with(&nameless, "add c", json!({}))), "");
    assert_eq!(outline(&plan_with(&at_version(nameless, "3.6.0"), "version 3.6", json!({}))), "");
}

#[test]
fn a_learner_that_is_up_is_promoted_before_one_that_is_down_is_waited_for() {
    for (cluster, up, down) in [("a* b c | d e!", "d", "e"), ("a* b c | d! e", "e", "d")] {
        let plan =
            plan_with(&sources(cluster, "3.6.14"), "members a b c d e", json!({ "advice": { "max_learners": 2 } }));
        assert_eq!(outline(&plan), format!("promote {up}, start {down}, wait {down}, promote {down}"));
        assert!(plan.steps[1].flags.is_empty(), "it starts on its own data");
    }
}

#[test]
fn a_learner_is_promoted_once_it_is_seen_up_with_ninety_percent_of_the_log() {
    let steps = |world, learner| outline(&plan_on(&with_learner(world, learner), "add n4"));
    let at = |index| Observation::up(4).with_match_index(index);
    assert_eq!(steps(etcd("3.6.14"), at(90)), "promote n4");
    assert_eq!(steps(etcd("3.6.14"), at(89)), "wait n4, promote n4");
    assert_eq!(steps(etcd("3.6.14"), Observation::new(4).with_match_index(100)), "wait n4, promote n4");
    assert_eq!(steps(service("1.0.0"), at(90)), "promote n4");
    // A service names its members when it adds them, so a name does not show that one has started.
    assert_eq!(steps(service("1.0.0"), Observation::new(4)), "start n4, wait n4, promote n4");

    let mut unled = etcd("3.6.14");
    unled.1.leader = None;
    assert_eq!([steps(unled.clone(), at(90)), steps(unled, at(89))], ["promote n4", "wait n4, promote n4"]);
}

#[test]
fn a_connection_of_five_seconds_or_less_is_waited_for() {
    let mut world = etcd("3.5.21");
    world.1.members[2].connected_ms = Some(5_000);
    assert_eq!(outline(&plan_on(&world, "add n4")), format!("wait, {}", join("n4")));
}

#[test]
fn a_leader_that_is_down_hands_nothing_over() {
    let mut world = service("1.0.0");
    world.1.members[0].up = Some(false);
    assert_eq!(outline(&plan_on(&world, "remove n1")), "remove n1");
}

#[test]
fn a_service_swaps_its_leader_out_last() {
    let swap = |new, old| format!("enter-joint {new}, leave-joint, stop {old}");
    let world = with_learner(service("1.0.0"), Observation::up(4).with_match_index(100));
    let plan = outline(&plan_on(&world, "members n3 n4 n5"));
    let second = format!("add-learner n5, start n5, wait n5, move-leader n3, {}", swap("n5", "n1"));
    assert_eq!(plan, format!("{}, {second}", swap("n4", "n2")));
}

#[test]
fn a_services_newcomer_gets_the_same_id_each_time_unless_that_is_taken() {
    let newcomer = |world: &(Cluster, Observations)| plan_on(world, "add n4").steps[0].member_id.unwrap();
    let (cluster, seen) = service("1.0.0");
    let usual = newcomer(&(cluster.clone(), seen.clone()));
    assert_eq!(newcomer(&service("2.0.0")), usual);
    assert_ne!(newcomer(&(cluster.clone().with_removed_ids([usual]), seen.clone())), usual);

    let mut taken = cluster.with_rules(Rules::service(Version::new(1, 0, 0)).with_max_learners(2));
    taken.apply(&Change::Add { member: Member::new(usual, ["elsewhere"]).learner() }).unwrap();
    assert_ne!(newcomer(&(taken, seen)), usual);
}

#[test]
fn the_next_step_is_the_plans_first() {
    let (cluster, seen) = service("1.0.0");
    let (evidence, goal, options) = (evidence("a*", "3.6.14"), goal("add b"), PlanOptions::default());
    assert_eq!(outline(&next_step(&evidence, &goal, &options).unwrap()), "add-learner b");
    assert_eq!(outline(&next_cluster_step(&cluster, &seen, &goal, &options).unwrap()), "add-learner b");
}

#[test]
fn each_step_says_in_fields_what_it_waits_for_and_what_data_a_start_needs() {
    use Condition::*;
    let plan = planned("a* b c", "3.6.14", "replace c d");
    let awaited: Vec<Condition> = plan.steps.iter().filter_map(|step| step.awaits).collect();
    assert_eq!(awaited, [ListedAsLearner, Started, CaughtUp, ListedAsVoter, NotListed, Stopped]);
    assert_eq!(Vec::from_iter(plan.steps.iter().filter_map(|step| step.data)), [StartData::Empty]);
    assert_eq!(planned("a* b c | d!", "3.6.14", "add d").steps[0].data, Some(StartData::Keep));
}

#[test]
fn a_member_leaves_before_its_replacement_takes_its_host_and_port() {
    let newcomer = format!("d={}", url("c").replace("https", "http"));
    let (cluster, options) = (evidence("a* b c", "3.6.14"), PlanOptions::default());
    let replace = plan(&cluster, &Goal::Replace { member: "c".into(), newcomer: newcomer.clone() }, &options).unwrap();
    assert_eq!(outline(&replace), format!("remove c, stop c, {}", join("d")));
    let add = plan(&cluster, &Goal::Add { newcomer }, &options).unwrap();
    assert_eq!((add.answer, add.causes[0].code), (Answer::Blocked, CauseCode::AddressInUse));
}
