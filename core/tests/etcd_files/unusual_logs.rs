//! Logs that are purged, overwritten, uncommitted or rejected, and results that a log leaves open.

use raft_roster::inspect::EventStatus::{Applied, NotJudged, Overwritten, Rejected, Uncommitted};
use raft_roster::inspect::{Doubt, Event, EventStatus, History, Replay};
use raft_roster::{Change, Cluster, ClusterId, Error, Member, MemberId, Rules, Version};
use serde_json::{Value, json};

use crate::common::json;
use crate::recorded::{DataDir, data_dirs, data_dirs_of, members, replay};
use crate::records::{Writer, add_learner, add_voter, blank, promote, remove, update, v2_put};

/// The events that a client asked for, as the name of the request and the event.
fn requested(history: &History) -> Vec<(&'static str, &Event)> {
    let name = |event: &Event| match event.change.as_ref().unwrap() {
        Change::Add { .. } if event.term > 1 => Some("add"),
        Change::Promote { .. } => Some("promote"),
        Change::Remove { .. } => Some("remove"),
        Change::UpdatePeerUrls { .. } => Some("update"),
        _ => None,
    };
    history.events.iter().filter_map(|event| Some((name(event)?, event))).collect()
}

fn statuses(history: &History) -> Vec<(&'static str, EventStatus)> {
    requested(history).into_iter().map(|(name, event)| (name, event.status)).collect()
}

fn rules(release: &str) -> Rules {
    Rules::etcd(release.parse().unwrap()).unwrap()
}

fn finish_from(dir: &DataDir, base: Cluster, index: u64) -> raft_roster::Result<History> {
    let mut replay = Replay::new(None)?;
    replay.add_base(base, index);
    for (name, bytes) in dir.files("wal") {
        replay.begin_file(&name)?;
        replay.feed(&bytes)?;
    }
    replay.finish()
}

#[test]
fn rejected_changes_get_the_answers_that_etcd_gave() {
    for dir in data_dirs_of("rejected-changes") {
        let steps = json(dir.path.with_file_name("flags.json"));
        let asked = steps["history"].as_array().unwrap().iter().filter(|step| step["answer"].is_object());
        let answers: Vec<Value> = asked.map(|step| json!([step["op"], step["answer"]["body"]["message"]])).collect();
        assert_eq!(answers.len(), 9);
        for given in [None, Some(Rules::etcd(dir.release.clone()).unwrap())] {
            let history = replay(given.clone(), &[], &dir.files("wal"), 512).unwrap();
            let answer = |(name, event): (&str, &Event)| {
                assert_eq!(event.status, if event.error.is_some() { Rejected } else { Applied });
                json!([name, event.error.as_ref().map(|error| error.code().etcd_text())])
            };
            assert_eq!(requested(&history).into_iter().map(answer).collect::<Vec<_>>(), answers, "{dir}");
            // Only from 3.6 on could the limit have been another.
            let doubts = history.events.iter().filter(|event| event.doubt.is_some()).count();
            assert_eq!(doubts, usize::from(given.is_none() && dir.release.minor() >= 6), "{dir}");
        }
        let with_backend = raft_roster::inspect::read_history("dir", &mut dir.tree(), None).unwrap();
        assert!(with_backend.events.iter().all(|event| event.doubt.is_none()), "{dir}");
    }
}

#[test]
fn a_removal_without_a_quorum_is_uncommitted_and_then_overwritten() {
    for dir in data_dirs_of("uncommitted-change") {
        let history = dir.replay(512);
        assert_eq!(statuses(&history), [("remove", Uncommitted)], "{dir}");
        assert!(history.is_complete && history.last_index > history.commit_index);
    }
    for dir in data_dirs_of("overwritten-entries") {
        assert_eq!(statuses(&dir.replay(512)), [("remove", Overwritten), ("add", Applied)], "{dir}");
    }
}

