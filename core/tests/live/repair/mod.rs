//! Standing repair on simulated clusters, under seeded faults of machines, of the network and of the watchers.

mod faults;
mod site;
mod watcher;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use faults::{FAULTS_END_MS, Schedule};
use site::Site;
use watcher::Watcher;

/// Time for two replacements that each fail in place first, with their pauses.
const PATIENCE_MS: u32 = 400_000;
/// Long enough for a watcher to do anything that it would.
const IDLE_MS: u32 = 20_000;

/// Plays one seed, and gives what it came across. The site checks each moment and each act.
fn play(seed: u32) -> BTreeMap<String, u32> {
    let mut site = Site::new(seed);
    let mut schedule = Schedule::new(&mut site);
    let count = if site.is_etcd { 1 + site.below(2) } else { 1 };
    let mut watchers: Vec<Watcher> = (0..count).map(|number| Watcher::new(&site, number)).collect();
    loop {
        schedule.strike(&mut site, &mut watchers);
        site.tick();
        watchers.iter_mut().for_each(|watcher| watcher.tick(&mut site));
        let Some(calm_ms) = site.now_ms().checked_sub(FAULTS_END_MS + 1_000) else { continue };
        if site.is_as_declared() {
            site.note("ends as declared");
            break;
        }
        if !site.has_quorum() && calm_ms > IDLE_MS {
            site.note("ends without a quorum");
            break;
        }
        assert!(calm_ms < PATIENCE_MS, "the declared cluster was not reached: {watchers:#?}");
    }
    site.finish()
}

#[test]
fn repair_keeps_the_quorum_and_reaches_the_declared_cluster() {
    let number = |name, default| std::env::var(name).map_or(default, |text: String| text.parse::<u32>().unwrap());
    let first = number("REPAIR_FIRST_SEED", 0);
    let (next, end) = (AtomicU32::new(first), first + number("REPAIR_SEEDS", 16));
    let totals = Mutex::new(BTreeMap::<String, u32>::new());
    let work = || {
        while let Some(seed) = Some(next.fetch_add(1, Relaxed)).filter(|&seed| seed < end) {
            let sights = std::panic::catch_unwind(|| play(seed)).unwrap_or_else(|_| {
                next.store(end, Relaxed);
                panic!("REPAIR_FIRST_SEED={seed} REPAIR_SEEDS=1 fails")
            });
            let mut totals = totals.lock().unwrap();
            sights.into_iter().for_each(|(sight, count)| *totals.entry(sight).or_default() += count);
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));

    let totals = totals.into_inner().unwrap();
    println!("Seeds {first} to {}: {totals:#?}", end - 1);
    for sight in ["Restart", "RemoveVoter", "Join", "ends as declared"].into_iter().filter(|_| end - first >= 16) {
        assert!(totals.contains_key(sight), "no seed has {sight}");
    }
}
