//! One run at a time. The world itself fails a test in which two members are to be stopped at once.

use raft_roster::MemberId;
use raft_roster::inspect::{Action, Answer, CauseCode, EndingCode, Goal, Question, Stage, check, status};

use crate::world::{Run, World};
use crate::{members, remove, seeds, troubled, until_yours, upgrade, voters};

fn begin(world: &World, goal: &Goal, holder: &str) -> Run {
    world.begin(goal, |options| (options.holder, options.ask_again) = (Some(holder.into()), true))
}

/// A run that has ordered a swap, which the operator is slow to make.
fn halfway(world: &mut World) -> Run {
    world.delay_ms = 50_000;
    let mut runs = [begin(world, &upgrade(), "first")];
    world.drive(&mut runs, until_yours);
    let [run] = runs;
    run
}

#[test]
fn a_rollout_and_a_rollback_never_work_at_once() {
    let mut turned_away = 0;
    for seed in seeds() {
        let mut world = troubled(seed);
        world.delay_ms = 8_000;
        let goals = [upgrade(), Goal::Version { version: "3.6.13".into() }];
        let mut runs = [begin(&world, &goals[0], "rollout"), begin(&world, &goals[1], "rollback")];
        world.drive(&mut runs, |runs| runs.iter().any(|run| run.ending.is_some()));
        let (ended, other) = if runs[0].ending.is_some() { (&runs[0], &runs[1]) } else { (&runs[1], &runs[0]) };
        assert!(ended.asked.is_empty() || other.told(Stage::Yours).is_empty(), "seed {seed}");
        let ending = ended.ending.as_ref().unwrap();
        if ending.code == EndingCode::Locked {
            assert!(ending.summary.contains("held by roll"), "seed {seed}");
            turned_away += 1;
        }
    }
    assert!(turned_away > seeds().len() / 2, "{turned_away}");
}

#[test]
fn a_run_keeps_the_lock_through_a_bad_network_and_leaves_no_key() {
    for seed in seeds() {
        let mut world = troubled(seed);
        let is_met = (0..20).any(|_| {
            let (ending, _) = world.finish(begin(&world, &members(&[2, 3, 4]), "run"));
            assert!(matches!(ending.code, EndingCode::GoalMet | EndingCode::NoPlan), "{seed}: {}", ending.summary);
            ending.code == EndingCode::GoalMet
        });
        assert!(is_met && world.store.key.is_none(), "seed {seed}");
        assert_eq!(voters(&world), ["n2", "n3", "n4"]);
    }
}

#[test]
fn only_the_stop_that_the_holder_has_ordered_is_safe() {
    let mut world = World::new("3.6.14", 3, 0);
    let _run = halfway(&mut world);
    let (ordered, evidence) = (world.due_stops()[0], world.look(&mut world.observer()));
    let lock = status(&evidence, &Default::default()).unwrap().lock.unwrap();
    assert_eq!((lock.holder.as_str(), lock.stopping), ("first", vec![ordered]));
    for id in 1..=3 {
        let verdict =
            check(&evidence, &Question::Stop { members: vec![format!("n{id}")] }, &Default::default()).unwrap();
        let causes: Vec<CauseCode> = verdict.causes.iter().map(|cause| cause.code).collect();
        let expected =
            if MemberId(id) == ordered { (Answer::Fine, vec![]) } else { (Answer::Blocked, vec![CauseCode::Locked]) };
        assert_eq!((verdict.answer, causes), expected);
    }
}

#[test]
fn a_run_whose_key_is_deleted_withdraws_its_order_and_ends() {
    let mut world = World::new("3.6.14", 3, 0);
    let run = halfway(&mut world);
    world.store.delete();
    let (ending, _) = world.finish(run);
    assert_eq!((ending.code, ending.answer, world.due_stops()), (EndingCode::LockLost, Answer::Blocked, vec![]));
}

#[test]
fn the_lock_of_a_killed_run_is_waited_out_or_taken_over_by_its_name() {
    for (holder, waits) in [("second", true), ("first", false)] {
        let mut world = World::new("3.6.14", 3, 0);
        drop(halfway(&mut world));
        let (ending, run) = world.finish(begin(&world, &remove(3), holder));
        assert_eq!(run.news.iter().any(|news| news.detail.contains("held by first")), waits);
        assert!(ending.code == EndingCode::GoalMet && world.store.key.is_none());
    }
}

#[test]
fn a_write_that_etcd_refuses_is_told_before_the_plan_is_confirmed() {
    for refusal in ["etcdserver: mvcc: database space exceeded", "etcdserver: permission denied"] {
        let mut world = World::new("3.6.14", 3, 0);
        world.store.refusal = Some(refusal);
        let mut runs = [begin(&world, &remove(3), "run")];
        world.drive(&mut runs, |runs| !runs[0].news.is_empty());
        let [run] = runs;
        assert!(run.asked.is_empty() && run.news[0].stage == Stage::Unlocked && run.news[0].detail.contains(refusal));
        assert_eq!(world.finish(run).0.code, EndingCode::GoalMet);
    }
}