#[test]
fn a_purged_log_is_judged_only_after_a_base() {
    for dir in data_dirs_of("purged-log") {
        let (snaps, wal) = (dir.files("snap"), dir.files("wal"));
        let bare = replay(None, &[], &wal, 512).unwrap();
        assert_eq!(statuses(&bare), [("add", NotJudged), ("promote", NotJudged), ("remove", NotJudged)], "{dir}");
        assert_eq!((bare.is_complete, bare.base_index, &bare.cluster), (false, None, &None));
        assert!(bare.notes[0].contains("partial"));

        let newest = replay(None, &snaps[1..], &wal, 512).unwrap();
        assert_eq!(statuses(&newest), [("add", NotJudged), ("promote", Applied), ("remove", Applied)], "{dir}");
        assert!(statuses(&dir.replay(512)).iter().all(|&(_, status)| status == Applied));

        let base = Cluster::from_v2_store(rules("3.6.0"), &dir.v2_store(&snaps[1].0)).unwrap();
        let given = finish_from(&dir, base.clone(), newest.base_index.unwrap()).unwrap();
        assert_eq!(given.events, newest.events);
        assert_eq!(given.cluster.unwrap().members(), members(&dir.expected()["members"]));
        assert_eq!(finish_from(&dir, base.clone(), 3).unwrap().cluster, None, "a base before the gap closes nothing");
        assert!(matches!(finish_from(&dir, base.with_id(ClusterId(1)), 3), Err(Error::ClusterIdMismatch { .. })));
    }
}

#[test]
fn a_member_that_joined_by_snapshot_needs_that_snapshot() {
    for dir in data_dirs_of("joined-by-snapshot").iter().filter(|dir| dir.path.ends_with("data-dir.m4")) {
        assert_eq!(statuses(&dir.replay(512)), [("promote", Applied), ("add", Applied)], "{dir}");
        let strangers = data_dirs_of("purged-log")[0].files("snap");
        let history = replay(None, &strangers, &dir.files("wal"), 512).unwrap();
        assert_eq!(statuses(&history), [("promote", NotJudged), ("add", NotJudged)], "{dir}");
        assert!(!history.is_complete && history.cluster.is_none() && history.notes[0].contains("was not used"));
    }
}

#[test]
fn no_other_recording_has_a_rejection_or_a_doubt() {
    for dir in data_dirs().iter().filter(|dir| dir.scenario != "rejected-changes") {
        let events = dir.replay(usize::MAX).events;
        assert!(events.iter().all(|event| event.error.is_none() && event.doubt.is_none()), "{dir}: {events:?}");
    }
}

fn outcomes(history: &History) -> Vec<(u64, EventStatus)> {
    history.events.iter().map(|event| (event.index, event.status)).collect()
}

fn two_voters() -> Writer {
    Writer::committed(&[add_voter(1), add_voter(2)])
}

#[test]
fn a_received_snapshot_does_not_commit_the_entries_that_it_replaces() {
    let deposed = two_voters().entry(2, 3, remove(2)).entry(2, 4, blank()).entry(2, 5, add_voter(3));
    let caught_up = [deposed.clone().snapshot(3, 4).commit(4), deposed.snapshot(3, 4).entry(3, 5, blank()).commit(5)];
    for log in caught_up {
        let history = log.replay(None).unwrap();
        assert_eq!(outcomes(&history), [(1, Applied), (2, Applied), (3, NotJudged), (5, Overwritten)]);
        assert!(!history.is_complete && history.cluster.is_none());
    }
}

#[test]
fn a_snapshot_record_that_a_crash_orphaned_changes_nothing() {
    let log = two_voters().snapshot(2, 4).entry(2, 3, remove(2)).entry(2, 4, blank()).entry(2, 5, blank()).commit(5);
    let history = log.replay(None).unwrap();
    assert_eq!((history.is_complete, outcomes(&history)), (true, vec![(1, Applied), (2, Applied), (3, Applied)]));
}

