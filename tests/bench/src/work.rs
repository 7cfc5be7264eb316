//! Our side of each row. `go/etcd.go` does the same with etcd, on the same members and IDs.

use std::fs::File;
use std::hint::black_box;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use cpu_time::ThreadTime;
use raft_roster::inspect::{EventStatus, Files, Replay, read_files};
use raft_roster::{
    Change, Cluster, Dialect, Entry, Machine, Member, MemberId, MemoryStorage, Observations, RequestId, Rules,
    Settings, Status, StorageError,
};

use crate::{Result, log};

const RUN: Duration = Duration::from_millis(500);
/// A removed ID cannot come back, so each cycle takes a new one, and the state is reset after this many.
const CYCLES: u64 = 100;
/// The changes that `write-wal` puts among the writes, after the founders.
const WAL_CHANGES: usize = 20;

pub fn run(work: &str, members: &str, removed: &str, directory: &Path) -> Result<()> {
    let (members, rules) = (members.parse()?, Rules::etcd("3.7.5".parse()?)?);
    let pairs: Vec<String> = (0..members).map(|n| format!("infra{n}=http://10.0.0.{n}:2380")).collect();
    let initial_cluster = pairs.join(",");
    let found = || Cluster::from_initial_cluster(rules.clone(), black_box(&initial_cluster), "etcd-cluster");
    let mut cluster = found()?.with_removed_ids((0..removed.parse()?).map(|n: u64| nth_id(!n)));
    for (Member { id, name, .. }, n) in cluster.members().to_vec().into_iter().zip(0..) {
        cluster.apply(&Change::UpdateAttributes { id, name, client_urls: vec![format!("http://10.0.0.{n}:2379")] })?;
    }
    let settings = Settings::new(rules.clone(), Dialect::Etcd);

    let ns = match work {
        "validate" => {
            let (machine, entries) = (Machine::from_records(settings, &cluster.records())?, cycles(&cluster)?);
            repeat(|| black_box(&machine).validate(black_box(&entries[0])).is_ok())?
        }
        "cycle" => {
            let entries = cycles(&cluster)?;
            measure(CYCLES, || {
                let mut storage: MemoryStorage = cluster.records().into_iter().collect();
                let mut machine = Machine::open(settings.clone(), &mut storage)?;
                let mut apply = |entry| machine.apply(entry, &mut storage);
                timed(|| entries.iter().all(|entry| black_box(apply(entry)).is_ok_and(|o| o.status == Status::Applied)))
            })?
        }
        "guard" => {
            let id = cluster.members()[0].id;
            repeat(|| black_box(&cluster).is_ready_to_remove_voter(black_box(id)))?
        }
        "bootstrap" => repeat(|| black_box(found()).is_ok())?,
        "wal" => {
            let start = ThreadTime::now();
            require(applied_in_wal(rules.clone(), directory)? == members + WAL_CHANGES)?;
            start.elapsed().as_nanos() as f64
        }
        "backend" => {
            let start = ThreadTime::now();
            let evidence = read_files("db", &mut LoneFile(File::open(directory.join("db"))?))?;
            require(evidence.lists.iter().map(|list| list.members.len()).eq([members]))?;
            start.elapsed().as_nanos() as f64
        }
        "log" => log::read(directory)?,
        "grep" => log::grep(directory)?,
        _ => return Err(format!("there is no work {work:?}").into()),
    };
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    println!("{ns} {}", peak.ok_or("the peak memory is not known")?);
    Ok(())
}

/// Spread over all 64 bits, like the hashes that etcd uses.
fn nth_id(n: u64) -> MemberId {
    MemberId(n.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

/// An add and a remove for each cycle, as another member would have proposed them.
fn cycles(cluster: &Cluster) -> Result<Vec<Entry>> {
    let settings = Settings::new(cluster.rules().clone().with_strict_reconfig_check(false), Dialect::Etcd);
    let mut proposer = Machine::from_records(settings, &cluster.records())?;
    let changes = (1..=CYCLES)
        .map(nth_id)
        .flat_map(|id| [Change::Add { member: Member::new(id, ["http://10.0.1.1:2380"]) }, Change::Remove { id }]);
    let entries = changes.zip(1..).map(|(change, index)| {
        let entry =
            proposer.propose(change, &Observations::default(), RequestId(nth_id(index).0))?.into_entry(1, index);
        require(proposer.apply(&entry, &mut MemoryStorage::new())?.status == Status::Applied)?;
        Ok(entry)
    });
    entries.collect()
}

fn applied_in_wal(rules: Rules, directory: &Path) -> Result<usize> {
    let mut paths = directory.read_dir()?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wal"));
    paths.sort();
    let (mut replay, mut piece) = (Replay::new(Some(rules))?, vec![0; 128 << 10]);
    for path in paths {
        replay.begin_file(&path.to_string_lossy())?;
        let mut file = File::open(path)?;
        while let length @ 1.. = file.read(&mut piece)? {
            replay.feed(&piece[..length])?;
        }
    }
    Ok(replay.finish()?.events.iter().filter(|event| event.status == EventStatus::Applied).count())
}

struct LoneFile(File);

impl Files for LoneFile {
    fn list(&mut self) -> std::result::Result<Vec<(String, u64)>, StorageError> {
        Ok(vec![(String::new(), self.0.metadata()?.len())])
    }

    fn read_at(&mut self, _: &str, offset: u64, buffer: &mut [u8]) -> std::result::Result<(), StorageError> {
        Ok(self.0.read_exact_at(buffer, offset)?)
    }
}

fn require(is_right: bool) -> Result<()> {
    if is_right { Ok(()) } else { Err("the work gave a wrong answer".into()) }
}

fn timed(work: impl FnOnce() -> bool) -> Result<Duration> {
    let start = ThreadTime::now();
    require(work()).map(|()| start.elapsed())
}

fn repeat(mut work: impl FnMut() -> bool) -> Result<f64> {
    const BATCH: u64 = 10_000;
    measure(BATCH, || timed(|| (0..BATCH).all(|_| work())))
}

/// Nanoseconds for each operation, over enough batches of this size to fill a run.
fn measure(size: u64, mut batch: impl FnMut() -> Result<Duration>) -> Result<f64> {
    let (mut spent, mut count) = (Duration::ZERO, 0);
    while spent < RUN {
        spent += batch()?;
        count += size;
    }
    Ok(spent.as_nanos() as f64 / count as f64)
}
