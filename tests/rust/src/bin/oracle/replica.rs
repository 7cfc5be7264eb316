//! The life of one member: the same entries, requests and restarts for etcd's server and our machine.

use std::collections::BTreeMap;

use raft_roster::{
    Change, Cluster, Dialect, Entry, EntryKind, Error, Machine, Member, MemberId, MemoryStorage, Observation,
    Observations, Outcome, RequestId, Settings, Status, Version,
};
use serde_json::{Value, json};

use crate::entries::{self, has_too_many_urls, has_wrong_wire_type, new_id, some_id};
use crate::etcd::{Etcd, Verdict, differ, error_name, same, state};
use crate::intended::{Intended, crashed_of, respelled};
use crate::restart::Restart;
use crate::text::Dice;

struct Replica<'a> {
    etcd: &'a mut Etcd,
    local: MemberId,
    machine: Machine,
    storage: MemoryStorage,
    /// Whom a host that obeys each outcome would be connected to.
    peers: BTreeMap<MemberId, Vec<String>>,
    log: Vec<(Entry, Outcome)>,
    /// How much of the log etcd's last snapshot covers.
    snapshot: usize,
}

pub fn live(etcd: &mut Etcd, dice: &mut Dice) -> Verdict {
    let (max_learners, strict) = (dice.pick(&[0, 1, 1, 2, 3]), !dice.one_in(8));
    let rules = etcd.rules.clone().with_max_learners(max_learners).with_strict_reconfig_check(strict);
    let founders: Vec<String> = (0..=dice.below(5)).map(|n| format!("m{n}=http://10.0.0.{n}:2380")).collect();
    let founded = Cluster::from_initial_cluster(rules.clone(), &founders.join(","), "token")?;
    let local = dice.pick(founded.members()).id;
    etcd.ask(json!({"op": "start", "id": local, "max_learners": max_learners, "strict": strict}))?;

    let mut storage = MemoryStorage::new();
    let machine = Machine::open(Settings::new(rules, Dialect::Etcd).with_local_id(local), &mut storage)?;
    let mut replica = Replica { etcd, local, machine, storage, peers: BTreeMap::new(), log: Vec::new(), snapshot: 0 };
    for entry in founded.bootstrap_entries(Dialect::Etcd)? {
        replica.apply((entry.kind, entry.data))?;
    }
    for _ in 0..60 {
        match dice.below(40) {
            0..13 => replica.apply(entries::conf_change(dice, replica.cluster()))?,
            13..21 => {
                replica.apply((EntryKind::Normal, entries::request(dice, replica.cluster(), replica.etcd.minor())))?
            }
            21..30 => replica.reconfigure(dice)?,
            30..35 => replica.monitor(dice)?,
            35..38 => replica.downgrade(dice)?,
            38 => replica.take_snapshot()?,
            _ => replica.restart()?,
        }
    }
    Ok(())
}

