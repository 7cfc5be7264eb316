//! The version monitor, and the checks of a binary against its cluster.

use super::observations::View;
use crate::prelude::*;
use crate::value::release::{Behaviour, FIRST_STORAGE_VERSION, UNDECIDED_VERSION};
use crate::{Change, Cluster, Error, Observations, Result, Rules, Version};

impl Cluster {
    /// The version that the cluster should move to now, if any.
    ///
    /// It follows the lowest binary of all members, learners and unstarted ones included, so a
    /// single member of unknown version holds it still.
    pub fn decide_version(&self, observations: &Observations) -> Option<Version> {
        let lowest = lowest_binary(&View::new(self, observations)).ok().flatten();
        if self.version.is_none() {
            return lowest.or(self.rules.is_etcd().then_some(UNDECIDED_VERSION));
        }
        let lowest = lowest?;
        let next = match self.downgrade_target().filter(|_| self.rules.has(Behaviour::LowersVersionFirst)) {
            Some(target) if self.rules.is_etcd() && !self.rules.is_valid_downgrade(&lowest, target) => return None,
            Some(target) => target.line(),
            None => lowest,
        };
        self.validate_version(&next).ok().map(|()| next)
    }

    /// Whether every member has reached the target of the downgrade, so that it should be cancelled.
    pub fn is_downgrade_finished(&self, observations: &Observations) -> bool {
        let view = View::new(self, observations);
        let Some(target) = self.downgrade_target() else { return false };
        let reached = |id| match self.rules.has(Behaviour::LowersVersionFirst) {
            true => view.binary_version(id).is_ok_and(|binary| binary.line() == target.line()),
            false => view.cluster_version(id) == Some(target),
        };
        self.members.iter().all(|member| reached(member.id))
    }

    /// Whether a feature that arrived in version `since` may be used.
    ///
    /// It goes off as soon as a downgrade below `since` is enabled, and is off while there is no version.
    /// A cluster version has no patch, so a feature of 1.0.5 is on only from 1.1.0.
    ///
    /// Ask this when proposing. When applying an entry, ask the machine as of that entry's index instead: after a
    /// restart the cluster is ahead of the entries that the host replays.
    pub fn is_feature_enabled(&self, since: &Version) -> bool {
        self.feature_version() >= Some(since)
    }

    /// The newest version whose features may be used.
    pub(crate) fn feature_version(&self) -> Option<&Version> {
        let version = self.version()?;
        Some(self.downgrade_target().map_or(version, |target| target.min(version)))
    }

