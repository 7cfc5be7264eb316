//! What must hold at every moment of a run, and once its faults are healed.

use std::collections::{BTreeMap, BTreeSet};

use raft_roster::sim::{Action, Faults, NodeState, NodeView, RecordView, Role, Simulation, View};
use raft_roster::{Change, ErrorCode, Fate, MemberId, RequestId, RulesKind, Status, Version};

use crate::Verdict;
use crate::model::{Ids, Model};

const LOOK_EVERY_MS: u32 = 100;
const SECONDS_TO_RECOVER: u32 = 60;
/// The records in which members may differ.
const LOCAL_KEYS: [&str; 2] = ["localID", "storageVersion"];

pub fn require(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

/// A simulation, and all that has been seen of it.
pub struct Checked {
    pub sim: Simulation,
    is_etcd: bool,
    /// The model after each membership entry, and the empty one at index 0.
    models: BTreeMap<u64, Model>,
    applied: BTreeMap<RequestId, Vec<u64>>,
    records: BTreeMap<u64, Vec<RecordView>>,
    writes: BTreeMap<u64, (Option<u32>, Option<u32>)>,
    leaders: BTreeMap<u64, MemberId>,
    committed_terms: BTreeMap<u64, u64>,
    /// Each node's membership index at the last look, unless it was down.
    reached: BTreeMap<MemberId, Option<u64>>,
    /// Every release line that each node has run.
    lines: BTreeSet<(MemberId, Version)>,
    has_downgraded: bool,
    /// For each request that was called safe, the nodes that must still be a quorum after it.
    vouched: BTreeMap<RequestId, Ids>,
    /// The planner's steps and goals that the run came across.
    pub sights: BTreeSet<String>,
}

impl Checked {
    pub fn new(sim: Simulation) -> Self {
        let is_etcd = sim.run().setup.rules.kind() == RulesKind::Etcd;
        let (applied, records, writes, leaders, committed_terms, reached, lines) = Default::default();
        let models = [(0, Model::default())].into();
        Self {
            sim,
            is_etcd,
            models,
            applied,
            records,
            writes,
            leaders,
            committed_terms,
            reached,
            lines,
            has_downgraded: false,
            vouched: BTreeMap::new(),
            sights: BTreeSet::new(),
        }
    }

    pub fn story(&self) -> String {
        let events = self.sim.events().iter().map(|event| format!("{:>6} {}\n", event.at_ms, event.text));
        events.chain(self.sim.view().nodes.iter().map(|node| format!("{node:?}\n"))).collect()
    }

    /// Lets time pass, checking as it does.
    pub fn wait(&mut self, ms: u32) -> Verdict {
        let end = self.sim.now_ms() + ms;
        for until in (self.sim.now_ms()..end).step_by(LOOK_EVERY_MS as usize).chain([end]) {
            self.sim.advance_to(until).unwrap();
            let view = self.sim.view();
            let running = view.nodes.iter().filter(|node| node.state == NodeState::Running);
            self.lines.extend(running.map(|node| (node.id, node.binary_version.line())));
            self.follow_history()?;
            view.nodes.iter().try_for_each(|node| self.check_node(node))?;
        }
        Ok(())
    }

    /// Takes a step that is said to be safe. If the nodes in touch with the one that is asked are a quorum, they
    /// must be one after the step too: as it is judged now, and wherever in the log it takes effect.
    pub fn take_safe_step(&mut self, action: Action) -> Verdict {
        let (view, mut model) = (self.sim.view(), Model::of(self.sim.cluster()));
        let asked = self.sim.observations().asked;
        let is_cut = |id| {
            view.cut_links.iter().any(|link| [(asked, id), (id, asked)].contains(&(Some(link.from), Some(link.to))))
        };
        let in_touch = view.nodes.iter().filter(|node| node.state == NodeState::Running && !is_cut(Some(node.id)));
        let mut up: Ids = in_touch.map(|node| node.id).collect();
        let had_quorum = model.has_quorum(&up);
        match &action {
            Action::Request { change, .. } => model.apply(change)?,
            Action::Crash { id } | Action::SwapBinary { id, .. } => drop(up.remove(id)),
            _ => unreachable!("{action:?} takes no vote"),
        }
        require(had_quorum && model.has_quorum(&up), || format!("{action:?} gives up the quorum of {up:?}"))?;

        let reconfigures = matches!(&action, Action::Request { change, .. } if change.member_id().is_some() || matches!(change, Change::EnterJoint { .. }));
        // etcd's entries do not say what they were judged on, so one that a follower passes on may land anywhere.
        if self.sim.act(action).is_ok() && reconfigures && (!self.is_etcd || view.leader.is_some()) {
            self.vouched.insert(self.sim.requests().last().unwrap().id, up);
        }
        Ok(())
    }

    /// An etcd newcomer with the older binary stops at the higher version, for as long as that is in the log.
    pub fn has_log_that_bars_newcomers(&self) -> bool {
        self.is_etcd && !self.models.values().is_sorted_by_key(|model| &model.version)
    }

    fn follow_history(&mut self) -> Verdict {
        for outcome in self.sim.history().iter().skip(self.models.len() - 1) {
            let before = self.models.values().next_back().unwrap();
            let mut model = before.clone();
            if let (Status::Applied, Some(change)) = (outcome.status, &outcome.change) {
                if let Change::SetVersion { version } = change {
                    let fault = || format!("the version must not go to {version} from {model:?}");
                    require(self.allows_version(&model, version), fault)?;
                }
                model.apply(change)?;
                if let Some(up) = outcome.request_id.and_then(|id| self.vouched.get(&id)) {
                    require(model.has_quorum(up), || format!("{change:?} gave up the quorum of {up:?}"))?;
                }
                self.has_downgraded |= model.downgrade.is_some();
                // A doubled update that alters nothing may pass twice.
                if let Some(id) = outcome.request_id.filter(|id| model != *before || !self.applied.contains_key(id)) {
                    self.applied.entry(id).or_default().push(outcome.index);
                }
            }
            self.models.insert(outcome.index, model);
        }
        Ok(())
    }

    fn allows_version(&self, model: &Model, next: &Version) -> bool {
        let Some(current) = &model.version else { return true };
        let has_run_it = |id: &MemberId| self.lines.contains(&(*id, next.clone()));
        if !self.is_etcd {
            let rises = next > current && model.addresses.keys().all(has_run_it);
            return model.downgrade.as_ref().map_or(rises, |target| target == next && next < current);
        }
        // etcd applies what its leader decided a moment ago, before the latest add, cancel or version.
        let founders = u64::from(self.sim.run().setup.founders);
        let follows_binaries = *current == Version::new(3, 5, 0) || *next == Version::new(3, 5, 0);
        match next.cmp(current) {
            std::cmp::Ordering::Less => {
                next.minor() + 1 == current.minor() && (self.has_downgraded || follows_binaries)
            }
            std::cmp::Ordering::Equal => true,
            std::cmp::Ordering::Greater => model.addresses.keys().filter(|id| id.0 <= founders).all(has_run_it),
        }
    }

    fn check_node(&mut self, node: &NodeView) -> Verdict {
        let (id, commit) = (node.id, node.commit_index);
        if let Some(error) = &node.stop_error {
            use ErrorCode::*;
            let expected =
                [Storage, BinaryTooOld, IdRemoved, IdNotFound, IncompatibleCluster, UnsupportedStorageVersion];
            require(expected.contains(&error.code()), || format!("{id} stopped with {error:?}"))?;
        }
        let has_moved = self.reached.insert(id, node.membership_index) != Some(node.membership_index);
        let Some(index) = node.membership_index else { return Ok(()) };

        // etcd 3.5 runs on at version 3.6 if a downgrade is cancelled under it.
        let is_understood = node.cluster_version <= Some(node.binary_version.line());
        require(is_understood || self.is_etcd, || format!("{id} runs at a version that is newer than its binary"))?;
        let writes = (node.writes, node.writes_checksum);
        let agreed = *self.writes.entry(commit).or_insert(writes);
        require(writes == agreed, || format!("the writes of {id} differ from another's at index {commit}"))?;
        if node.role == Some(Role::Leader) {
            require(*self.leaders.entry(node.term).or_insert(id) == id, || {
                format!("term {} has two leaders", node.term)
            })?;
        }
        if has_moved { self.check_membership(node, index) } else { Ok(()) }
    }

    fn check_membership(&mut self, node: &NodeView, index: u64) -> Verdict {
        let id = node.id;
        let mut detail = self.sim.node(id).map_err(|error| error.to_string())?;
        for entry in detail.log.iter().filter(|entry| entry.index <= node.commit_index) {
            let agreed = *self.committed_terms.entry(entry.index).or_insert(entry.term);
            require(entry.term == agreed, || format!("committed entries differ at index {}", entry.index))?;
        }
        let model = self.models.get(&index);
        let fault = || format!("{id} and the model differ at index {index}:\n{detail:?}\n{model:?}");
        require(model.is_some_and(|model| model.matches(&detail)), fault)?;
        let fault = || format!("the membership and the Raft of {id} differ: {detail:?}");
        require(detail.raft_configuration.as_ref() == Some(&detail.configuration), fault)?;

        detail.records.retain(|record| !LOCAL_KEYS.contains(&record.key.as_str()));
        let agreed = self.records.entry(index).or_insert_with(|| detail.records.clone());
        require(*agreed == detail.records, || {
            format!("records differ at index {index}:\n{agreed:?}\n{:?}", detail.records)
        })
    }

    /// Ends all faults and starts every node. The cluster must then get going, and have lost nothing.
    pub fn heal(&mut self, binaries: &[Version; 2]) -> Verdict {
        self.sim.act(Action::SetFaults { faults: Faults::default() }).unwrap();
        self.sim.act(Action::Heal {}).unwrap();
        let before = self.sim.view().writes_acknowledged;
        for second in 0..SECONDS_TO_RECOVER {
            let view = self.sim.view();
            // Held messages have all arrived after 4 seconds.
            if second > 4 && view.writes_acknowledged > before && is_settled(&view) {
                return self.check_nothing_is_lost(&view);
            }
            // A removed member's vote may be needed for the others to learn of its removal.
            let is_wanted =
                |node: &&NodeView| node.state != NodeState::Running && (!node.is_removed || view.leader.is_none());
            for &NodeView { id, .. } in view.nodes.iter().filter(is_wanted) {
                let version = binaries[usize::from(second % 4 != 3)].clone();
                self.sim.force(Action::SwapBinary { id, version }).unwrap();
                self.sim.force(Action::Start { id }).unwrap();
            }
            if view.downgrade_target.is_some() {
                let _ = self.sim.act(Change::CancelDowngrade {}.into());
            }
            let _ = self.sim.act(Action::Write { count: 1 });
            self.wait(1000)?;
        }
        require(self.is_locked_out_by_etcd(), || "no progress after healing".into())
    }

    /// etcd lets no binary join once a downgrade has lowered the version, even if the quorum needs it.
    fn is_locked_out_by_etcd(&self) -> bool {
        let view = self.sim.view();
        let is_locked_out = |id| {
            let error = view.nodes.iter().find(|node| node.id == id).and_then(|node| node.stop_error.as_ref());
            error.is_some_and(|error| error.code() == ErrorCode::IncompatibleCluster)
        };
        let voters = &view.configuration.voters;
        let locked_out = voters.iter().filter(|&&id| is_locked_out(id)).count();
        self.is_etcd && view.downgrade_target.is_some() && 2 * locked_out >= voters.len()
    }

    fn check_nothing_is_lost(&mut self, view: &View) -> Verdict {
        let newest = *self.models.keys().next_back().unwrap();
        for node in view.nodes.iter().filter(|node| !node.is_removed) {
            require(node.membership_index == Some(newest), || format!("{} lacks index {newest}", node.id))?;
            require(node.writes >= Some(view.writes_acknowledged), || format!("{} lacks a write", node.id))?;
            self.check_membership(node, newest)?;
        }
        for request in self.sim.requests() {
            let applied = self.applied.get(&request.id).map_or(&[][..], Vec::as_slice);
            // Under etcd's rules a doubled proposal may take effect again.
            let is_true = match request.fate {
                Fate::Applied { index } => applied.first() == Some(&index),
                Fate::Rejected { index, .. } if self.is_etcd => applied.iter().all(|&at| at > index),
                Fate::Rejected { .. } | Fate::Lost {} => applied.is_empty(),
                Fate::Pending {} => {
                    applied.is_empty() || view.nodes.iter().any(|n| n.id == request.via && n.is_removed)
                }
                _ => true,
            };
            require(is_true && (self.is_etcd || applied.len() < 2), || {
                format!("{request:?} took effect at {applied:?}")
            })?;
        }
        Ok(())
    }
}

/// Every member runs and has the leader's whole log, and no chore is left undone.
pub fn is_settled(view: &View) -> bool {
    let members = || view.nodes.iter().filter(|node| !node.is_removed);
    let Some(leader) = members().find(|node| Some(node.id) == view.leader) else { return false };
    members().all(|node| node.state == NodeState::Running && node.commit_index == leader.last_index)
        && view.quorum_outgoing.is_none()
        && view.downgrade_target.is_none()
        && view.cluster_version >= members().map(|node| node.binary_version.line()).min()
}
