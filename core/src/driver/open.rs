//! Founding, joining, restarting, and forcing a new cluster.

use raft::RawNode;

use super::log::Log;
use super::peers::Peers;
use super::ready::Duties;
use super::{Config, Driver, Service, raft_refused, snapshot};
use crate::machine::storage::failed;
use crate::{Cluster, Dialect, Error, Machine, Result, Settings, Storage};

impl<D: Storage, S: Service> Driver<D, S> {
    /// Starts a member on what its storage holds. If that is nothing, it founds a cluster with the config's founders or,
    /// without any, waits for the leader of a cluster that has added it.
    ///
    /// It fails if the storage is another member's, is damaged, or has a cluster version above this binary's.
    pub fn open(config: Config, mut disk: D, mut service: S) -> Result<Self> {
        let id = config.member.id;
        config.rules.parse_peer_urls(&config.member.peer_urls)?;
        let records = disk.load().map_err(failed)?;
        let settings =
            Settings { cluster_id: config.cluster_id, ..Settings::new(config.rules.clone(), Dialect::RaftRs) };
        let mut machine = Machine::from_records(settings.with_local_id(id), &records)?;
        let mut log = Log::read(&records)?;
        drop(records);
        machine.check_log(log.hard_state.commit, machine.applied_index())?;
        machine.check_log(log.last(), service.applied_index())?;

        if log.is_empty() && !config.founders.is_empty() {
            let founders = Cluster::from_members(config.rules.clone(), config.founders.clone())?;
            if founders.member(id).is_none() {
                let reason = format!("member {id} is not among the founders; one that joins later is given none");
                return Err(Error::InvalidArgument { reason });
            }
            log.append_committed(founders.bootstrap_entries(Dialect::RaftRs)?)?;
            disk.write(&log.take_batch()?).map_err(failed)?;
        }
        let applied = log.snapshot_index();
        if applied > 0 {
            let (roster, state) = snapshot::split(&log.snapshot)?;
            machine.replay_from(roster, applied)?;
            if service.applied_index() < applied {
                service.restore(applied, state).map_err(failed)?;
            }
        }

        log.configuration = machine.cluster().configuration().into();
        let raft_config = raft::Config { id: id.0, applied, ..config.raft.clone() };
        let logger = slog::Logger::root(slog::Discard, slog::o!());
        let mut driver = Self {
            raft: RawNode::new(&raft_config, log, &logger).map_err(raft_refused)?,
            machine,
            disk,
            service,
            ticks_to_chores: config.raft.election_tick,
            config,
            peers: Peers::default(),
            duties: Duties::default(),
            outbox: Vec::new(),
            failure: None,
            is_removed: false,
            has_published: false,
            requests: 0,
        };
        driver.obey(&driver.machine.recovered())?;
        Ok(driver)
    }

    /// Makes this member the only one, for when a quorum is gone for good.
    ///
    /// Whatever only the others had is lost, so choose the member with the longest log. Their IDs are retired, and they
    /// must never run again. Each of the service's entries in that log takes effect, even one that was never committed.
    pub fn force_new_cluster(mut self) -> Result<Self> {
        self.process()?;
        let log = self.raft.mut_store();
        log.commit_tail()?;
        log.append_committed(self.machine.force_new_cluster(log.hard_state.term, log.hard_state.commit + 1)?)?;
        self.save()?;
        Self::open(self.config, self.disk, self.service)
    }
}
