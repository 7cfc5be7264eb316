//! What is checked when proposing.

use raft_roster::ErrorCode::*;
use raft_roster::*;

use crate::demo::*;

fn with(mut observations: Observations, observation: Observation) -> Observations {
    observations.members.retain(|other| other.id != observation.id);
    observations.members.push(observation);
    observations
}

#[test]
fn an_add_with_one_of_four_down_depends_on_the_patch_release() {
    let accepted = [("3.4.45", false), ("3.5.29", false), ("3.5.30", true), ("3.6.10", false), ("3.6.11", true)];
    for (release, accepted) in accepted {
        let check = |voters| refusal(cluster(etcd(release), voters, 0).check(&add(member(9)), &seen(&[3])));
        assert_eq!(check(4), (!accepted).then_some(Unhealthy), "{release}");
        assert_eq!(check(3), Some(Unhealthy), "{release}");
    }
}

#[test]
fn the_unknown_matters_only_where_it_could_tip_the_answer() {
    for rules in [etcd("3.7.1"), service("1.0.0")] {
        let check = |voters, down: &[u64], third: Observation| {
            refusal(cluster(rules.clone(), voters, 0).check(&remove(2), &with(seen(down), third)))
        };
        let mut stale = Observation::up(3).with_connected_ms(60_000);
        stale.age_ms = 10_000;
        assert_eq!(check(3, &[], stale.clone()), None);
        stale.age_ms += 1;
        assert_eq!(check(3, &[], stale), Some(NotObserved));
        assert_eq!(check(3, &[], Observation::new(3)), Some(NotObserved));
        assert_eq!(check(5, &[], Observation::new(3)), None);
        assert_eq!(check(5, &[4, 5], Observation::new(3)), Some(Unhealthy));
    }
}

#[test]
fn removing_a_member_of_unknown_health_is_unknown_if_its_health_decides() {
    let observations = with(seen(&[3]), Observation::new(2));
    let answer = cluster(etcd("3.7.1"), 3, 0).check(&remove(2), &observations);
    assert_eq!(answer, Err(Error::NotObserved { id: MemberId(2), what: "health".into() }));
}

#[test]
fn readiness_counts_named_voters() {
    // Started, unstarted; then ready to add, to remove member 1, to promote.
    for (started, unstarted, expected) in [
        (1, 0, [true, false, true]),
        (1, 1, [false, false, true]),
        (2, 0, [true, true, true]),
        (2, 1, [false, false, true]),
        (1, 2, [false, false, false]),
        (3, 1, [true, true, true]),
    ] {
        let members = (1..=started + unstarted).map(|id| if id > started { member(id).named("") } else { member(id) });
        let cluster = Cluster::from_members(etcd("3.5.21"), members.chain([member(9).learner()])).unwrap();
        let ready = [
            cluster.is_ready_to_add_voter(),
            cluster.is_ready_to_remove_voter(MemberId(1)),
            cluster.is_ready_to_promote(),
        ];
        assert_eq!(ready, expected, "{started} started, {unstarted} not");
    }
    assert!(!cluster(etcd("3.4.3"), 1, 1).is_ready_to_promote(), "3.4.3 forgets to count the learner");
}

#[test]
fn a_learner_needs_ninety_percent_of_the_log() {
    for rules in [etcd("3.5.21"), etcd("3.6.14").with_strict_reconfig_check(false), service("1.0.0")] {
        let cluster = cluster(rules, 3, 1);
        let check = |learner, leader| {
            let observations = with(seen(&[]), Observation::up(4).with_match_index(learner));
            refusal(cluster.check(&promote(4), &with(observations, Observation::up(1).with_match_index(leader))))
        };
        assert_eq!([check(89, 100), check(90, 100), check(0, 0)], [Some(LearnerNotReady), None, None]);
        assert_eq!(refusal(cluster.check(&promote(4), &with(seen(&[]), Observation::up(4)))), Some(NotObserved));
        assert_eq!(refusal(cluster.check(&promote(4), &Observations::new(seen(&[]).members))), Some(NotLeader));
    }
}

#[test]
fn a_service_refuses_the_unsafe_changes_that_etcd_accepts() {
    for (voters, learners, change, down, expected) in [
        (1, 0, add(member(2)), &[][..], Unhealthy),
        (3, 1, promote(4), &[3, 4], MemberDown),
        (3, 0, remove(2), &[2, 3], Unhealthy),
    ] {
        assert_eq!(cluster(etcd("3.7.1"), voters, learners).check(&change, &seen(down)), Ok(()));
        assert_eq!(refusal(cluster(service("1.0.0"), voters, learners).check(&change, &seen(down))), Some(expected));
        let forced = cluster(service("1.0.0").with_strict_reconfig_check(false), voters, learners);
        assert_eq!(forced.check(&change, &seen(down)), Ok(()));
    }
}

