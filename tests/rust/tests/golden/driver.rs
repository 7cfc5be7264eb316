//! Holds the driver's records and packets to the files in `tests/golden/driver`.
//!
//! What a leader sends, and when, is no format and may change. So a file follows one follower: the packets that it
//! got decide all that it stored.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use raft_roster::driver::{Committed, Config, Driver, Packet, Service};
use raft_roster::{Change, Member, MemberId, MemoryStorage, Record, Result, Rules, StorageError, Version};
use serde::{Deserialize, Serialize};

use crate::line::{Hex, State};
use crate::{children, golden};

/// The format that this release writes.
const NEWEST: &str = "v1.json";
const LEADER: u64 = 1;
const FOLLOWER: u64 = 2;
/// The follower gets five of them in a snapshot, and three in its log.
const WORDS: [&str; 8] = ["one", "two", "three", "four", "five", "six", "seven", "eight"];

/// The life of a member that joins by a snapshot, follows, and is removed while it is cut off.
#[derive(Serialize, Deserialize)]
struct Life {
    /// The packets that it got until it was cut off.
    received: Vec<Hex>,
    /// What it had by then, and how that was stored.
    state: State,
    records: Records,
    /// What the leader had stored once it had removed the member.
    leaders_records: Records,
    /// What the member then asked, and the leader's answer.
    hello: Hex,
    removed: Hex,
}

type Records = Vec<(String, String, Hex)>;
type Node = Driver<MemoryStorage, Words>;

#[derive(Default)]
struct Words(Vec<String>);

impl Service for Words {
    fn apply(&mut self, entry: Committed) -> Result<(), StorageError> {
        self.0.push(String::from_utf8(entry.data.into())?);
        Ok(())
    }

    fn snapshot(&mut self) -> Result<Vec<u8>, StorageError> {
        Ok(serde_json::to_vec(&self.0)?)
    }

    fn restore(&mut self, _index: u64, snapshot: &[u8]) -> Result<(), StorageError> {
        self.0 = serde_json::from_slice(snapshot)?;
        Ok(())
    }
}

fn member(id: u64) -> Member {
    Member::new(id, [format!("m{id}:7000")])
}

fn open(id: u64, records: &Records) -> Result<Node> {
    let mut config = Config::new(member(id), Rules::service(Version::new(1, 1, 0)));
    config.founders = Vec::from_iter((id == LEADER).then(|| member(id)));
    // Only the leader compacts, so the follower's records do not depend on when a driver chooses to.
    config.snapshot_entries = if id == LEADER { 2 } else { 1_000 };
    let records = records.iter().cloned().map(|(bucket, key, value)| Record { bucket, key, value: value.0 });
    let mut node = Driver::open(config, records.collect(), Words::default())?;
    node.process()?;
    Ok(node)
}

fn stored(node: Node) -> Records {
    let records = node.into_parts().0.records();
    records.into_iter().map(|Record { bucket, key, value }| (bucket, key, Hex(value))).collect()
}

fn sent(node: &mut Node) -> Result<Vec<Hex>> {
    node.process()?.iter().map(|packet| packet.encode().map(Hex)).collect()
}

fn deliver(node: &mut Node, packet: &Hex) -> Result<Vec<Hex>> {
    node.receive(Packet::decode(&packet.0)?)?;
    sent(node)
}

/// The first packet of a learner that hears from nobody.
fn hello(learner: &mut Node) -> Result<Hex> {
    for _ in 0..100 {
        learner.tick();
        if let Some(hello) = sent(learner)?.pop() {
            return Ok(hello);
        }
    }
    panic!("a learner without a leader asks nothing");
}

/// Lets some time pass, and notes what the follower gets if it is there.
fn run(leader: &mut Node, mut follower: Option<&mut Node>, received: &mut Vec<Hex>, ticks: u32) -> Result<()> {
    for _ in 0..ticks {
        leader.tick();
        let mut packets = sent(leader)?;
        while let Some(follower) = follower.as_mut().filter(|_| !packets.is_empty()) {
            received.push(packets.remove(0));
            for reply in deliver(follower, &received[received.len() - 1])? {
                packets.extend(deliver(leader, &reply)?);
            }
        }
    }
    Ok(())
}

