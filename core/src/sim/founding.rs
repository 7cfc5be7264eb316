//! From a setup to a cluster that has been running for a while.

use super::disk::Disk;
use super::network::Network;
use super::node::{self, Node, Stop};
use super::randomness::Randomness;
use super::run::invalid;
use super::timeline::Timeline;
use super::{EventKind, GivenMember, Run, Setup, Simulation};
use crate::cluster::Downgrade;
use crate::codec::envelope::Stamp;
use crate::codec::snapshot;
use crate::codec::stored::{Progress, Stored};
use crate::driver::log::Log;
use crate::driver::raft_refused;
use crate::driver::snapshot::join;
use crate::{Change, Cluster, ClusterId, Dialect, Entry, Error, MemberId, MemoryStorage, Result, Version};

/// Time enough to elect a leader, publish attributes and decide the version.
const WARM_UP_MS: u32 = 2500;
/// Where a given cluster's log ends: far enough along that a learner with no log has clearly not caught up.
const RESTORED_INDEX: u64 = 100;

impl Simulation {
    pub(super) fn found(run: Run) -> Result<Self> {
        let Setup { seed, faults, leader, .. } = run.setup;
        let members = run.setup.listed();
        let cluster = run.setup.cluster(&members)?;
        let disk = if run.setup.founders > 0 { bootstrapped(&cluster) } else { restored(&cluster) }?;
        let mut sim = Self {
            run,
            taken: 0,
            now_ms: 0,
            nodes: Vec::new(),
            network: Network::default(),
            randomness: Randomness::new(seed),
            latest: (cluster, disk.read_log().last()),
            timeline: Timeline::default(),
        };

        for GivenMember { member, up, binary_version } in members {
            let mut rules = sim.run.setup.rules.clone();
            if let Some(version) = binary_version {
                rules = rules.with_binary_version(version)?;
            }
            sim.timeline.meet(&member);
            let has_run = up || member.is_started();
            let disk = match sim.latest.0.clone().with_rules(rules.clone()).check_binary() {
                Err(Error::BinaryNotDowngradeTarget { target, .. }) if up => before_downgrade(&sim.latest.0, target)?,
                _ if has_run => disk.clone(),
                _ => Disk::default(),
            };
            sim.nodes.push(Node::new(member, rules, disk, has_run.then_some(Stop::Crashed)));
            if up {
                sim.start(sim.nodes.len() - 1);
            }
        }

        let can_stand = |node: &Node| node.process().is_some() && sim.latest.0.configuration().is_voter(node.id());
        let first = sim.nodes.iter().position(|node| can_stand(node) && leader.is_none_or(|id| id == node.id()));
        match (first, leader) {
            (Some(at), _) => sim.drive(at, |process| process.driver.raft.campaign().map_err(raft_refused)),
            (None, Some(id)) => return invalid(format!("the leader {id} is not a voter that is running")),
            (None, None) => {}
        }
        while sim.now_ms < WARM_UP_MS {
            sim.step();
        }

        sim.now_ms = 0;
        sim.network.restart_clock();
        sim.randomness.faults = faults;
        sim.timeline.events.clear();
        match sim.leader().map(Node::id) {
            Some(id) => sim.tell(EventKind::Elected, id, "leads the cluster"),
            None => sim.tell_all(EventKind::QuorumLost, "The cluster has no quorum"),
        }
        Ok(sim)
    }
}

impl Setup {
    fn listed(&self) -> Vec<GivenMember> {
        let founder = |id: u32| GivenMember::new(node::numbered(MemberId(id.into())), true);
        (1..=self.founders).map(founder).chain(self.members.iter().cloned()).collect()
    }

    fn cluster(&self, members: &[GivenMember]) -> Result<Cluster> {
        let members = members.iter().map(|given| given.member.clone());
        let mut cluster =
            Cluster::from_members(self.rules.clone(), members)?.with_removed_ids(self.removed_ids.clone());
        cluster.voters().next().ok_or(Error::NoVoters {})?;
        cluster.members().iter().try_for_each(|member| cluster.require_not_removed(member.id))?;
        cluster.id = self.cluster_id.or_else(|| Some(ClusterId::derive(cluster.configuration().ids())));
        cluster.version = self.cluster_version.as_ref().map(|version| version.line());
        cluster.downgrade = self.downgrade_target.as_ref().map_or(Downgrade::Never, |to| Downgrade::Enabled(to.line()));
        Ok(cluster)
    }
}

fn bootstrapped(founders: &Cluster) -> Result<Disk> {
    let mut log = Log::default();
    log.append_committed(founders.bootstrap_entries(Dialect::RaftRs)?)?;
    Disk::new(MemoryStorage::new(), log)
}

/// A given cluster may be in a state that no valid changes lead to, so it comes as a snapshot.
fn restored(cluster: &Cluster) -> Result<Disk> {
    let (records, log) = stored(cluster, RESTORED_INDEX)?;
    Disk::new(records, log)
}

fn stored(cluster: &Cluster, index: u64) -> Result<(MemoryStorage, Log)> {
    let term = 1;
    let progress = Progress { index, term, ..Progress::default() };
    let state = Stored { cluster: cluster.clone(), progress, storage_version: None, dialect: Dialect::RaftRs };
    let mut log = Log::default();
    log.install(join(&snapshot::encode(&state.replicated_records()), &[0; 8], cluster.configuration(), (index, term)))?;
    (log.hard_state.term, log.hard_state.commit) = (term, index);
    Ok((state.records().into_iter().collect(), log))
}

/// etcd 3.5 cannot start while a downgrade is enabled, so one that runs has started before it applied that entry.
fn before_downgrade(cluster: &Cluster, target: Version) -> Result<Disk> {
    let earlier = Cluster { downgrade: Downgrade::Never, ..cluster.clone() };
    let (kind, data) = earlier.encode(&Change::EnableDowngrade { target }, None, Stamp::default(), Dialect::RaftRs)?;
    let (records, mut log) = stored(&earlier, RESTORED_INDEX - 1)?;
    log.append_committed(vec![Entry { kind, term: 1, index: RESTORED_INDEX, data }])?;
    Disk::new(records, log)
}
