//! Cluster versions, downgrades, and the checks of a binary.

use raft_roster::ErrorCode::*;
use raft_roster::*;

use crate::demo::*;

/// Two voters and a learner, at a version (or `""`) and with a downgrade target (or `""`).
fn at(rules: Rules, current: &str, target: &str) -> Cluster {
    let cluster = cluster(rules, 2, 1);
    let cluster = if current.is_empty() { cluster } else { cluster.with_version(version(current)) };
    if target.is_empty() { cluster } else { cluster.with_downgrade_target(version(target)) }
}

/// Members 1 to 3 report these, or nothing for `""`.
fn reporting(versions: [&str; 3], report: fn(Observation, Version) -> Observation) -> Observations {
    let known = (1..).zip(versions).filter(|(_, text)| !text.is_empty());
    Observations::new(known.map(|(id, text)| report(Observation::up(id), version(text)))).with_leader(MemberId(1))
}

fn running(binaries: [&str; 3]) -> Observations {
    reporting(binaries, Observation::with_binary_version)
}

#[test]
fn valid_changes() {
    let targets = ["2.5.0", "3.3.0", "3.4.9", "3.5.9", "3.7.0", "4.0.0"];
    let valid = |rules: Rules| targets.map(|to| rules.is_valid_version_change(&version("3.5.0"), &version(to)));
    assert_eq!(valid(etcd("3.6.14")), [false, false, true, false, true, false]);
    assert_eq!(valid(etcd("3.4.45")), [false, false, false, false, true, false]);
    assert_eq!(valid(etcd("3.4.45").with_next_cluster_version_compatible(true)), valid(etcd("3.5.0")));
    assert_eq!(valid(service("1.0.0")), [true, true, true, false, true, true]);
}

#[test]
fn deciding_the_cluster_version() {
    let flagged = etcd("3.4.45").with_next_cluster_version_compatible(true);
    for (rules, current, target, binaries, expected) in [
        (etcd("3.6.1"), "", "", ["3.6.1", "3.6.2", "3.5.9"], "3.5.0"),
        (etcd("3.6.1"), "", "", ["3.6.1", "3.6.2", ""], "3.0.0"),
        (etcd("3.6.1"), "3.5.0", "", ["3.6.1", "3.6.2", ""], ""),
        (etcd("3.6.1"), "3.5.0", "", ["3.6.1", "3.6.2", "3.5.9"], ""),
        (etcd("3.6.1"), "3.0.0", "", ["", "3.6.2", "3.7.0"], "3.6.0"),
        (etcd("3.6.1"), "3.6.0", "", ["3.6.1", "3.6.2", "3.5.9"], ""),
        (etcd("3.6.1"), "3.6.0", "3.5.0", ["3.6.1", "3.6.2", "3.6.3"], "3.5.0"),
        (etcd("3.6.1"), "3.6.0", "3.5.0", ["3.6.1", "3.6.2", "3.5.9"], ""),
        (etcd("3.6.1"), "3.4.0", "3.5.0", ["3.6.1", "3.6.2", "3.6.3"], ""),
        (etcd("3.6.1"), "3.5.0", "3.5.0", ["3.6.1", "3.6.2", "3.6.3"], ""),
        (etcd("3.5.9"), "3.5.0", "", ["3.5.9", "3.5.9", "3.4.45"], "3.4.0"),
        (etcd("3.5.9"), "3.5.0", "3.4.0", ["3.5.9", "3.5.9", "3.5.9"], ""),
        (etcd("3.5.9"), "3.4.0", "3.4.0", ["3.5.9", "3.5.9", "3.5.9"], "3.5.0"),
        (etcd("3.4.45"), "3.5.0", "", ["3.4.45", "3.5.9", "3.5.9"], ""),
        (flagged, "3.5.0", "", ["3.4.45", "3.5.9", "3.5.9"], "3.4.0"),
        (service("2.1.0"), "", "", ["2.1.0", "2.1.0", ""], ""),
        (service("2.1.0"), "1.9.0", "", ["2.1.0", "2.3.0", "3.0.0"], "2.1.0"),
        (service("2.1.0"), "2.1.0", "0.4.0", ["2.1.0", "2.1.0", "2.1.0"], "0.4.0"),
    ] {
        let cluster = at(rules, current, target);
        let decided = cluster.decide_version(&running(binaries));
        assert_eq!(decided.as_ref().map(Version::to_string).unwrap_or_default(), expected, "{cluster} on {binaries:?}");
        let due = decided.map(|version| Change::SetVersion { version });
        assert_eq!(cluster.due_change(&running(binaries)), due);
        assert_eq!(cluster.due_change(&running(binaries).with_leader(MemberId(2))), None);
        assert!(due.is_none_or(|change| cluster.check(&change, &running(binaries)).is_ok()));
    }
}

