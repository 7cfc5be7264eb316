//! Feeds etcd's own code and the core the same seeded operations, and stops at the first difference
//! that is not [intended](intended::Intended).
//!
//! Usage: `oracle PATH_OF_ETCD_ORACLE OPERATIONS [FIRST_SEED]`

mod entries;
mod etcd;
mod intended;
mod replica;
mod restart;
mod text;
mod values;

use std::process::ExitCode;

use etcd::{Etcd, Verdict};
use text::Dice;

/// A run that never meets one of these has stopped testing something.
const MUST_MEET: &str = "urls: ok, urls: refused, found: ok, found: refused, assign: ok, assign: refused, \
    versions: ok, load: ok, apply: Applied, apply: Ignored, apply: IdRemoved, apply: IdNotFound, apply: IdExists, \
    apply: PeerUrlExists, apply: NotLearner, apply: TooManyLearners, guard: ok, guard: NotEnoughStarted, \
    guard: Unhealthy, guard: LearnerNotReady, guard: NotLeader, monitor: moves, monitor: stays, monitor: finishes, \
    downgrade: ok, downgrade: InvalidDowngradeTarget, downgrade: DowngradeInProgress, restart: ok, intended: Crash";

fn main() -> ExitCode {
    match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            eprintln!("{why}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[String]) -> Verdict {
    let (path, operations, first_seed) = match arguments {
        [path, operations] => (path, operations.parse::<u64>()?, 0),
        [path, operations, seed] => (path, operations.parse()?, seed.parse()?),
        _ => return Err("usage: oracle PATH_OF_ETCD_ORACLE OPERATIONS [FIRST_SEED]".into()),
    };
    let mut etcd = Etcd::spawn(path)?;
    let mut seeds = first_seed..;
    while let Some(seed) = seeds.next().filter(|_| etcd.compared() < operations) {
        episode(&mut etcd, &mut Dice::new(seed))
            .map_err(|why| format!("{why}\nlast request: {}\nto replay: oracle {path} 1 {seed}", etcd.last_request))?;
    }

    println!("etcd {}: {} operations, no unexplained difference", etcd.rules.binary_version(), etcd.compared());
    etcd.tally.iter().for_each(|(what, count)| println!("{count:>9}  {what}"));
    match MUST_MEET.split(", ").find(|what| operations >= 10_000 && !etcd.tally.contains_key(*what)) {
        Some(what) => Err(format!("the run never met {what:?}").into()),
        None => Ok(()),
    }
}

fn episode(etcd: &mut Etcd, dice: &mut Dice) -> Verdict {
    for _ in 0..4 {
        (0..4).try_for_each(|_| values::urls(etcd, dice))?;
        values::found(etcd, dice)?;
        values::assign(etcd, dice)?;
        values::versions(etcd, dice)?;
    }
    values::load(etcd, dice)?;
    replica::live(etcd, dice)
}
