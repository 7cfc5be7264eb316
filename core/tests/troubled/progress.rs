//! Members that are behind, addresses that are taken, and changes that are under way.

use raft_roster::{Cluster, Member, MemberId, Observation, Observations, Rules, Version};

use crate::*;

#[test]
fn a_change_waits_for_a_lagging_voter_that_its_commit_needs() {
    let evidence = report("lagging-commit");
    let removal = verdict(&evidence, "remove q4");
    let q3 = member(&status_of(&evidence), "q3").id;
    assert_eq!((codes(&removal.causes), &removal.causes[0].members), (vec![CauseCode::LaggingVoter], &vec![q3]));
    assert_says(&removal.reasons, "200000 entries behind");
    assert_eq!(removal.after.map(|votes| (votes.up, votes.reliable, votes.failure_tolerance)), Some((3, 2, Some(0))));
    assert_eq!(plan_for(&evidence, json!({ "kind": "remove", "member": "q4" })).steps[0].member_id, Some(q3));
}

#[test]
fn lag_shows_on_an_old_cluster() {
    let at = |index: u64| json!({ "raft_index": index });
    let evidence = from(altered("a* b c", &[at(50_000_000), at(50_000_000), at(49_910_000)]));
    assert_eq!(finding(&status_of(&evidence).findings, FindingCode::LaggingVoter).members, ids("c"));
    assert_eq!(verdict(&evidence, "stop b").safe, Some(false));
}

#[test]
fn a_newcomer_cannot_bind_where_a_member_listens() {
    let plain = url("c").replace("https", "http");
    let cluster = evidence("a* b c", "3.6.14");
    let ask = |question: Value| check(&cluster, &from(question), &AdviceOptions::default()).unwrap();
    let add = ask(json!({ "kind": "add", "peer_urls": [plain], "is_learner": true }));
    assert_eq!(
        (add.etcd_accepts, add.safe, codes(&add.causes)),
        (Some(true), Some(false), vec![CauseCode::AddressInUse])
    );
    assert_eq!(ask(json!({ "kind": "update", "member": "b", "peer_urls": [plain] })).safe, Some(false));
    assert_eq!(ask(json!({ "kind": "update", "member": "c", "peer_urls": [plain] })).safe, Some(true));

    let mut added = sources("a* b c | d?", "3.6.14");
    added["lists"][0]["members"][3]["peer_urls"] = json!([plain]);
    let settings = JoinSettings::from_args([
        "--name=d".into(),
        "--initial-cluster-state=existing".into(),
        format!("--initial-advertise-peer-urls={plain}"),
        format!("--initial-cluster=a={},b={},c={},d={plain}", url("a"), url("b"), url("c")),
    ]);
    let join = check_join(&from(added), &settings, &JoinOptions::default()).unwrap();
    assert_eq!((join.will_join, codes(&join.causes)), (Some(false), vec![CauseCode::AddressInUse]));
}

#[test]
fn nothing_is_safe_while_a_change_of_unknown_content_is_pending() {
    let member = |id: u64| Member::new(id, [format!("node{id}")]).named(format!("n{id}"));
    let cluster = Cluster::from_members(Rules::service(Version::new(1, 0, 0)), [1, 2, 3].map(member)).unwrap();
    let mut seen = Observations::new([1, 2, 3].map(Observation::up)).with_leader(MemberId(1));
    assert_eq!(check_cluster(&cluster, &seen, &question("stop n2")).unwrap().answer, Answer::Fine);
    seen.pending_index = Some(9);
    let stop = check_cluster(&cluster, &seen, &question("stop n2")).unwrap();
    assert_eq!((stop.answer, codes(&stop.causes)), (Answer::Unknown, vec![CauseCode::ChangePending]));
}

#[test]
fn stopping_the_leader_assumes_that_the_followers_reach_each_other() {
    let assumes =
        |text| ask("a* b c", "3.6.14", text).assumed.iter().any(|it| it.code == AssumptionCode::PeersConnected);
    assert_eq!(["stop a", "remove a", "stop b", "add-learner d"].map(assumes), [true, true, false, false]);
}

#[test]
fn a_plan_that_removes_a_voter_which_may_lead_assumes_the_same() {
    let follower = json!({ "leader": null });
    let evidence = from(altered("a! b c", &[json!({}), follower.clone(), follower]));
    let plan = plan_for(&evidence, json!({ "kind": "remove", "member": "a" }));
    assert_eq!(plan.steps[0].action, Action::Remove);
    assert!(assumed(&plan.assumed, AssumptionCode::PeersConnected).is_some());
}

#[test]
fn a_promotion_assumes_that_the_learner_is_in_touch() {
    let evidence = evidence("a* | l", "3.6.14");
    let plan = plan_for(&evidence, json!({ "kind": "add", "newcomer": format!("l={}", url("l")) }));
    for all in [plan.assumed, verdict(&evidence, "promote l").assumed] {
        assert_eq!(assumed(&all, AssumptionCode::LearnerInTouch), Some(ids("l")));
    }
}