#[test]
fn a_version_cannot_be_proposed_past_a_members_binary() {
    for rules in [etcd("3.6.1"), service("3.6.1")] {
        let set = |to, binaries| {
            refusal(
                at(rules.clone(), "3.5.0", "").check(&Change::SetVersion { version: version(to) }, &running(binaries)),
            )
        };
        assert_eq!(set("3.6.0", ["3.6.1", "3.6.1", "3.5.9"]), Some(BinaryTooOld));
        assert_eq!(set("3.6.0", ["3.6.1", "3.6.1", ""]), Some(NotObserved));
        assert_eq!(set("3.6.1", ["3.6.1"; 3]), Some(InvalidChange));
        assert_eq!(set("3.4.0", ["3.6.1"; 3]), Some(InvalidVersionChange));
    }
}

#[test]
fn a_downgrade_ends_on_cluster_versions_in_3_5_and_on_binaries_later() {
    let lowered = reporting(["3.4.0"; 3], Observation::with_cluster_version);
    assert!(at(etcd("3.5.9"), "3.4.0", "3.4.0").is_downgrade_finished(&lowered));
    assert!(!at(etcd("3.5.9"), "3.5.0", "3.4.0").is_downgrade_finished(&running(["3.4.45"; 3])));
    for rules in [etcd("3.6.1"), service("3.6.1")] {
        let due = |binaries| at(rules.clone(), "3.6.0", "3.6.0").due_change(&running(binaries));
        assert_eq!(due(["3.6.1", "3.6.2", "3.6.3"]), Some(Change::CancelDowngrade {}));
        assert_eq!([due(["3.6.1", "3.6.2", "3.7.0"]), due(["3.6.1", "3.6.2", ""])], [None, None]);
    }
}

#[test]
fn enabling_and_cancelling_a_services_downgrade() {
    let enable = |cluster: Cluster, to| refusal(cluster.validate(&Change::EnableDowngrade { target: version(to) }));
    assert_eq!(enable(at(service("2.1.0"), "", ""), "1.0.0"), Some(NoClusterVersion));
    assert_eq!(enable(at(service("2.1.0"), "2.1.0", ""), "2.1.0"), Some(InvalidDowngradeTarget));
    assert_eq!(enable(at(service("2.1.0"), "2.1.0", "2.0.0"), "1.0.0"), Some(DowngradeInProgress));
    assert_eq!(enable(at(service("2.1.0"), "2.1.0", ""), "1.0.0"), None);
    assert_eq!(refusal(at(service("2.1.0"), "2.1.0", "").validate(&Change::CancelDowngrade {})), Some(NoDowngrade));
}

#[test]
fn a_binary_at_start_up() {
    let flagged = |release| etcd(release).with_next_cluster_version_compatible(true);
    for (rules, current, target, expected) in [
        (etcd("3.5.9"), "", "", None),
        (etcd("3.7.1"), "3.5.0", "", None),
        (etcd("3.5.9"), "3.6.0", "", Some(BinaryTooOld)),
        (etcd("3.5.9"), "3.6.0", "3.5.0", None),
        (etcd("3.5.9"), "3.5.0", "3.4.0", Some(BinaryNotDowngradeTarget)),
        (etcd("3.6.1"), "3.7.0", "3.6.0", Some(BinaryTooOld)),
        (etcd("3.6.1"), "3.5.0", "3.5.0", None),
        (etcd("3.4.45"), "3.5.0", "3.4.0", Some(BinaryTooOld)),
        (flagged("3.4.45"), "3.5.0", "", None),
        (flagged("3.4.45"), "3.6.0", "", Some(BinaryTooOld)),
        (flagged("3.4.30"), "3.5.0", "", Some(BinaryTooOld)),
        (service("1.9.9"), "2.0.0", "1.9.0", Some(BinaryTooOld)),
    ] {
        let cluster = at(rules, current, target);
        assert_eq!(refusal(cluster.check_binary()), expected, "{:?} in {cluster}", cluster.rules());
    }
}