fn live() -> Result<Life> {
    let (mut leader, mut follower, mut received) = (open(LEADER, &vec![])?, open(FOLLOWER, &vec![])?, Vec::new());
    run(&mut leader, None, &mut received, 50)?;
    for (at, word) in WORDS.into_iter().enumerate() {
        if at == 5 {
            leader.propose(Change::Add { member: member(FOLLOWER).learner() })?;
            run(&mut leader, Some(&mut follower), &mut received, 3)?;
        }
        leader.submit(word.into())?;
        run(&mut leader, (at >= 5).then_some(&mut follower), &mut received, 1)?;
    }
    leader.propose(Change::Remove { id: MemberId(FOLLOWER) })?;
    run(&mut leader, None, &mut received, 1)?;

    let (state, records, leaders_records) = (State::of(follower.machine()), stored(follower), stored(leader));
    let hello = hello(&mut open(FOLLOWER, &records)?)?;
    let removed = deliver(&mut open(LEADER, &leaders_records)?, &hello)?.remove(0);
    Ok(Life { received, state, records, leaders_records, hello, removed })
}

fn read(file: &Path) -> Life {
    serde_json::from_str(&fs::read_to_string(file).unwrap()).unwrap()
}

fn replay(life: &Life) -> Result<Node> {
    let mut follower = open(FOLLOWER, &vec![])?;
    life.received.iter().try_for_each(|packet| deliver(&mut follower, packet).map(drop))?;
    Ok(follower)
}

fn assert_is_understood(life: &Life) -> Result<()> {
    // That an entry is committed is stored only with the next, so after a restart the last word waits for a leader.
    for (mut follower, words) in [(open(FOLLOWER, &life.records)?, &WORDS[..7]), (replay(life)?, &WORDS[..])] {
        assert_eq!(State::of(follower.machine()), life.state);
        assert_eq!(follower.service().0, words);
        assert!(!follower.is_removed());
        deliver(&mut follower, &life.removed)?;
        assert!(follower.is_removed());
    }

    let (mut leader, mut follower) = (open(LEADER, &life.leaders_records)?, open(FOLLOWER, &life.records)?);
    assert_eq!(leader.service().0, WORDS);
    deliver(&mut leader, &life.hello)?.iter().try_for_each(|answer| deliver(&mut follower, answer).map(drop))?;
    assert!(follower.is_removed() && !leader.is_removed());
    Ok(())
}

#[test]
fn what_any_releases_driver_stored_or_sent_is_understood() -> Result<()> {
    let files: Vec<_> = children(&golden().join("driver")).collect();
    assert!(!files.is_empty());
    files.iter().try_for_each(|file| assert_is_understood(&read(file)))
}

#[test]
fn this_releases_driver_writes_the_same_bytes() -> Result<()> {
    let (fresh, written) = (live()?, Path::new(env!("CARGO_TARGET_TMPDIR")).join("../golden/driver"));
    fs::create_dir_all(&written).unwrap();
    fs::write(written.join(NEWEST), serde_json::to_string_pretty(&fresh).unwrap() + "\n").unwrap();
    assert_is_understood(&fresh)?;

    let pinned = read(&golden().join("driver").join(NEWEST));
    let advice = "read tests/golden/README.md";
    assert_eq!(stored(replay(&pinned)?), pinned.records, "{advice}");
    assert_eq!(hello(&mut open(FOLLOWER, &pinned.records)?)?, pinned.hello, "{advice}");
    for packet in pinned.received.iter().chain([&pinned.removed]) {
        assert_eq!(Packet::decode(&packet.0)?.encode()?, packet.0, "{advice}");
    }
    // The data of a snapshot is made only by the member that takes it.
    let snapshot = |records: &Records| records.iter().find(|(_, key, _)| key == "snapshot").cloned();
    assert_eq!(snapshot(&fresh.leaders_records), snapshot(&pinned.leaders_records), "{advice}");
    Ok(())
}

#[test]
fn every_record_of_the_driver_is_pinned() {
    let Life { records, .. } = read(&golden().join("driver").join(NEWEST));
    let keys = |wanted| records.iter().filter(move |(bucket, ..)| bucket == wanted).map(|(_, key, _)| key.as_str());
    assert_eq!(BTreeSet::from_iter(keys("raft")), ["compacted", "format", "hardState", "snapshot"].into());
    assert_ne!(keys("raft_log").count(), 0);
}
