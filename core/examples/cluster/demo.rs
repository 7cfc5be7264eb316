//! Takes processes of the service through the life of a cluster, and checks what they do.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use raft_roster::MemberId;
use raft_roster::inspect::{Action, Answer, Goal, Plan};

use crate::Result;
use crate::disk::Disk;
use crate::wire::ask;

const OLD: &str = "1.0.0";
const NEW: &str = "1.1.0";

type Chapter = fn(&mut Hosts) -> Result<()>;

pub fn run() -> Result<()> {
    let chapters: [(&str, Chapter); 6] = [
        ("Found a cluster of three, and write to it", found),
        ("Kill each member in turn, with SIGKILL", kill_in_turn),
        ("Replace a member that is down", replace),
        ("Roll the version up, past a request that it gates", upgrade),
        ("Roll it back down, and add a member on the older binary", downgrade),
        ("Bring a member back with an empty disk", lose_a_disk),
    ];
    let mut hosts = Hosts::new()?;
    for (number, (title, chapter)) in (1..).zip(chapters) {
        println!("\n{number}. {title}");
        chapter(&mut hosts)?;
    }
    Ok(())
}

fn found(hosts: &mut Hosts) -> Result<()> {
    raft_roster::check_storage(&mut Disk::open(&hosts.file(MemberId(0)))?)?;
    println!("   the redb store keeps the storage contract");
    let ids = [1, 2, 3].map(MemberId);
    hosts.addresses = ids.into_iter().zip(free_addresses(3)?).collect();
    let founders: Vec<String> = hosts.addresses.iter().map(|(id, address)| format!("{id}={address}")).collect();
    ids.into_iter().try_for_each(|id| hosts.start(id, OLD, &founders))?;
    (0..120).try_for_each(|number| hosts.ask_any(&format!("put key{number} {number}")).map(drop))?;
    hosts.all_answer("get key7", "7")?;
    println!("   120 keys are on every member, and each has taken snapshots and dropped part of its log");
    Ok(())
}

fn kill_in_turn(hosts: &mut Hosts) -> Result<()> {
    for id in hosts.ids() {
        hosts.kill(id)?;
        hosts.ask_any(&format!("put killed {id}"))?;
        hosts.start(id, OLD, &[])?;
        hosts.all_answer("get killed", &id.to_string())?;
        println!("   the others took a write without member {id}, which has it after its restart");
    }
    Ok(())
}

fn replace(hosts: &mut Hosts) -> Result<()> {
    let old = MemberId(3);
    hosts.kill(old)?;
    let address = free_addresses(1)?.remove(0);
    hosts.reach(Goal::Replace { member: format!("0x{old}"), newcomer: format!("d={address}") }, &address)?;
    hosts.all_answer("get key7", "7")?;
    println!("   the newcomer has caught up from a snapshot");

    hosts.start(old, OLD, &[])?;
    let (is_success, _) = hosts.await_exit(old)?;
    assert!(is_success);
    println!("   member {old} was down when it was removed; started again, it is told so and exits");
    Ok(())
}

fn upgrade(hosts: &mut Hosts) -> Result<()> {
    assert_eq!(hosts.ask_any("delete key1")?, "1");
    println!("   at cluster version {OLD}, every member skips a delete");
    hosts.reach(Goal::Version { version: NEW.into() }, "")?;
    assert_eq!(hosts.ask_any("delete key2")?, "");
    for id in hosts.ids() {
        hosts.kill(id)?;
        hosts.start(id, NEW, &[])?;
    }
    hosts.all_answer("get key1", "1")?;
    hosts.all_answer("get key2", "")?;
    println!("   at {NEW} a delete works, and members that replay their logs still skip the earlier one");
    Ok(())
}

fn downgrade(hosts: &mut Hosts) -> Result<()> {
    hosts.reach(Goal::Version { version: OLD.into() }, "")?;
    let address = free_addresses(1)?.remove(0);
    hosts.reach(Goal::Add { newcomer: format!("e={address}") }, &address)?;
    hosts.all_answer("get key2", "")?;
    hosts.all_answer("version", OLD)?;
    println!("   all four members are at {OLD}, and have the same keys");
    Ok(())
}