#[test]
fn a_binary_on_joining() {
    for (rules, target, reported, accepted) in [
        (etcd("3.6.1"), "", ["9.9.0", "3.5.0", ""], true),
        (etcd("3.6.1"), "", ["3.6.0", "", ""], false),
        (etcd("3.6.1"), "", ["", "3.6.0", "3.7.0"], false),
        (etcd("3.6.1"), "", ["", "2.3.0", ""], false),
        (etcd("3.5.9"), "3.5.0", ["", "3.6.0", ""], true),
        (etcd("3.5.9"), "3.5.0", ["", "3.5.0", ""], false),
        (etcd("3.4.45").with_next_cluster_version_compatible(true), "", ["", "3.5.0", ""], true),
        (etcd("3.4.45"), "3.4.0", ["", "3.4.0", ""], true),
        (service("2.0.1"), "0.1.0", ["", "0.1.0", "2.0.0"], true),
        (service("2.0.1"), "", ["", "2.1.0", ""], false),
    ] {
        let answer = at(rules, "", target).check_join(&reporting(reported, Observation::with_cluster_version));
        assert_eq!(refusal(answer), (!accepted).then_some(IncompatibleCluster), "{reported:?}");
    }
    let observations = reporting(["3.5.0"; 3], Observation::with_cluster_version);
    assert_eq!(refusal(cluster(etcd("3.6.1"), 1, 2).check_join(&observations)), Some(TooManyLearners));
    for (rules, learners) in [(etcd("3.6.1"), 1), (etcd("3.5.9"), 2), (service("3.6.1"), 2)] {
        assert_eq!(cluster(rules, 1, learners).check_join(&observations), Ok(()));
    }
}

#[test]
fn features_follow_the_cluster_version_and_go_off_for_a_downgrade() {
    let enabled = |current, target| at(service("2.1.0"), current, target).is_feature_enabled(&version("2.0.0"));
    assert_eq!([enabled("", ""), enabled("1.9.0", ""), enabled("2.1.0", "1.9.0")], [false; 3]);
    assert_eq!([enabled("2.0.0", ""), enabled("2.1.0", "2.0.0")], [true; 2]);
    let capable = |release, current| !at(etcd(release), current, "").etcd_capabilities().is_empty();
    assert_eq!([capable("3.6.1", ""), capable("3.6.1", "3.0.0"), capable("3.4.45", "3.5.0")], [true; 3]);
    assert_eq!([capable("3.6.1", "3.7.0"), capable("3.6.1", "2.3.0"), capable("3.6.1", "3.5.1")], [false; 3]);
    assert_eq!(at(etcd("3.6.1"), "3.6.0", "").etcd_capabilities(), ["auth", "v3rpc"]);
    assert!(at(service("3.6.1"), "3.6.0", "").etcd_capabilities().is_empty());
}

#[test]
fn the_storage_version_follows_the_cluster_version() {
    let next = |rules, current, stored: &str, log_needs: &str| {
        let next =
            at(rules, current, "").next_storage_version(stored.parse().ok().as_ref(), log_needs.parse().ok().as_ref());
        next.map(|next| next.map(|version| version.to_string()).unwrap_or_default()).map_err(|error| error.code())
    };
    assert_eq!(next(etcd("3.7.1"), "3.7.0", "3.5.0", ""), Ok("3.6.0".into()));
    assert_eq!(next(etcd("3.7.1"), "3.6.0", "3.7.0", "3.6.0"), Ok("3.6.0".into()));
    assert_eq!(next(etcd("3.7.1"), "3.6.0", "3.7.0", "3.7.0"), Err(LogTooNew));
    assert_eq!(next(etcd("3.6.1"), "3.6.0", "3.7.0", ""), Err(UnsupportedStorageVersion));
    for (release, current, stored) in [("3.7.1", "3.0.0", "3.5.0"), ("3.7.1", "3.7.0", ""), ("3.5.9", "3.5.0", "3.6.0")]
    {
        assert_eq!(next(etcd(release), current, stored, ""), Ok("".into()));
    }
    assert_eq!(next(service("3.0.0"), "3.0.0", "", ""), Ok("3.0.0".into()));
    assert_eq!(next(service("3.0.0"), "1.2.0", "3.0.0", ""), Ok("1.2.0".into()));
    assert_eq!(next(etcd("3.7.1"), "3.5.0", "3.7.0", ""), Ok("3.6.0".into()));
}

