//! One member of the service. A client connects, sends a line and gets a line.
//!
//! | Request | Answer |
//! |---|---|
//! | `put KEY VALUE`, `get KEY` | The key's value |
//! | `delete KEY` | The same. It is new in 1.1, and does nothing until every member runs that |
//! | `goal JSON` | From the leader, the plan towards that goal, whose first step it has taken |
//! | `version` | The cluster version |

use std::collections::BTreeMap;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant, SystemTime};

use raft_roster::driver::{Committed, Config, Driver, Packet, Service};
use raft_roster::{Member, MemberId, Rules, Version};

use crate::Result;
use crate::disk::Disk;
use crate::wire::{Arrival, Wire};

const DELETE_SINCE: Version = Version::new(1, 1, 0);
const TICK_MS: u32 = 50;

#[derive(Default)]
struct Store {
    values: BTreeMap<String, String>,
    /// The clients that wait on this member, by the tag of their request.
    waiting: BTreeMap<String, (Instant, Sender<String>)>,
}

impl Service for Store {
    fn apply(&mut self, entry: Committed) -> Result<()> {
        let words: Vec<&str> = str::from_utf8(entry.data)?.split(' ').collect();
        let &[tag, verb, key, ref value @ ..] = words.as_slice() else { return Ok(()) };
        match verb {
            "put" => drop(self.values.insert(key.into(), value.join(" "))),
            "delete" if entry.is_feature_enabled(&DELETE_SINCE) => drop(self.values.remove(key)),
            _ => {}
        }
        if let Some((_, client)) = self.waiting.remove(tag) {
            let _ = client.send(self.values.get(key).cloned().unwrap_or_default());
        }
        Ok(())
    }

    fn snapshot(&mut self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&self.values)?)
    }

    fn restore(&mut self, _index: u64, snapshot: &[u8]) -> Result<()> {
        self.values = serde_json::from_slice(snapshot)?;
        Ok(())
    }
}

/// Runs until the member is removed. A member that joins later is given no founders.
pub fn serve(file: &str, version: &str, own: &str, founders: &[String]) -> Result<()> {
    let mut config = Config::new(member(own)?, Rules::service(version.parse()?));
    config.founders = founders.iter().map(|founder| member(founder)).collect::<Result<_>>()?;
    (config.tick_ms, config.snapshot_entries) = (TICK_MS, 50);
    let mut wire = Wire::listen(&config.member.peer_urls[0])?;
    let mut driver = Driver::open(config, Disk::open(file)?, Store::default())?;

    let mut next_tick = Instant::now();
    while !driver.is_removed() {
        match wire.next_before(next_tick) {
            Some(Arrival::Packet(bytes)) => {
                if let Err(error) = Packet::decode(&bytes).and_then(|packet| driver.receive(packet)) {
                    eprintln!("dropped a packet: {error}");
                }
            }
            Some(Arrival::Request(line, client)) => {
                if let Some(answer) = answer(&mut driver, &line, &client).transpose() {
                    let _ = client.send(answer.unwrap_or_else(|error| format!("error: {error}")));
                }
            }
            None => {
                driver.tick();
                next_tick = Instant::now() + Duration::from_millis(TICK_MS.into());
                // Raft may have lost their requests, and they have given up by now.
                driver.service_mut().waiting.retain(|_, (since, _)| since.elapsed() < Wire::PATIENCE);
            }
        }
        for packet in driver.process()? {
            wire.send(packet.address(), packet.encode()?);
        }
    }
    Ok(())
}

/// The answer, unless it comes once the request is applied. A read goes through the log too, so that it is never stale.
fn answer(driver: &mut Driver<Disk, Store>, line: &str, client: &Sender<String>) -> Result<Option<String>> {
    match line.split_once(' ').unwrap_or((line, "")) {
        ("goal", goal) => Ok(Some(serde_json::to_string(&driver.pursue(&serde_json::from_str(goal)?)?)?)),
        ("version", _) => Ok(Some(driver.cluster().version().ok_or("there is none yet")?.to_string())),
        ("put" | "get" | "delete", key) if !key.is_empty() => {
            let tag = format!("{}-{}", driver.id(), SystemTime::UNIX_EPOCH.elapsed()?.as_nanos());
            driver.submit(format!("{tag} {line}").into())?;
            driver.service_mut().waiting.insert(tag, (Instant::now(), client.clone()));
            Ok(None)
        }
        _ => Err("expected put KEY VALUE, get KEY, delete KEY, goal JSON or version".into()),
    }
}

/// Reads `ID=HOST:PORT`, with the ID in hex.
fn member(text: &str) -> Result<Member> {
    let (id, address) = text.split_once('=').ok_or("expected ID=HOST:PORT")?;
    Ok(Member::new(id.parse::<MemberId>()?, [address]))
}