fn lose_a_disk(hosts: &mut Hosts) -> Result<()> {
    // Only a leader that has seen the member's log can tell that it is gone.
    let goal = format!("goal {}", serde_json::to_string(&Goal::Version { version: OLD.into() })?);
    hosts.ask_any(&goal)?;
    let id =
        hosts.ids().into_iter().find(|id| ask(&hosts.addresses[id], &goal).is_err()).ok_or("there is no follower")?;
    hosts.kill(id)?;
    std::fs::remove_file(hosts.file(id))?;
    hosts.start(id, OLD, &[])?;
    let (is_success, message) = hosts.await_exit(id)?;
    assert!(!is_success && message.contains("lost its disk"), "{message}");
    print!("   member {id} stops with {message}");
    Ok(())
}

/// Stands in for the machines and their supervisors.
struct Hosts {
    folder: PathBuf,
    addresses: BTreeMap<MemberId, String>,
    running: BTreeMap<MemberId, Child>,
}

impl Hosts {
    fn new() -> Result<Self> {
        let folder = std::env::temp_dir().join(format!("raft-roster-demo-{}", std::process::id()));
        std::fs::create_dir(&folder)?;
        Ok(Self { folder, addresses: BTreeMap::new(), running: BTreeMap::new() })
    }

    fn ids(&self) -> Vec<MemberId> {
        self.running.keys().copied().collect()
    }

    fn file(&self, id: MemberId) -> String {
        self.folder.join(format!("{id}.redb")).display().to_string()
    }

    fn start(&mut self, id: MemberId, version: &str, founders: &[String]) -> Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([&self.file(id), version, &format!("{id}={}", self.addresses[&id])]).args(founders);
        self.running.insert(id, command.stderr(Stdio::piped()).spawn()?);
        Ok(())
    }

    fn kill(&mut self, id: MemberId) -> Result<()> {
        let mut process = self.running.remove(&id).ok_or("the member is not running")?;
        process.kill()?;
        Ok(process.wait().map(drop)?)
    }

    /// Whether it exits with success, and what it said.
    fn await_exit(&mut self, id: MemberId) -> Result<(bool, String)> {
        let process = self.running.get_mut(&id).ok_or("the member is not running")?;
        retry(|| Ok(process.try_wait()?.ok_or("the member has not exited")?))?;
        let output = self.running.remove(&id).ok_or("the member is not running")?.wait_with_output()?;
        Ok((output.status.success(), String::from_utf8(output.stderr)?))
    }

    fn ask_any(&self, request: &str) -> Result<String> {
        let mut members = self.running.keys().cycle();
        retry(|| ask(&self.addresses[members.next().ok_or("no member is running")?], request))
    }

    fn all_answer(&self, request: &str, expected: &str) -> Result<()> {
        for id in self.running.keys() {
            assert_eq!(retry(|| ask(&self.addresses[id], request))?, expected, "{request} on member {id}");
        }
        Ok(())
    }

    /// The leader takes the steps that are changes. This takes those that are a supervisor's.
    fn reach(&mut self, goal: Goal, newcomer_address: &str) -> Result<()> {
        let request = format!("goal {}", serde_json::to_string(&goal)?);
        let mut last = None;
        retry(|| {
            let plan: Plan = serde_json::from_str(&self.ask_any(&request)?)?;
            let Some(step) = plan.steps.first() else {
                return if plan.answer == Answer::Fine { Ok(()) } else { Err(plan.reasons.join(" ").into()) };
            };
            if last.replace(step.description.clone()).as_ref() != Some(&step.description) {
                println!("   {}", step.description);
                match (step.action, step.member_id, &step.version) {
                    (Action::Start, Some(id), _) if !self.running.contains_key(&id) => {
                        self.addresses.insert(id, newcomer_address.into());
                        self.start(id, OLD, &[])?;
                    }
                    (Action::SwapBinary, Some(id), Some(version)) => {
                        self.kill(id)?;
                        self.start(id, &version.to_string(), &[])?;
                        retry(|| ask(&self.addresses[&id], "get key0"))?;
                    }
                    _ => {}
                }
            }
            Err(format!("the plan is stuck at: {}", step.description).into())
        })
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        self.ids().into_iter().for_each(|id| drop(self.kill(id)));
        let _ = std::fs::remove_dir_all(&self.folder);
    }
}

fn free_addresses(count: usize) -> Result<Vec<String>> {
    let listeners = (0..count).map(|_| TcpListener::bind("127.0.0.1:0")).collect::<std::io::Result<Vec<_>>>()?;
    listeners.iter().map(|listener| Ok(listener.local_addr()?.to_string())).collect()
}

fn retry<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => std::thread::sleep(Duration::from_millis(20)),
            result => return result,
        }
    }
}