#[test]
fn a_run_of_one_step_gives_way_to_the_holder() {
    let mut world = World::new("3.6.14", 3, 0);
    let _run = halfway(&mut world);
    let (ending, _) = world.finish(world.begin(&remove(3), |options| options.one_step = true));
    assert_eq!((ending.code, ending.retry_after_ms.is_some(), voters(&world).len()), (EndingCode::Locked, true, 3));
}

#[test]
fn a_run_until_the_operators_step_ends_with_that_step() {
    for (goal, action) in
        [(members(&[1, 2, 3, 4]), Action::Start), (remove(3), Action::Stop), (upgrade(), Action::SwapBinary)]
    {
        let mut world = World::new("3.6.14", 3, 0);
        let (ending, run) = world.finish(world.begin(&goal, |options| options.until_yours = true));
        assert_eq!((ending.code, ending.plan.steps[0].action), (EndingCode::Yours, action));
        assert_eq!((run.told(Stage::Yours).len(), run.told(Stage::Withdrawn)), (1, vec![]));
    }
}

#[test]
fn a_run_can_stop_while_rollback_is_still_plain() {
    let mut world = World::new("3.6.14", 3, 0);
    let (ending, run) = world.finish(world.begin(&upgrade(), |options| options.no_irreversible = true));
    assert_eq!((ending.code, run.told(Stage::Yours).len()), (EndingCode::Irreversible, 2));
    assert_eq!(world.sim.cluster().version().unwrap().minor(), 6);
}

#[test]
fn of_drains_that_ask_at_once_only_one_gets_a_yes() {
    let mut granted = 0;
    for seed in seeds() {
        let mut world = troubled(seed);
        let verdicts = world.reserve(&["n1", "n2", "n3"], 600_000);
        let yeses = verdicts.iter().filter(|verdict| verdict.answer == Answer::Fine).count();
        assert!(yeses <= 1 && (yeses == 0 || world.store.key.is_some()), "seed {seed}");
        granted += yeses;
    }
    assert!(granted > seeds().len() / 2, "{granted}");
}

#[test]
fn a_reservation_keeps_others_out_until_it_lapses() {
    let mut world = World::new("3.6.14", 3, 0);
    let reserve = |world: &mut World, member| world.reserve(&[member], 60_000)[0].answer;
    assert_eq!(["n2", "n3", "n2"].map(|it| reserve(&mut world, it)), [Answer::Fine, Answer::Blocked, Answer::Fine]);
    assert_eq!(world.finish(begin(&world, &upgrade(), "run")).0.code, EndingCode::Locked);
    world.sim.advance_to(world.sim.now_ms() + 45_000).unwrap();
    assert_eq!(reserve(&mut world, "n3"), Answer::Fine);
}

#[test]
fn a_reservation_that_etcd_refuses_is_no_yes() {
    let mut world = World::new("3.6.14", 3, 0);
    world.store.refusal = Some("etcdserver: mvcc: database space exceeded");
    let verdict = world.reserve(&["n2"], 60_000).remove(0);
    assert_eq!((verdict.answer, verdict.causes[0].code), (Answer::Unknown, CauseCode::LockUnavailable));
}

#[test]
fn a_drain_gets_no_yes_from_a_run_that_is_stopping_the_same_member() {
    let mut world = World::new("3.6.14", 3, 0);
    let run = halfway(&mut world);
    let ordered = run.told(Stage::Yours)[0].1.unwrap().to_string();
    let verdict = world.reserve(&[&ordered], 60_000).remove(0);
    assert_eq!(verdict.answer, Answer::Blocked);
    assert!(verdict.reasons[0].contains("held by first"), "{:?}", verdict.reasons);
}

#[test]
fn a_lock_that_may_not_be_read_is_assumed_free_and_never_reserved() {
    let mut world = World::new("3.6.14", 3, 0);
    let assumes_it_free = |world: &mut World| {
        let (evidence, stop) = (world.look(&mut world.observer()), Question::Stop { members: vec!["n2".into()] });
        let verdict = check(&evidence, &stop, &Default::default()).unwrap();
        assert_eq!(verdict.answer, Answer::Fine);
        verdict.assumed.iter().any(|it| it.message.contains("could not be read"))
    };
    assert!(!assumes_it_free(&mut world));
    (world.store.refusal, world.store.refuses_reads) = (Some("etcdserver: permission denied"), true);
    assert!(assumes_it_free(&mut world));
    let verdict = world.reserve(&["n2"], 60_000).remove(0);
    assert_eq!((verdict.answer, verdict.causes[0].code), (Answer::Unknown, CauseCode::LockUnavailable));
}
