//! The Rust worker of `calls/table.py`.

use std::hint::black_box;
use std::time::Duration;

use cpu_time::ProcessTime;
use raft_roster::{
    Change, Cluster, Dialect, Machine, MemoryStorage, Observation, Observations, RequestId, Result, Rules, Settings,
    Status,
};

const BATCH: u32 = 10_000;

fn main() -> Result<()> {
    let rules = Rules::etcd("3.7.5".parse()?)?;
    let pairs: Vec<String> = (0..5).map(|n| format!("infra{n}=http://10.0.0.{n}:2380")).collect();
    let cluster = Cluster::from_initial_cluster(rules.clone(), &pairs.join(","), "etcd-cluster")?;
    let (first, id) = (cluster.members()[0].id, cluster.members()[4].id);

    let remove = Change::Remove { id };
    let members = cluster.members().iter().map(|member| Observation::up(member.id).with_connected_ms(60_000));
    let seen = Observations::new(members).with_asked(first).with_leader(first);

    let mut storage: MemoryStorage = cluster.records().into_iter().collect();
    let mut machine = Machine::open(Settings::new(rules, Dialect::Etcd), &mut storage)?;
    let mut propose = |n| {
        let change = Change::UpdatePeerUrls { id, peer_urls: vec![format!("http://10.0.1.{n}:2380")] };
        machine.propose(change, &seen, RequestId(n)).map(|proposal| proposal.into_entry(1, 0))
    };
    let mut moves = [propose(1)?, propose(2)?];
    let mut index = 0;

    report("query", || !black_box(&cluster).is_removed(black_box(id)));
    report("check", || black_box(&cluster).check(black_box(&remove), black_box(&seen)).is_ok());
    report("apply", || {
        index += 1;
        let entry = &mut moves[index as usize % 2];
        entry.index = index;
        black_box(machine.apply(entry, &mut storage)).is_ok_and(|outcome| outcome.status == Status::Applied)
    });
    Ok(())
}

fn report(name: &str, mut call: impl FnMut() -> bool) {
    let mut measure = || {
        let (start, mut count) = (ProcessTime::now(), 0.0);
        while start.elapsed() < Duration::from_millis(300) {
            assert!((0..BATCH).all(|_| call()), "{name} gave a wrong answer");
            count += f64::from(BATCH);
        }
        start.elapsed().as_nanos() as f64 / count
    };
    measure();
    println!("{name} {}", measure());
}