#[test]
fn a_service_keeps_a_live_majority_in_every_pattern_of_failures() {
    for (voters, pattern) in (2..=6u64).flat_map(|voters| (0..1 << (voters - 1)).map(move |bits| (voters, bits))) {
        let down: Vec<u64> = (2..=voters).filter(|id| pattern >> (id - 2) & 1 == 1).collect();
        let up = voters - down.len() as u64;
        for target in 1..=voters {
            let up_after = up - u64::from(!down.contains(&target));
            let safe = 2 * up > voters && 2 * up_after > voters - 1;
            for change in [remove(target), demote(target), joint([remove(target)])] {
                let answer = cluster(service("1.0.0"), voters, 0).check(&change, &seen(&down));
                assert_eq!(answer.is_ok(), safe, "{change:?} with {down:?} of {voters} down");
            }
        }
    }
}

#[test]
fn a_pending_change_holds_back_only_changes_of_configuration() {
    let mut observations = seen(&[]);
    observations.pending_index = Some(7);
    let cluster = cluster(service("1.0.0"), 3, 0);
    assert_eq!(cluster.check(&remove(3), &observations), Err(Error::ChangePending { index: 7 }));
    assert_eq!(cluster.check(&Change::SetLabels { id: MemberId(3), labels: [].into() }, &observations), Ok(()));
}

#[test]
fn etcd_hands_over_to_the_oldest_connection_and_a_service_to_the_longest_log() {
    let peer = |id: u64, ms, index| Observation::up(id).with_connected_ms(ms).with_match_index(index);
    let peers = [peer(2, 10, 9), peer(3, 20, 5), peer(4, 20, 9), Observation::down(5), peer(6, 99, 99)];
    let observations = Observations::new(peers).with_leader(MemberId(1));
    assert_eq!(cluster(etcd("3.7.1"), 5, 1).leader_transferee(&observations), Ok(Some(MemberId(3))));
    assert_eq!(cluster(service("1.0.0"), 5, 1).leader_transferee(&observations), Ok(Some(MemberId(2))));

    let three = cluster(etcd("3.7.1"), 3, 1);
    assert_eq!(cluster(etcd("3.7.1"), 1, 1).leader_transferee(&seen(&[])), Ok(None));
    assert_eq!(three.leader_transferee(&seen(&[]).with_leader(MemberId(2))), Ok(None));
    assert_eq!(refusal(three.leader_transferee(&seen(&[2, 3]))), Some(Unhealthy));

    let move_to = |id, observations: Observations| refusal(three.check_move_leader(MemberId(id), &observations));
    assert_eq!([2, 4, 9].map(|id| move_to(id, seen(&[]))), [None, Some(BadTransferee), Some(BadTransferee)]);
    assert_eq!(move_to(2, seen(&[]).with_asked(MemberId(3))), Some(NotLeader));
}

#[test]
fn a_service_counts_no_newcomer_as_up_and_both_halves_of_a_joint_change() {
    let cluster = cluster(service("1.0.0"), 3, 1);
    let unhealthy = |connected, needed| Err(Error::Unhealthy { connected, needed });
    assert_eq!(cluster.check(&add(member(5)), &seen(&[])), Ok(()));
    assert_eq!(cluster.check(&add(member(5)), &seen(&[3])), unhealthy(2, 3));
    assert_eq!(cluster.check(&joint([remove(2), remove(3), promote(4)]), &seen(&[2, 3])), unhealthy(1, 2));
}

#[test]
fn a_joint_configuration_is_left_whoever_is_down_and_no_leaver_gets_the_lead() {
    let mut cluster = cluster(service("1.0.0"), 3, 0);
    cluster.apply(&joint([remove(2)])).unwrap();
    assert_eq!(cluster.check(&Change::LeaveJoint {}, &seen(&[2, 3])), Ok(()));
    assert_eq!(cluster.leader_transferee(&seen(&[])), Ok(Some(MemberId(3))));
    assert_eq!(refusal(cluster.check_move_leader(MemberId(2), &seen(&[]))), Some(BadTransferee));

    let mut observations = seen(&[]);
    assert_eq!(cluster.due_change(&observations), Some(Change::LeaveJoint {}));
    observations.pending_index = Some(7);
    assert_eq!(cluster.due_change(&observations), None);
}

#[test]
fn etcd_picks_a_transferee_by_the_records_even_where_raft_disagrees() {
    let mut cluster = cluster(etcd("3.5.21"), 1, 1);
    cluster.apply(&update(2, &url(5))).unwrap();
    assert_eq!(cluster.leader_transferee(&seen(&[])), Ok(Some(MemberId(2))));
}

#[test]
fn the_newest_observation_counts_and_of_two_as_new_the_later() {
    let aged = |age_ms, index| {
        let mut observation = Observation::up(2).with_match_index(index);
        observation.age_ms = age_ms;
        observation
    };
    let observations = Observations::new([aged(5, 1), aged(5, 2), aged(6, 3), Observation::down(3)]);
    assert_eq!(observations.of(MemberId(2)), Some(&aged(5, 2)));
}
