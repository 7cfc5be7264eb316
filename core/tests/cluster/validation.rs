//! Validation at apply time.

use raft_roster::ErrorCode::*;
use raft_roster::*;

use crate::demo::*;

#[test]
fn the_first_failure_wins_in_etcds_order() {
    let cluster = cluster(etcd("3.6.14"), 2, 1).with_removed_ids(ids([9]));
    let learner = |id, url_of| add(Member::new(id, [url(url_of)]).learner());
    for (change, expected) in [
        (learner(9, 1), IdRemoved),
        (learner(2, 1), IdExists),
        (learner(4, 1), PeerUrlExists),
        (learner(4, 4), TooManyLearners),
        (add(Member::new(4, ["no port"])), InvalidUrl),
        (add(member(0)), InvalidId),
        (promote(9), IdRemoved),
        (promote(4), IdNotFound),
        (promote(1), NotLearner),
        (remove(9), IdRemoved),
        (remove(4), IdNotFound),
        (update(4, &url(1)), IdNotFound),
        (update(2, &url(1)), PeerUrlExists),
        (demote(2), Unsupported),
        (joint([remove(2)]), Unsupported),
        (add(member(4).labelled("zone", "a")), Unsupported),
    ] {
        let mut after = cluster.clone();
        assert_eq!(refusal(cluster.validate(&change)), Some(expected), "{change:?}");
        assert_eq!(refusal(after.apply(&change)), Some(expected), "{change:?}");
        assert_eq!(after, cluster);
    }
}

#[test]
fn removal_retires_the_id_and_frees_the_url() {
    let mut cluster = cluster(etcd("3.7.1"), 2, 0);
    cluster.apply(&remove(2)).unwrap();
    assert_eq!(refusal(cluster.apply(&remove(1))), Some(NoVoters));
    assert_eq!(refusal(cluster.apply(&add(member(2)))), Some(IdRemoved));
    cluster.apply(&add(Member::new(3, [url(2)]))).unwrap();
    assert_eq!(cluster.configuration().voters, ids([1, 3]));
}

#[test]
fn attributes_of_a_removed_member_are_skipped_by_etcd_and_refused_by_a_service() {
    let publish = |id| Change::UpdateAttributes { id: MemberId(id), name: "x".into(), client_urls: vec![] };
    for (rules, expected) in [(etcd("3.7.1"), None), (service("1.0.0"), Some(IdRemoved))] {
        let before = cluster(rules, 1, 0).with_removed_ids(ids([2]));
        let mut after = before.clone();
        assert_eq!(refusal(after.apply(&publish(2))), expected);
        assert_eq!(refusal(after.apply(&publish(3))), Some(IdNotFound));
        assert_eq!(after, before);
    }
}

#[test]
fn older_releases_lose_the_learner_flag_on_update() {
    let releases = [("3.4.45", true), ("3.5.30", true), ("3.5.31", false), ("3.6.11", true), ("3.6.12", false)];
    for (release, loses) in releases {
        let mut cluster = cluster(etcd(release), 2, 1);
        cluster.apply(&update(3, "http://new.test:2380")).unwrap();
        assert_eq!(cluster.configuration().learners, ids([3]));
        assert_eq!(cluster.role_conflicts(), if loses { ids([3]) } else { vec![] }, "{release}");
    }
}

#[test]
fn outgoing_voters_stay_until_the_joint_configuration_is_left() {
    let mut cluster = cluster(service("1.0.0"), 3, 1);
    cluster.apply(&joint([remove(1), demote(2), promote(4), add(member(5))])).unwrap();
    let raft = cluster.configuration();
    assert_eq!((&raft.voters, &raft.voters_outgoing), (&ids([3, 4, 5]), &ids([1, 2, 3])));
    assert_eq!((&raft.learners, &raft.learners_next), (&ids([]), &ids([2])));
    assert_eq!((cluster.voters().count(), cluster.removed_ids().len()), (5, 0));
    assert_eq!(raft.failure_tolerance(|id| id.0 != 1), Some(0), "the weaker half counts");
    assert_eq!(raft.failure_tolerance(|id| id.0 > 2), None);
    for change in [remove(3), update(3, "x"), joint([remove(3)])] {
        assert_eq!(refusal(cluster.validate(&change)), Some(InJoint));
    }

    cluster.apply(&Change::LeaveJoint {}).unwrap();
    assert_eq!(cluster.learners().map(|m| m.id).collect::<Vec<_>>(), ids([2]));
    assert_eq!((cluster.removed_ids().collect(), cluster.role_conflicts()), (ids([1]), vec![]));
    assert_eq!(refusal(cluster.validate(&Change::LeaveJoint {})), Some(NotJoint));
}