    /// The capabilities that an etcd server has at this cluster version. A service has none.
    pub fn etcd_capabilities(&self) -> &'static [&'static str] {
        // 3.4 knows 3.5 as well, whether or not it may run there.
        let newest = self.rules.binary_version().line().max(FIRST_STORAGE_VERSION);
        let known = |version: &Version| version.is_line() && (UNDECIDED_VERSION..=newest).contains(version);
        if self.rules.is_etcd() && self.version().is_none_or(known) { &["auth", "v3rpc"] } else { &[] }
    }

    /// Whether the binary in the rules may start on this state.
    pub fn check_binary(&self) -> Result<()> {
        self.check_binary_at(self.version())
    }

    pub(crate) fn check_binary_at(&self, version: Option<&Version>) -> Result<()> {
        let binary = self.rules.binary_version();
        let binary_version = binary.clone();
        if let Some(target) = self.downgrade_target().filter(|_| follows_binaries(&self.rules)) {
            let mismatch = Error::BinaryNotDowngradeTarget { binary_version, target: target.clone() };
            return if binary.line() == *target { Ok(()) } else { Err(mismatch) };
        }
        match version {
            Some(version) if *version > newest_cluster_version(&self.rules) => {
                Err(Error::BinaryTooOld { binary_version, cluster_version: version.clone() })
            }
            _ => Ok(()),
        }
    }

    /// Whether the binary in the rules may join this cluster, going by the cluster versions that
    /// the other members report. Silent ones are skipped, but one must answer.
    pub fn check_join(&self, observations: &Observations) -> Result<()> {
        let view = View::new(self, observations);
        let binary = self.rules.binary_version();
        let allowed = match (self.rules.is_etcd(), self.downgrade_target()) {
            (true, Some(_)) if self.rules.has(Behaviour::DowngradeApi) => binary.line_above()..=binary.line_above(),
            (true, _) => UNDECIDED_VERSION..=newest_cluster_version(&self.rules),
            (false, _) => Version::new(0, 0, 0)..=binary.line(),
        };
        let others = self.members.iter().filter(|member| Some(member.id) != view.asked);
        let reported: Vec<&Version> = others.filter_map(|member| view.cluster_version(member.id)).collect();
        let reason = match reported.iter().find(|version| !allowed.contains(version)) {
            Some(version) => {
                let (oldest, newest) = allowed.into_inner();
                format!("the cluster version is {version}, and a binary of version {binary} needs {oldest} to {newest}")
            }
            None if reported.is_empty() => "no other member reported a cluster version".into(),
            None if self.rules.is_etcd() && self.rules.has(Behaviour::LearnerLimitFlag) => {
                return self.require_learner_slots(0);
            }
            None => return Ok(()),
        };
        Err(Error::IncompatibleCluster { reason })
    }

    /// The next version that a member's storage should move to on its way to the cluster version.
    ///
    /// `log_needs` is the lowest version that understands every entry still in the member's log.
    /// etcd's storage moves one minor at a time, and has no version before 3.6.
    pub fn next_storage_version(
        &self,
        current: Option<&Version>,
        log_needs: Option<&Version>,
    ) -> Result<Option<Version>> {
        let is_etcd = self.rules.is_etcd();
        let goal = self.version().filter(|goal| !is_etcd || **goal != UNDECIDED_VERSION).map(Version::line);
        let Some(goal) = goal.filter(|_| self.rules.has(Behaviour::StorageVersion)) else { return Ok(None) };
        let Some(current) = current.map(Version::line) else { return Ok((!is_etcd).then_some(goal)) };
        self.check_storage_version(&current)?;
        self.check_storage_version(&goal)?;
        if let Some(needs) = log_needs.filter(|&needs| goal < current && goal < *needs) {
            return Err(Error::LogTooNew { needs: needs.clone(), target: goal });
        }
        Ok(match goal.cmp(&current) {
            core::cmp::Ordering::Equal => None,
            _ if !is_etcd => Some(goal),
            core::cmp::Ordering::Greater => Some(current.line_above()),
            core::cmp::Ordering::Less => current.line_below(),
        })
    }

    pub(crate) fn check_storage_version(&self, version: &Version) -> Result<()> {
        let too_old = self.rules.is_etcd() && *version < FIRST_STORAGE_VERSION;
        let too_new = version.line() > self.rules.binary_version().line();
        if self.rules.has(Behaviour::StorageVersion) && (too_old || too_new) {
            return Err(Error::UnsupportedStorageVersion { storage_version: version.clone() });
        }
        Ok(())
    }
}

/// etcd applies any committed version or downgrade, so its checks all happen here.
pub(super) fn guard(view: &View, change: &Change) -> Result<()> {
    let cluster = view.cluster;
    match change {
        Change::SetVersion { version } => {
            cluster.validate_version(version)?;
            let is_floor = cluster.rules.is_etcd() && *version == UNDECIDED_VERSION;
            if is_floor || cluster.version().is_some_and(|current| version < current) {
                return Ok(());
            }
            match lowest_binary(view)?.filter(|lowest| lowest < version) {
                Some(binary_version) => Err(Error::BinaryTooOld { binary_version, cluster_version: version.clone() }),
                None => Ok(()),
            }
        }
        Change::EnableDowngrade { target } => cluster.validate_downgrade(target),
        // Later releases only log this.
        Change::CancelDowngrade {} if follows_binaries(&cluster.rules) && cluster.downgrade_target().is_none() => {
            Err(Error::NoDowngrade {})
        }
        _ => Ok(()),
    }
}

/// Whether a downgrade is of etcd 3.5's kind, in which the binaries go first and the version follows.
fn follows_binaries(rules: &Rules) -> bool {
    rules.has(Behaviour::DowngradeApi) && !rules.has(Behaviour::LowersVersionFirst)
}

fn newest_cluster_version(rules: &Rules) -> Version {
    let binary = rules.binary_version();
    if rules.accepts_next_version() { binary.line_above() } else { binary.line() }
}

fn lowest_binary(view: &View) -> Result<Option<Version>> {
    let lines = view.cluster.members.iter().map(|member| view.binary_version(member.id).map(Version::line));
    Ok(lines.collect::<Result<Vec<_>>>()?.into_iter().min())
}
