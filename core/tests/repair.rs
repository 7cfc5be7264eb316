//! The rules of standing repair, one by one. `live/repair` runs them together, under faults.

mod notation;

use notation::{from, id, sources, url};
use raft_roster::inspect::{
    CauseCode, DeclaredMember, Goal, RepairKind, RepairKind::*, RepairPolicy, RepairTurn, next_repair,
};
use serde_json::{Value, json};

/// A watcher that looks every 5 seconds, with the default times.
struct Watcher {
    policy: RepairPolicy,
    last: Option<RepairTurn>,
    now_s: u64,
}

/// The leader comes first. It hears from all but those that are down or unstarted.
fn look(cluster: &str) -> Value {
    let mut sources = sources(cluster, "3.6.14");
    let peers = |is_silent: bool| -> Value {
        let words = cluster.split(' ').filter(|word| *word != "|" && word.contains(['!', '?']) == is_silent);
        words.map(|word| json!(id(&word[..1]))).collect()
    };
    (sources["endpoints"][0]["heard_peers"], sources["endpoints"][0]["silent_peers"]) = (peers(false), peers(true));
    sources
}

impl Watcher {
    /// Each seat is a letter, and perhaps the digit of its zone.
    fn new(members: &str, spares: &str) -> Self {
        let seat = |word: &str| {
            let mut seat = DeclaredMember::new(&word[..1], [url(&word[..1])]);
            seat.zone = (word.len() > 1).then(|| word[1..].into());
            seat
        };
        let mut policy = RepairPolicy::default();
        policy.declared.members = members.split_whitespace().map(seat).collect();
        policy.declared.spares = spares.split_whitespace().map(seat).collect();
        Self { policy, last: None, now_s: 0 }
    }

    /// The repairs that come due while the cluster stays like this, each with its second.
    fn watch(&mut self, sources: &Value, seconds: u64) -> Vec<(u64, RepairKind, Goal)> {
        let (evidence, start_s) = (from(sources.clone()), self.now_s);
        let mut repairs = Vec::new();
        while self.now_s < start_s + seconds {
            let memory = self.last.as_ref().map_or("", |turn| &turn.memory);
            let turn = next_repair(&evidence, &self.policy, memory, self.now_s * 1000).unwrap();
            repairs.extend(turn.repair.iter().map(|it| (self.now_s - start_s, it.kind, it.plan.goal.clone())));
            (self.last, self.now_s) = (Some(turn), self.now_s + 5);
        }
        repairs
    }

    fn kinds(&mut self, cluster: &str, seconds: u64) -> Vec<RepairKind> {
        let mut kinds: Vec<RepairKind> = self.watch(&look(cluster), seconds).into_iter().map(|it| it.1).collect();
        kinds.dedup();
        kinds
    }

    fn holds(&self, code: CauseCode) -> bool {
        self.last.as_ref().unwrap().causes.iter().any(|cause| cause.code == code)
    }
}

fn join(name: &str) -> Goal {
    Goal::Add { newcomer: format!("{name}={}", url(name)) }
}

#[test]
fn a_dead_voter_is_restarted_ever_more_slowly_and_removed_only_after_ten_minutes() {
    let repairs = Watcher::new("a b c", "").watch(&look("a* b c!"), 660);
    let times: Vec<(u64, RepairKind)> = repairs.iter().map(|it| (it.0, it.1)).collect();
    // After each attempt comes one look, and then a pause of 15, 30, 60, 120 or 240 seconds.
    let restarts = [15, 35, 70, 135, 260, 505].map(|second| (second, Restart));
    assert_eq!((&times[..6], times[6]), (&restarts[..], (630, RemoveVoter)));
    assert_eq!(repairs[6].2, Goal::Remove { member: id("c").to_string() });
}

#[test]
fn nothing_is_done_without_proof_of_death_or_without_a_quorum() {
    let with = |key: &str, value: Value| {
        let mut sources = look("a* b c!");
        sources["endpoints"][0]["silent_peers"] = json!([]);
        sources["endpoints"][0][key] = value;
        sources
    };
    let mut cut_off = look("a* b c!");
    cut_off["endpoints"][2] = look("a b c")["endpoints"][2].clone();
    let mut locked = look("a* b c!");
    locked["lock"] = json!({ "holder": "a drain" });
    for (sources, code) in [
        (with("heard_peers", json!([id("c")])), CauseCode::NotProvenDead),
        (with("heard_peers", json!([])), CauseCode::NotProvenDead),
        (cut_off, CauseCode::NotProvenDead),
        (look("a b! c!"), CauseCode::QuorumLost),
        (look("a* b c! x"), CauseCode::NotDeclared),
        (locked, CauseCode::Locked),
    ] {
        let mut watcher = Watcher::new("a b c", "s");
        assert_eq!((watcher.watch(&sources, 700), watcher.holds(code)), (vec![], true), "{code:?}");
    }
}