#[test]
fn logs_that_raft_cannot_have_written_are_refused() {
    let logs = [
        (two_voters().entry(1, 4, blank()), "entry 4 follows entry 2"),
        (two_voters().entry(2, 2, blank()), "after index 2 was committed"),
        (two_voters().entry(3, 3, blank()).entry(2, 4, blank()), "follows term 3"),
        (two_voters().commit(3), "the log ends at 2"),
        (two_voters().entry(1, 3, (9, Vec::new())), "unknown type 9"),
        (Writer::committed(&vec![remove(1); 50_001]), "limit of 50000"),
    ];
    for (log, cause) in logs {
        let error = log.replay(None).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn unreadable_entries_are_shown_and_users_writes_are_not() {
    let log =
        Writer::committed(&[add_voter(1), v2_put("/1/0/version", "x"), (1, vec![0xff]), v2_put("/0/version", "x")]);
    let history = log.replay(None).unwrap();
    assert_eq!(outcomes(&history), [(1, Applied), (3, Rejected), (4, Rejected)]);
    assert!(history.events[1..].iter().all(|event| event.change.is_none() && event.error.is_some()));
}

/// A cluster of this version with voter 1 and learner 2, and then these entries from index 4.
fn with_learner(version: &str, entries: &[(u64, Vec<u8>)]) -> Writer {
    Writer::committed(&[&[add_voter(1), v2_put("/0/version", version), add_learner(2)], entries].concat())
}

fn verdicts(log: &Writer, rules: Option<Rules>) -> Vec<(EventStatus, Option<Doubt>)> {
    log.replay(rules).unwrap().events[3..].iter().map(|event| (event.status, event.doubt)).collect()
}

#[test]
fn a_second_learner_is_in_doubt_until_later_entries_settle_it() {
    let doubt = Some(Doubt::LearnerLimit);
    let alone = with_learner("3.6.0", &[add_learner(3)]);
    assert_eq!(verdicts(&alone, None), [(Rejected, doubt)]);
    assert_eq!(verdicts(&alone, Some(rules("3.6.5"))), [(Rejected, None)]);
    assert_eq!(verdicts(&alone, Some(rules("3.6.5").with_max_learners(2))), [(Applied, None)]);
    assert_eq!(verdicts(&with_learner("3.5.0", &[add_learner(3)]), None), [(Rejected, None)]);

    for proof in [promote(3), v2_put("/0/members/3/attributes", r#"{"name":"m3"}"#)] {
        assert_eq!(verdicts(&with_learner("3.6.0", &[add_learner(3), proof]), None), [(Applied, None); 2]);
    }
    assert_eq!(verdicts(&with_learner("3.6.0", &[add_learner(3), remove(3)]), None), [(Applied, doubt); 2]);
    let third = with_learner("3.6.0", &[add_learner(3), add_learner(4), promote(3)]).replay(None).unwrap();
    assert!(matches!(third.events[4].error, Some(Error::TooManyLearners { limit: 2, .. })));
    // A retry within the same second has the same ID, and what follows it says nothing of the first try.
    let retried = with_learner("3.6.0", &[add_learner(3), remove(2), add_learner(3), promote(3)]);
    assert_eq!(verdicts(&retried, None), [(Rejected, doubt), (Applied, None), (Applied, None), (Applied, None)]);
}

#[test]
fn a_learners_new_url_depends_on_the_patch_level() {
    let doubt = Some(Doubt::PatchLevel);
    let log = |version| with_learner(version, &[update(2), promote(2)]);
    assert_eq!(verdicts(&log("3.4.0"), None), [(Applied, None), (Rejected, None)]);
    assert_eq!(verdicts(&log("3.5.0"), None), [(Applied, doubt); 2]);
    assert_eq!(verdicts(&log("3.5.0"), Some(rules("3.5.30"))), [(Applied, None), (Rejected, None)]);
    assert_eq!(verdicts(&log("3.5.0"), Some(rules("3.5.31"))), [(Applied, None); 2]);
    assert_eq!(verdicts(&log("3.7.0"), None), [(Applied, None); 2]);
    assert_eq!(verdicts(&with_learner("3.5.0", &[update(1)]), None), [(Applied, None)]);

    for (release, promotion) in [("3.5.30", Rejected), ("3.5.31", Applied)] {
        let founders = [Member::new(1, ["http://m1:2380"]), Member::new(2, ["http://m2:2380"]).learner()];
        let mut later = Cluster::from_members(rules(release), founders).unwrap();
        let id = MemberId(2);
        later.apply(&Change::UpdatePeerUrls { id, peer_urls: vec!["http://moved:2380".into()] }).unwrap();
        assert_eq!(later.apply(&Change::Promote { id }).is_ok(), promotion == Applied);
        let mut replay = Replay::new(None).unwrap();
        replay.add_base(later, 5);
        replay.begin_file("log").and_then(|()| replay.feed(&log("3.5.0").bytes)).unwrap();
        let last = replay.finish().unwrap().events.pop().unwrap();
        assert_eq!((last.status, last.doubt), (promotion, None), "a later state settles it");
    }
}

#[test]
fn misuse_is_an_error() {
    assert!(matches!(Replay::new(Some(Rules::service(Version::new(1, 0, 0)))), Err(Error::InvalidArgument { .. })));
    assert!(matches!(Replay::new(None).unwrap().feed(b"x"), Err(Error::InvalidArgument { .. })));
    assert!(matches!(Replay::new(None).unwrap().finish(), Err(Error::InvalidArgument { .. })));
}