impl Replica<'_> {
    fn cluster(&self) -> &Cluster {
        self.machine.cluster()
    }

    /// Takes back etcd's last step, which we did not follow.
    fn part_ways(&mut self, difference: Intended) -> Verdict {
        same("undoing", &json!({}), &self.etcd.ask(json!({"op": "undo"}))?)?;
        self.etcd.excuse(difference)
    }

    fn apply(&mut self, (kind, data): (EntryKind, Vec<u8>)) -> Verdict {
        let index = self.log.len() as u64 + 1;
        let entry = Entry { kind, term: 1 + index / 16, index, data };
        let number = [EntryKind::Normal, EntryKind::ConfChange].iter().take_while(|&&known| known != kind).count();
        let nibbles = entry.data.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        let hex: String = nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect();
        let request = json!({"type": number, "term": entry.term, "index": index, "data": hex});
        let theirs = self.etcd.ask(json!({"op": "apply", "entry": request}))?;
        let what = format!("applying {kind:?} \"{}\"", entry.data.escape_ascii());

        let prepared = self.machine.prepare(&entry);
        let refusal = prepared.as_ref().map_or_else(Some, |prepared| prepared.outcome().rejection.as_ref());
        let change = prepared.as_ref().ok().and_then(|prepared| prepared.outcome().change.as_ref());
        match (refusal, error_name(&theirs)) {
            (Some(ours), _) if crashed_of(ours, &theirs) => return self.part_ways(Intended::Crash),
            (Some(Error::Malformed { .. }), _) if self.etcd.minor() >= 7 && has_wrong_wire_type(&entry.data) => {
                return self.part_ways(Intended::WireType);
            }
            _ if theirs["crash"].is_string() => return differ(&what, refusal, &theirs),
            (None, None) => {}
            (Some(ours), Some(name)) if ours.code().name() == name => {}
            (Some(Error::InvalidUrl { .. }), None) if self.has_own_bad_url(change, &theirs)? => {
                return self.part_ways(Intended::OwnBadUrl);
            }
            (Some(Error::InvalidId { .. }), None) if matches!(change, Some(Change::Add { member }) if member.id.0 == 0) =>
            {
                return self.part_ways(Intended::ZeroId);
            }
            (Some(Error::LimitExceeded { limit: 64, .. }), _) if has_too_many_urls(&entry.data) => {
                return self.part_ways(Intended::Limit);
            }
            _ => return differ(&what, refusal, &theirs),
        }

        let prepared = prepared?;
        same(&what, &prepared.outcome().removed_self.into(), &theirs["removed_self"])?;
        if prepared.outcome().removed_self {
            // That would be the end of both.
            self.etcd.ask(json!({"op": "undo"}))?;
            return self.etcd.count("apply", "removed itself");
        }
        let outcome = self.machine.persist(prepared, &mut self.storage)?;
        self.obey(&outcome);
        self.log.push((entry, outcome.clone()));
        same(&what, &self.memory(), &json!({"state": theirs["state"], "peers": theirs["peers"]}))?;
        match (self.compare_stored(&what, &theirs["stored"])?, outcome.rejection) {
            (Some(difference), _) => self.etcd.excuse(difference),
            (None, Some(rejection)) => self.etcd.count("apply", rejection.code().name()),
            (None, None) => self.etcd.count("apply", format_args!("{:?}", outcome.status)),
        }
    }

    /// Whether the change is about the local member, to which etcd has given URLs that its own parser refuses.
    fn has_own_bad_url(&mut self, change: Option<&Change>, theirs: &Value) -> Verdict<bool> {
        let mut members = theirs["state"]["members"].as_array().into_iter().flatten();
        let Some(own) = members.find(|member| member["id"] == json!(self.local)) else { return Ok(false) };
        let parsed = self.etcd.ask(json!({"op": "urls", "urls": own["peer_urls"]}))?;
        Ok(change.and_then(Change::member_id) == Some(self.local) && parsed["error"].is_string())
    }

    fn obey(&mut self, outcome: &Outcome) {
        let peers = outcome.added_peers.iter().chain(&outcome.updated_peers);
        self.peers.extend(peers.map(|peer| (peer.id, peer.peer_urls.clone())));
        self.peers.retain(|id, _| !outcome.removed_peers.contains(id));
    }

    fn memory(&self) -> Value {
        json!({"state": state(self.cluster()), "peers": self.peers})
    }

    fn compare_stored(&self, what: &str, theirs: &Value) -> Verdict<Option<Intended>> {
        let (mut ours, mut theirs, mut difference) = (json!({}), theirs.clone(), None);
        for record in self.storage.records().into_iter().filter(|record| record.bucket != "roster") {
            let place = format!("{}/{}", record.bucket, record.key);
            let value = match record.key.as_str() {
                "consistent_index" | "term" => format!("{:016x}", u64::from_be_bytes(record.value[..].try_into()?)),
                _ => String::from_utf8(record.value)?,
            };
            // etcd counts every entry, and we count ours.
            let ignored = self.log.iter().rev().take_while(|(_, outcome)| outcome.status == Status::Ignored);
            let mut later =
                ignored.flat_map(|(entry, _)| [("meta/consistent_index", entry.index), ("meta/term", entry.term)]);
            if later.any(|(at, number)| at == place && theirs[at] == format!("{number:016x}")) {
                theirs[&place] = value.clone().into();
            }
            if theirs[&place].as_str().is_some_and(|text| text != value && respelled(&place, text) == value) {
                (theirs[&place], difference) = (value.clone().into(), Some(Intended::Spelling));
            }
            ours[place] = value.into();
        }
        same(&format!("the records after {what}"), &ours, &theirs).map(|()| difference)
    }

    /// Asks both for a change as a client would, and applies our entry for it if they allow it.
    fn reconfigure(&mut self, dice: &mut Dice) -> Verdict {
        let cluster = self.machine.cluster();
        let (mut connected_ms, mut match_index) = (BTreeMap::new(), BTreeMap::new());
        let (lead, health) = (dice.pick(&[0, 10, 1000, 1 << 53, u64::MAX]), dice.pick(&[2, 4, 20]));
        let seen = cluster.members().iter().map(|&Member { id, .. }| {
            let edge = (lead / 10 * 9).saturating_add_signed(dice.pick(&[-2048, -1, 0, 0, 1, 2048]));
            match_index.insert(id, if id == self.local { lead } else { edge });
            let seen = if id == self.local || dice.one_in(health) {
                Observation::down(id)
            } else {
                // etcd reads a real clock, so stay clear of its 5 seconds from below.
                connected_ms.insert(id, if dice.one_in(health) { 0 } else { 5_001 });
                Observation::up(id).with_connected_ms(connected_ms[&id])
            };
            seen.with_match_index(match_index[&id])
        });
        let mut observations = Observations::new(seen.collect::<Vec<_>>());
        observations.leader = (!dice.one_in(10)).then_some(self.local);

        let id = some_id(dice, cluster);
        let (change, request) = match dice.below(3) {
            0 => {
                let mut member = Member::new(new_id(dice, cluster), [dice.plain_url()]);
                member.is_learner = dice.one_in(2);
                let request = json!({"op": "add", "learner": member.is_learner, "connected_ms": connected_ms});
                (Change::Add { member }, request)
            }
            1 => (Change::Remove { id }, json!({"op": "remove", "id": id, "connected_ms": connected_ms})),
            _ => {
                let match_index = observations.leader.map(|_| match_index);
                (Change::Promote { id }, json!({"op": "promote", "id": id, "match_index": match_index}))
            }
        };
        let theirs = self.etcd.ask(request)?;
        let what = format!("guarding {change:?} in {cluster}");
        let (checked, valid) = (cluster.check(&change, &observations), cluster.validate(&change));
        match (error_name(&theirs), &checked) {
            (None, _) if theirs["crash"].is_null() && checked == valid => self.etcd.count("guard", "ok")?,
            // Both are "member not found" to a client.
            (Some("IdNotFound"), Err(Error::IdRemoved { .. })) => self.etcd.count("guard", "IdRemoved")?,
            (Some(name), Err(error)) if name == error.code().name() => self.etcd.count("guard", name)?,
            _ => return differ(&what, checked, &theirs),
        }
        if checked.is_ok() { self.propose(dice, change, &observations) } else { Ok(()) }
    }

    fn propose(&mut self, dice: &mut Dice, change: Change, observations: &Observations) -> Verdict {
        let proposal = self.machine.propose(change, observations, RequestId(dice.any() | 1))?;
        self.apply((proposal.kind, proposal.data))
    }

    fn monitor(&mut self, dice: &mut Dice) -> Verdict {
        let (cluster, minor) = (self.machine.cluster(), self.etcd.minor());
        let usual = [dice.near_version(minor), dice.near_version(minor)];
        let mut reports = BTreeMap::new();
        let mut observations = Observations::default().with_leader(self.local);
        for &Member { id, .. } in cluster.members() {
            let [server, version] = usual.clone().map(|usual| match dice.below(30) {
                0 => dice.version(),
                1 => "not_decided".into(),
                2 | 3 => dice.near_version(minor),
                _ => usual,
            });
            // The leader answers for itself, unless this is another member's turn.
            let is_silent = id != self.local && dice.one_in(25);
            let mut seen = Observation::new(id);
            (seen.binary_version, seen.cluster_version) = match (id == self.local, is_silent) {
                (_, true) => (None, None),
                (true, _) => {
                    (server.parse().ok().or(Some(cluster.rules().binary_version().clone())), cluster.version().cloned())
                }
                _ => (server.parse().ok(), version.parse().ok()),
            };
            let report = match id == self.local {
                true => json!({"etcdserver": seen.binary_version, "etcdcluster": seen.cluster_version}),
                false => json!({"etcdserver": server, "etcdcluster": version}),
            };
            reports.insert(id, (!is_silent).then_some(report));
            observations.members.push(seen);
        }

        let theirs = self.etcd.ask(json!({"op": "monitor", "reports": reports}))?;
        let (version, finished) = (cluster.decide_version(&observations), cluster.is_downgrade_finished(&observations));
        let may_join = !matches!(cluster.check_join(&observations), Err(Error::IncompatibleCluster { .. }));
        let ours = json!({"version": version, "downgrade_finished": finished, "may_join": may_join});
        same(&format!("monitoring {cluster}\n"), &ours, &theirs)?;
        let ending = if version.is_some() {
            "moves"
        } else if finished {
            "finishes"
        } else {
            "stays"
        };
        self.etcd.count("monitor", ending)?;
        cluster.due_change(&observations).map_or(Ok(()), |change| self.propose(dice, change, &observations))
    }

    fn downgrade(&mut self, dice: &mut Dice) -> Verdict {
        let text = if dice.one_in(5) { dice.version() } else { dice.near_version(self.etcd.minor()) };
        let text = text.strip_suffix(dice.of("|.0")).unwrap_or(&text);
        let theirs = self.etcd.ask(json!({"op": "downgrade", "text": text}))?;
        let observations = Observations::default();
        let change = Version::parse_downgrade_target(text).map(|target| Change::EnableDowngrade { target });
        let change = change.and_then(|change| self.cluster().check(&change, &observations).map(|()| change));
        let name = change.as_ref().err().map(|error| error.code().name());
        if name != error_name(&theirs) || theirs["crash"].is_string() {
            return differ(&format!("downgrading {}", self.cluster()), change, &theirs);
        }
        self.etcd.count("downgrade", name.unwrap_or("ok"))?;
        change.map_or(Ok(()), |change| self.propose(dice, change, &observations))
    }

    fn take_snapshot(&mut self) -> Verdict {
        let theirs = self.etcd.ask(json!({"op": "snapshot"}))?;
        self.snapshot = self.log.len();
        let mut restored = Machine::open(self.machine.settings().clone(), &mut MemoryStorage::new())?;
        match restored.restore(&self.machine.snapshot()?, &mut MemoryStorage::new()) {
            Ok(_) => same("a snapshot", &state(restored.cluster()), &theirs["state"]),
            // A restart shows whether etcd agrees.
            Err(error) if Err(&error) == self.cluster().check_binary().as_ref() => Ok(()),
            Err(error) => differ("a snapshot", error, &theirs),
        }
    }

    fn restart(&mut self) -> Verdict {
        let mut theirs = self.etcd.ask(json!({"op": "restart"}))?;
        let before = self.memory();
        let (covered, replayed) = self.log.split_at(self.snapshot);
        let restart = Restart { minor: self.etcd.minor(), cluster: self.machine.cluster(), covered, replayed };
        let opened = Machine::open(self.machine.settings().clone(), &mut self.storage);

        if theirs["crash"].is_string() {
            return match opened {
                Err(error) if crashed_of(&error, &theirs) => self.part_ways(Intended::Crash),
                _ if restart.explains_crash(&theirs) => self.part_ways(Intended::Replay),
                _ => differ("restarting", opened.err(), &theirs),
            };
        }
        let mut excuses = restart.excuse(&before, &mut theirs);
        match opened {
            Ok(machine) => self.resume(machine, &before)?,
            Err(Error::BinaryTooOld { .. }) if restart.checks_old_version() => excuses.push(Intended::Replay),
            Err(error) => return differ("restarting", error, &theirs),
        }
        same("restarting", &before, &json!({"state": theirs["state"], "peers": theirs["peers"]}))?;
        self.compare_stored("restarting", &theirs["stored"])?;
        match excuses.first() {
            Some(&excuse) => self.part_ways(excuse),
            None => self.etcd.count("restart", "ok"),
        }
    }

    /// Goes on with a machine that was opened anew, for which the replay must change nothing.
    fn resume(&mut self, machine: Machine, before: &Value) -> Verdict {
        self.machine = machine;
        self.peers.clear();
        self.obey(&self.machine.recovered());
        for (entry, _) in &self.log[self.snapshot..] {
            let outcome = self.machine.apply(entry, &mut self.storage)?;
            if !matches!(outcome.status, Status::Replayed | Status::Ignored) {
                return differ("a replay", outcome, before);
            }
        }
        same("our own restart", &self.memory(), before)
    }
}
