//! What goes wrong, and when. It is drawn beforehand, so it does not depend on what repair does.

use super::site::{DEAD_AFTER_MS, Site};
use super::watcher::Watcher;

pub const FAULTS_END_MS: u32 = 45_000;

/// Machines and watchers are given by their numbers.
enum Event {
    /// The process ends, and nothing but repair starts it again.
    Crash(usize),
    LoseDisk(usize),
    PowerOff(usize),
    /// The machine starts its member, if that ran before.
    PowerOn(usize),
    /// The machine is off for good.
    Destroy(usize),
    /// These machines are cut off from the rest, in place of any that were.
    Partition(Vec<usize>),
    /// The watcher no longer reaches these machines, which are otherwise unharmed.
    Blind(usize, Vec<usize>),
    /// The watcher loses all that it knows, and is started again after this long.
    Kill(usize, u32),
    Write,
    Calm,
}

/// The last comes first.
pub struct Schedule(Vec<(u32, Event)>);

impl Schedule {
    pub fn new(site: &mut Site) -> Self {
        let mut events: Vec<(u32, Event)> = (0..FAULTS_END_MS).step_by(3_000).map(|at| (at, Event::Write)).collect();
        let machines = site.machines.len();
        for _ in 0..2 + site.below(6) {
            // Most faults come early, so that the later ones find repair at work.
            let at = site.below(FAULTS_END_MS).min(site.below(FAULTS_END_MS));
            let longest = if site.below(3) == 0 { 3 * DEAD_AFTER_MS } else { DEAD_AFTER_MS / 2 };
            let (length, machine, watcher) =
                (site.below(longest), site.below(machines as u32) as usize, site.below(2) as usize);
            let some: Vec<usize> = (0..machines).filter(|&other| other == machine || site.below(4) == 0).collect();
            match site.below(10) {
                0 => events.push((at, Event::Crash(machine))),
                1 | 2 => events.push((at, Event::LoseDisk(machine))),
                3 => events.extend([(at, Event::PowerOff(machine)), (at + length, Event::PowerOn(machine))]),
                // Each of the first two machines has a spare in its zone.
                4 if site.has_spares() => events.push((at, Event::Destroy(machine % 2))),
                4 | 5 => events.extend([(at, Event::Partition(some)), (at + length, Event::Partition(Vec::new()))]),
                6 => {
                    let (period, is_power) = (1_000 + site.below(6_000), site.below(2) == 0);
                    for start in (at..at + 2 * DEAD_AFTER_MS).step_by(period as usize) {
                        let (off, on) = match is_power {
                            true => (Event::PowerOff(machine), Event::PowerOn(machine)),
                            false => (Event::Partition(vec![machine]), Event::Partition(Vec::new())),
                        };
                        events.extend([(start, off), (start + site.below(period), on)]);
                    }
                }
                7 | 8 => {
                    let hidden = if site.below(4) == 0 { (0..machines).collect() } else { some };
                    events.extend([
                        (at, Event::Blind(watcher, hidden)),
                        (at + 3 * length, Event::Blind(watcher, Vec::new())),
                    ]);
                }
                _ => events.push((site.below(FAULTS_END_MS), Event::Kill(watcher, site.below(3_000)))),
            }
        }
        events.retain(|(at, _)| *at < FAULTS_END_MS);
        events.push((FAULTS_END_MS, Event::Calm));
        events.sort_by_key(|(at, _)| *at);
        events.reverse();
        Self(events)
    }

    pub fn strike(&mut self, site: &mut Site, watchers: &mut [Watcher]) {
        while let Some((_, event)) = self.0.pop_if(|(at, _)| *at <= site.now_ms()) {
            match event {
                Event::Crash(machine) => site.crash(machine),
                Event::LoseDisk(machine) => site.lose_disk(machine),
                Event::PowerOff(machine) => site.set_power(machine, false),
                Event::PowerOn(machine) => site.set_power(machine, true),
                Event::Destroy(machine) => site.destroy(machine),
                Event::Partition(machines) => site.partition(&machines),
                Event::Blind(watcher, machines) => watchers[watcher % watchers.len()].hidden = machines,
                Event::Kill(watcher, pause_ms) => watchers[watcher % watchers.len()].kill(site, pause_ms),
                Event::Write => site.write(),
                Event::Calm => {
                    site.partition(&[]);
                    (0..site.machines.len()).for_each(|machine| site.set_power(machine, true));
                    watchers.iter_mut().for_each(Watcher::calm);
                }
            }
        }
    }
}