#[test]
fn a_return_that_lasts_begins_the_count_again_and_a_crash_loop_does_not() {
    for (back_s, is_removed) in [(10, true), (25, false)] {
        let mut watcher = Watcher::new("a b c", "");
        watcher.kinds("a* b c!", 400);
        watcher.kinds("a* b c", back_s);
        assert_eq!(watcher.kinds("a* b c!", 400).contains(&RemoveVoter), is_removed);
    }
}

#[test]
fn only_the_time_in_which_repair_could_act_counts() {
    let mut watcher = Watcher::new("a b c", "");
    watcher.kinds("a* b c!", 5);
    watcher.now_s += 86_400;
    assert_eq!(watcher.kinds("a* b c!", 300), [Restart]);

    let mut locked = look("a* b c!");
    locked["lock"] = json!({ "holder": "a drain" });
    watcher.watch(&locked, 700);
    assert_eq!(watcher.kinds("a* b c!", 200), [Restart]);

    let mut watcher = Watcher::new("a b c", "");
    watcher.kinds("a* b c! x", 700);
    assert_eq!(watcher.kinds("a* b c!", 580), [Restart]);
}

#[test]
fn replacements_stop_at_the_limit_until_an_hour_has_passed() {
    let mut watcher = Watcher::new("a b c", "s");
    watcher.policy.max_replacements = Some(1);
    watcher.kinds("a* b c!", 5);
    assert_eq!(watcher.kinds("a* s b!", 3_590), [Restart]);
    assert!(watcher.holds(CauseCode::ReplacementLimit));
    assert!(watcher.kinds("a* s b!", 40).contains(&RemoveVoter));
}

#[test]
fn a_voter_stays_if_no_newcomer_could_take_its_place() {
    let mut watcher = Watcher::new("a b c", "");
    assert_eq!(watcher.kinds("a* b c! | x", 700), [Restart]);
    assert!(watcher.holds(CauseCode::TooManyLearners));
    assert!(Watcher::new("a b c d e", "").kinds("a* b c d! e!", 750).contains(&RemoveVoter));
}

#[test]
fn a_vacancy_is_filled_in_place_and_then_by_a_spare_that_keeps_the_zones_spread() {
    let mut watcher = Watcher::new("a1 b2 c3", "s1 t3");
    assert_eq!(watcher.watch(&look("a* b"), 20), [(15, Join, join("c"))]);
    assert_eq!(watcher.kinds("a* b | c?", 20), [RemoveLearner]);
    assert_eq!(watcher.watch(&look("a* b"), 20), [(15, Join, join("t"))]);

    let mut watcher = Watcher::new("a1 b2 c3", "s1");
    assert!(watcher.watch(&look("a* b"), 300).iter().all(|repair| repair.2 == join("c")));
    let mut watcher = Watcher::new("a1 b1 c2 d2 e3", "s3 t4");
    let goals: Vec<Goal> = watcher.watch(&look("a* b c e"), 60).into_iter().map(|repair| repair.2).collect();
    assert_eq!(goals, [join("d"), join("t"), join("s")]);
}

#[test]
fn only_a_stable_learner_with_a_vote_to_take_is_promoted() {
    assert_eq!(Watcher::new("a b c", "").watch(&look("a* b | c"), 20), [(15, Promote, join("c"))]);
    for cluster in ["a* b | c~", "a* b | x", "a* b c | s", "a* b s"] {
        assert_eq!(Watcher::new("a b c", "s").kinds(cluster, 700), [], "{cluster}");
    }
    let mut unheard = look("a* b | c");
    unheard["endpoints"][0]["heard_peers"] = json!([]);
    assert_eq!(Watcher::new("a b c", "").watch(&unheard, 60), []);
}

#[test]
fn an_orphaned_learner_is_removed_and_a_nameless_voter_is_never_started_empty() {
    for (cluster, kind) in [("a* b c | x?", RemoveLearner), ("a* b c | s!", RemoveLearner), ("a* b c?", RemoveVoter)] {
        let repairs = Watcher::new("a b c", "s").watch(&look(cluster), 605);
        assert_eq!(Vec::from_iter(repairs.iter().map(|it| (it.0, it.1))), [(600, kind)], "{cluster}");
    }
}

#[test]
fn a_malformed_policy_or_memory_is_refused() {
    let error =
        |policy: &RepairPolicy, memory| next_repair(&Default::default(), policy, memory, 0).unwrap_err().to_string();
    let mut policy = Watcher::new("a b c", "").policy;
    assert!(error(&policy, "{\"members\": 1").contains("memory of repair"));
    policy.dead_after_ms = Some(1);
    assert!(error(&policy, "").contains("time to settle"));
    assert!(error(&RepairPolicy::default(), "").contains("lists no member"));
}