#[test]
fn etcds_storage_version_record_comes_with_3_6_and_goes_with_3_5() {
    let mut replica = Replica::founded(etcd("3.6.1"), Dialect::Etcd);
    let mut move_to = |changes: &[Change]| {
        for change in changes {
            let proposal = replica.machine.propose(change.clone(), &running(["3.6.1"; 3]), RequestId(1)).unwrap();
            assert_eq!(replica.commit(&proposal).status, Status::Applied);
        }
        let prepared = replica.machine.prepare_storage_version(None).unwrap().unwrap();
        let next = prepared.storage_version().unwrap();
        let _ = replica.machine.persist(prepared, &mut replica.storage).unwrap();
        assert_eq!(replica.reopened().storage_version(), Some(next));
        assert!(replica.machine.prepare_storage_version(None).unwrap().is_none());
        replica.storage.records().into_iter().find(|record| record.key == "storageVersion").map(|record| record.value)
    };
    assert_eq!(move_to(&[Change::SetVersion { version: version("3.6.0") }]), Some(b"3.6.0".into()));
    let down = [Change::EnableDowngrade { target: version("3.5.0") }, Change::SetVersion { version: version("3.5.0") }];
    assert_eq!(move_to(&down), None);
}

#[test]
fn a_downgrade_permits_only_the_fall_to_its_target() {
    let set = |current, target, to| {
        refusal(at(service("2.1.0"), current, target).validate(&Change::SetVersion { version: version(to) }))
    };
    assert_eq!(set("2.1.0", "1.9.0", "1.9.0"), None);
    let refused = [set("2.1.0", "1.9.0", "2.0.0"), set("2.1.0", "1.9.0", "2.2.0"), set("1.8.0", "1.9.0", "1.9.0")];
    assert_eq!(refused, [Some(InvalidVersionChange); 3]);
}

#[test]
fn etcd_checks_a_downgrade_when_it_is_asked_for() {
    let ask = |release, target, change| refusal(at(etcd(release), "3.5.0", target).check(&change, &seen(&[])));
    for (to, expected) in
        [("3.4.0", None), ("3.4.1", Some(InvalidDowngradeTarget)), ("3.3.0", Some(InvalidDowngradeTarget))]
    {
        assert_eq!(ask("3.5.9", "", Change::EnableDowngrade { target: version(to) }), expected, "{to}");
    }
    let cancel = |release, target| ask(release, target, Change::CancelDowngrade {});
    assert_eq!([cancel("3.5.9", ""), cancel("3.5.9", "3.4.0"), cancel("3.6.1", "")], [Some(NoDowngrade), None, None]);
}

#[test]
fn only_etcds_first_version_and_a_fall_need_no_word_from_the_members() {
    let set = |rules, current, target, to| {
        refusal(at(rules, current, target).check(&Change::SetVersion { version: version(to) }, &running([""; 3])))
    };
    assert_eq!([set(etcd("3.6.1"), "", "", "3.0.0"), set(etcd("3.6.1"), "3.6.0", "3.5.0", "3.5.0")], [None; 2]);
    assert_eq!([set(etcd("3.6.1"), "", "", "3.6.0"), set(service("3.6.1"), "", "", "3.0.0")], [Some(NotObserved); 2]);
}

#[test]
fn a_member_knows_its_own_cluster_version_and_no_other() {
    let finished = |reported| {
        at(etcd("3.5.9"), "3.4.0", "3.4.0")
            .is_downgrade_finished(&reporting(reported, Observation::with_cluster_version))
    };
    assert_eq!([finished(["", "3.4.0", "3.4.0"]), finished(["3.4.0", "", "3.4.0"])], [true, false]);
}

#[test]
fn the_log_holds_back_only_a_fall_of_the_storage_version() {
    let next =
        |stored| at(etcd("3.7.1"), "3.6.0", "").next_storage_version(Some(&version(stored)), Some(&version("3.7.0")));
    assert_eq!([next("3.5.0"), next("3.6.0")], [Ok(Some(version("3.6.0"))), Ok(None)]);
    assert_eq!(refusal(next("3.4.0")), Some(UnsupportedStorageVersion));
}