#[test]
fn invalid_service_changes() {
    let mut cluster = cluster(service("1.0.0"), 2, 1);
    for (change, expected) in [
        (joint([]), InvalidChange),
        (joint([joint([remove(1)])]), InvalidChange),
        (joint([update(1, "x")]), InvalidChange),
        (joint([remove(1), demote(1)]), InvalidChange),
        (joint([remove(1), remove(2)]), NoVoters),
        (joint([add(member(4)), add(Member::new(5, [url(4)]))]), PeerUrlExists),
        (joint([remove(1), promote(9)]), IdNotFound),
        (demote(3), NotVoter),
        (demote(2), TooManyLearners),
        (joint([demote(1), demote(2), promote(3)]), TooManyLearners),
    ] {
        assert_eq!(refusal(cluster.validate(&change)), Some(expected), "{change:?}");
    }
    cluster.apply(&Change::SetLearnerLimit { limit: 2 }).unwrap();
    cluster.apply(&demote(2)).unwrap();
    cluster.apply(&Change::SetLearnerLimit { limit: 9 }).unwrap();
    assert_eq!(refusal(cluster.validate(&demote(1))), Some(NoVoters));
}

#[test]
fn etcd_has_none_of_a_services_changes_and_3_4_no_downgrade() {
    let labels = Change::SetLabels { id: MemberId(1), labels: [].into() };
    for change in [labels, Change::SetLearnerLimit { limit: 2 }, Change::LeaveJoint {}] {
        assert_eq!(refusal(cluster(etcd("3.7.1"), 2, 0).validate(&change)), Some(Unsupported), "{change:?}");
    }
    for change in [Change::EnableDowngrade { target: version("9.9.9") }, Change::CancelDowngrade {}] {
        assert_eq!(refusal(cluster(etcd("3.4.45"), 2, 0).validate(&change)), Some(Unsupported));
        assert_eq!(cluster(etcd("3.5.0"), 2, 0).validate(&change), Ok(()), "etcd applies whatever was committed");
    }
}

#[test]
fn an_id_that_is_both_listed_and_removed_is_removed() {
    let damaged = cluster(etcd("3.7.1"), 2, 1).with_removed_ids(ids([3]));
    for change in [promote(3), remove(3), update(3, &url(4)), add(member(3))] {
        assert_eq!(damaged.validate(&change), Err(Error::IdRemoved { id: MemberId(3) }), "{change:?}");
    }
}

#[test]
fn a_member_may_keep_its_own_url_and_must_have_one() {
    let with_urls = |count| Change::UpdatePeerUrls { id: MemberId(2), peer_urls: (2..).take(count).map(url).collect() };
    let answers = [0, 1, 64, 65].map(|count| refusal(cluster(etcd("3.7.1"), 2, 0).validate(&with_urls(count))));
    assert_eq!(answers, [Some(InvalidUrl), None, None, Some(LimitExceeded)]);
}

#[test]
fn a_taken_url_is_found_in_a_list_of_any_length() {
    for count in 1..=12 {
        let change = add(Member::new(99, (2..).take(count).map(url)));
        let taken = Error::PeerUrlExists { url: url(2), owner: MemberId(2) };
        assert_eq!(cluster(etcd("3.7.1"), 2, 0).validate(&change), Err(taken), "{count} URLs");
    }
}

#[test]
fn a_cluster_stops_growing_at_1024_members() {
    let mut cluster = cluster(service("1.0.0"), 1022, 0);
    let [first, second, third] = [2001, 2002, 2003].map(|id| add(member(id)));
    assert_eq!(cluster.validate(&joint([first.clone(), second.clone()])), Ok(()));
    assert_eq!(refusal(cluster.validate(&joint([first.clone(), second.clone(), third.clone()]))), Some(LimitExceeded));
    assert_eq!([first, second, third].map(|add| refusal(cluster.apply(&add))), [None, None, Some(LimitExceeded)]);
}

#[test]
fn etcds_learner_limit_counts_learners_only() {
    for (limit, learners) in [(0, 0), (1, 0), (1, 1), (2, 1), (2, 2), (1, 2)] {
        let cluster = cluster(etcd("3.6.14").with_max_learners(limit), 1, learners);
        let expected = (learners + 1 > limit.into()).then_some(TooManyLearners);
        assert_eq!(refusal(cluster.validate(&add(member(9).learner()))), expected, "{learners} of {limit}");
        assert_eq!(cluster.validate(&add(member(9))), Ok(()));
    }
}

#[test]
fn a_service_may_not_gain_learners_beyond_its_limit() {
    let parts = [(demote(2), 1), (demote(3), 1), (add(member(9).learner()), 1), (promote(4), -1), (remove(5), -1)];
    for (limit, subset) in (0..6).flat_map(|limit| (1..32).map(move |subset| (limit, subset))) {
        let chosen = (0..).zip(&parts).filter(|(bit, _)| subset >> bit & 1 == 1);
        let (changes, gains): (Vec<Change>, Vec<i32>) = chosen.map(|(_, part)| part.clone()).unzip();
        let after = 2 + gains.iter().sum::<i32>();
        let answer = cluster(service("1.0.0").with_max_learners(limit), 3, 2).validate(&Change::EnterJoint { changes });
        assert_eq!(refusal(answer), (after > 2 && after > limit as i32).then_some(TooManyLearners), "{subset:b}");
    }
}

#[test]
fn a_joint_configuration_holds_back_only_changes_of_configuration() {
    let mut cluster = cluster(service("1.0.0"), 3, 0);
    cluster.apply(&joint([remove(3)])).unwrap();
    assert_eq!(cluster.validate(&Change::SetLabels { id: MemberId(3), labels: [].into() }), Ok(()));
}
