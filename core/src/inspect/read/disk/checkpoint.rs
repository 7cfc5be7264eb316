//! States that are known from outside a log, from which a replay can start.

use super::log::Log;
use crate::value::release::Behaviour;
use crate::value::sort::sort_by_key;
use crate::{Cluster, Error, Result};

/// The cluster at some index, known from outside the log.
#[derive(Clone, Debug)]
pub(super) struct Checkpoint {
    pub(super) cluster: Cluster,
    pub(super) index: u64,
    pub(super) witness: Witness,
    /// Whether it replaces a state that the log has led to, or only stands in where there is none.
    pub(super) overrides: bool,
}

/// Who says so.
#[derive(Clone, Debug)]
pub(super) enum Witness {
    Host,
    Backend,
    Snap { name: String, term: u64, has_v2_keys: bool },
}

impl Checkpoint {
    /// The state to go on from, if it is not the one that the log has led to.
    pub(super) fn replacement(&self, replayed: Option<&Cluster>, notes: &mut Vec<String>) -> Option<Cluster> {
        if replayed.is_none() && matches!(self.witness, Witness::Backend) && !trusts_backend(&self.cluster) {
            notes.push(
                "The log was replayed on the backend's member list, which can be out of date before etcd 3.6.".into(),
            );
        }
        let (Some(replayed), Witness::Snap { name, .. }) = (replayed, &self.witness) else {
            return (replayed.is_none() || self.overrides).then(|| self.cluster.clone());
        };
        // The v2 store lacks downgrades, and a founder's name until it has started.
        let shape = |cluster: &Cluster| -> Vec<_> {
            cluster.members.iter().map(|member| (member.id, member.is_learner, member.peer_urls.clone())).collect()
        };
        let members_differ = shape(&self.cluster) != shape(replayed);
        if members_differ {
            notes.push(format!("The members in {name:?} differ from those that replaying the log gives."));
        }
        let differs =
            members_differ || self.cluster.removed != replayed.removed || self.cluster.version != replayed.version;
        (self.overrides && differs).then(|| Cluster { downgrade: replayed.downgrade.clone(), ..self.cluster.clone() })
    }
}

/// Whether etcd takes its members from the backend, which is exact only from then on.
pub(super) fn trusts_backend(cluster: &Cluster) -> bool {
    cluster.version().is_some_and(|version| Behaviour::LoadsBackend.is_in(version))
}

/// The checkpoints that belong to this log, in order of index.
pub(super) fn usable<'a>(
    log: &Log,
    checkpoints: &'a [Checkpoint],
    notes: &mut Vec<String>,
) -> Result<Vec<&'a Checkpoint>> {
    let mut usable = Vec::new();
    for checkpoint in checkpoints {
        let index = checkpoint.index;
        if let (Some((_, expected)), Some(found)) = (log.identity, checkpoint.cluster.id)
            && expected != found
        {
            return Err(Error::ClusterIdMismatch { expected, found });
        }
        match &checkpoint.witness {
            // A `.snap` file names no cluster. As in etcd, the log's own record of it is the proof.
            Witness::Snap { name, term, .. }
                if index > log.commit_index || !log.snapshots.contains(&(index, *term)) =>
            {
                let is_outlived = log.gaps.first().is_some_and(|gap| *gap.start() == 1 && index <= *gap.end());
                if !is_outlived {
                    notes.push(format!("{name:?} was not used: the log records no such committed snapshot."));
                }
            }
            _ => usable.push(checkpoint),
        }
    }
    sort_by_key(&mut usable, |checkpoint| checkpoint.index);
    Ok(usable)
}
