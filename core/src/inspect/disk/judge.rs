//! Replaying a log's entries on a cluster. A log does not say which of them etcd rejected.

use std::collections::BTreeMap;

use super::history::{Doubt, Event, EventStatus, History};
use super::log::{Kept, Log};
use crate::cluster::delta::{Command, Delta, Details};
use crate::codec::etcd::decode_request;
use crate::value::release::{Behaviour, Release};
use crate::{Change, Cluster, Dialect, EntryKind, Error, MemberId, Result, Rules, Version};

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
    Snap { name: String, term: u64 },
}

impl Checkpoint {
    /// The state to go on from, if it is not the one that the log has led to.
    fn replacement(&self, replayed: Option<&Cluster>, notes: &mut Vec<String>) -> Option<Cluster> {
        let (Some(replayed), Witness::Snap { name, .. }) = (replayed, &self.witness) else {
            return (replayed.is_none() || self.overrides).then(|| self.cluster.clone());
        };
        // The v2 store lacks downgrades, and a founder's name until it has started.
        let shape = |cluster: &Cluster| -> Vec<_> {
            cluster.members.iter().map(|member| (member.id, member.is_learner, member.peer_urls.clone())).collect()
        };
        let members_differ = shape(&self.cluster) != shape(replayed);
        if members_differ {
            notes.push(format!("The members in {name:?} differ from those that the log leads to."));
        }
        let differs =
            members_differ || self.cluster.removed != replayed.removed || self.cluster.version != replayed.version;
        (self.overrides && differs).then(|| Cluster { downgrade: replayed.downgrade.clone(), ..self.cluster.clone() })
    }
}

/// The host's rules, or else those of the last known patch of the cluster version's line.
pub(super) fn rules_at(given: Option<&Rules>, version: Option<&Version>) -> Result<Rules> {
    match given {
        Some(rules) if rules.is_etcd() => Ok(rules.clone()),
        Some(_) => Err(Error::InvalidArgument { reason: "etcd's files are read under etcd's rules".into() }),
        None => Rules::etcd(Release::last_checked(version)),
    }
}

/// Whether etcd takes its members from the backend, which is exact only from then on.
pub(super) fn trusts_backend(cluster: &Cluster) -> bool {
    cluster.version().is_some_and(|version| *version >= Version::new(3, 6, 0))
}

pub(super) fn judge(log: &Log, checkpoints: &[Checkpoint], given: Option<&Rules>) -> Result<History> {
    let (member_id, cluster_id) = log.identity.ok_or_else(|| Error::malformed("WAL", "it names no cluster"))?;
    let mut notes = Vec::new();
    let checkpoints = usable(log, checkpoints, &mut notes)?;
    let commit_index = checkpoints.last().map_or(0, |last| last.index).max(log.commit_index);

    let nobody = Cluster::new(rules_at(given, None)?);
    let (mut events, details): (Vec<_>, Vec<_>) =
        log.entries.iter().map(|entry| read(&nobody, entry, commit_index)).unzip();
    let in_gap = |index: u64| {
        log.gaps.get(log.gaps.partition_point(|gap| *gap.end() < index)).is_some_and(|gap| gap.contains(&index))
    };
    let is_committed = |event: &Event| event.status == EventStatus::NotJudged && !in_gap(event.index);

    let mut steps: Vec<(u64, Step)> = log.gaps.iter().map(|gap| (*gap.end(), Step::Gap)).collect();
    let mut sequels: BTreeMap<MemberId, Vec<(u64, Change)>> = BTreeMap::new();
    for (at, event) in events.iter().enumerate().filter(|(_, event)| is_committed(event)) {
        steps.push((event.index, Step::Entry(at)));
        if let Some((change, id)) = event.change.as_ref().and_then(|change| Some((change, change.member_id()?))) {
            sequels.entry(id).or_default().push((event.index, change.clone()));
        }
    }
    steps.extend(checkpoints.iter().map(|&checkpoint| (checkpoint.index, Step::Checkpoint(checkpoint))));
    // The sort is stable, so a checkpoint comes after the gap or the entry that ends at its index.
    steps.sort_by_key(|&(index, _)| index);

    let mut judge = Judge { given, checkpoints: &checkpoints, sequels, doubts: BTreeMap::new() };
    let mut state = Some((0, nobody));
    for (_, step) in steps {
        match (step, &mut state) {
            (Step::Gap, _) => state = None,
            (Step::Entry(at), Some((_, cluster))) => judge.apply(cluster, &mut events[at], details[at])?,
            (Step::Entry(_), None) => {}
            (Step::Checkpoint(checkpoint), _) => {
                let replayed = state.as_ref().map(|(_, cluster)| cluster);
                if let Some(cluster) = checkpoint.replacement(replayed, &mut notes) {
                    state = Some((checkpoint.index, cluster));
                    judge.doubts.clear();
                }
            }
        }
    }

    let (base_index, mut cluster) = state.unzip();
    if let Some(cluster) = &mut cluster {
        cluster.rules = rules_at(given, cluster.version())?;
        (cluster.id, cluster.local_id) = (Some(cluster_id), Some(member_id));
    }
    notes.extend(remarks(log, cluster.is_some(), &judge.doubts));
    Ok(History {
        cluster_id,
        member_id,
        is_complete: log.gaps.is_empty(),
        base_index,
        events,
        commit_index,
        last_index: log.last_index,
        last_term: log.last_term(),
        torn_tail: log.torn_tail.clone(),
        notes,
        cluster,
    })
}

enum Step<'a> {
    Gap,
    Entry(usize),
    Checkpoint(&'a Checkpoint),
}

/// The checkpoints that belong to this log, in order of index.
fn usable<'a>(log: &Log, checkpoints: &'a [Checkpoint], notes: &mut Vec<String>) -> Result<Vec<&'a Checkpoint>> {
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
            Witness::Snap { name, term } if index > log.commit_index || !log.snapshots.contains(&(index, *term)) => {
                let is_outlived = log.gaps.first().is_some_and(|gap| *gap.start() == 1 && index <= *gap.end());
                if !is_outlived {
                    notes.push(format!("{name:?} was not used: the log records no such committed snapshot."));
                }
            }
            _ => usable.push(checkpoint),
        }
    }
    usable.sort_by_key(|checkpoint| checkpoint.index);
    Ok(usable)
}

/// The event for an entry, not yet judged.
fn read(nobody: &Cluster, entry: &Kept, commit_index: u64) -> (Event, Details) {
    let decoded = match entry.kind {
        EntryKind::Normal => decode_request(None, &entry.data),
        kind => nobody.decode(kind, &entry.data, Dialect::Etcd),
    };
    let decoded = decoded.and_then(|decoded| decoded.ok_or_else(|| Error::malformed("entry", "it holds no change")));
    let details = Details { recorded: true, ..decoded.as_ref().map(|decoded| decoded.details).unwrap_or_default() };
    let change = decoded.and_then(|decoded| decoded.change);
    let status = match entry {
        Kept { is_overwritten: true, .. } => EventStatus::Overwritten,
        Kept { index, .. } if *index > commit_index => EventStatus::Uncommitted,
        _ => EventStatus::NotJudged,
    };
    let error = change.as_ref().err().cloned();
    (Event { index: entry.index, term: entry.term, change: change.ok(), status, error, doubt: None }, details)
}

fn remarks(log: &Log, has_cluster: bool, doubts: &BTreeMap<MemberId, Doubt>) -> impl Iterator<Item = String> {
    let gaps = log
        .gaps
        .iter()
        .map(|gap| format!("The history is partial: the log does not hold entries {} to {}.", gap.start(), gap.end()));
    let no_base = (!has_cluster).then(|| "No snapshot stands in for them, so the members are unknown.".into());
    let torn = log
        .torn_tail
        .iter()
        .map(|tail| format!("{:?} breaks off at byte {}, after a crash or in a cut copy.", tail.file, tail.offset));
    let doubts = doubts.iter().map(|(id, doubt)| match doubt {
        Doubt::PatchLevel => format!("The role recorded for {id} depends on etcd's patch level, which is unknown."),
        Doubt::LearnerLimit => format!("Whether {id} was added depends on --max-learners, which is unknown."),
    });
    gaps.chain(no_base).chain(torn).chain(doubts)
}

struct Judge<'a> {
    given: Option<&'a Rules>,
    checkpoints: &'a [&'a Checkpoint],
    /// Each member's committed changes, with their indexes.
    sequels: BTreeMap<MemberId, Vec<(u64, Change)>>,
    /// The members whose state rests on an assumption.
    doubts: BTreeMap<MemberId, Doubt>,
}

impl Judge<'_> {
    fn apply(&mut self, cluster: &mut Cluster, event: &mut Event, details: Details) -> Result<()> {
        event.status = EventStatus::Rejected;
        let Some(change) = &event.change else { return Ok(()) };
        let command = Command { change, details };
        // A log outlives downgrades, and whichever release wrote a change of version could apply it.
        cluster.rules =
            if change.concerns_version() { rules_at(None, None)? } else { rules_at(self.given, cluster.version())? };
        let mut result = cluster.delta(command);

        if let (None, Some(id)) = (self.given, change.member_id()) {
            let doubt = match change {
                Change::Add { .. } => self.reconsider_add(cluster, command, (id, event.index), &mut result)?,
                Change::UpdatePeerUrls { .. } => {
                    self.reconsider_update(cluster, command, (id, event.index), &mut result)?
                }
                _ => None,
            };
            if matches!(change, Change::Add { .. }) && result.is_ok() {
                self.doubts.remove(&id);
            }
            self.doubts.extend(doubt.map(|doubt| (id, doubt)));
            event.doubt = self.doubts.get(&id).copied().filter(|_| change.reconfigures());
            if matches!(change, Change::Remove { .. }) && result.is_ok() {
                self.doubts.remove(&id);
            }
        }
        match result {
            Ok(delta) => {
                cluster.adopt(delta);
                event.status = EventStatus::Applied;
            }
            Err(error) => event.error = Some(error),
        }
        Ok(())
    }

    /// A learner over the default limit may have been within the real one.
    fn reconsider_add(
        &self,
        cluster: &mut Cluster,
        command: Command,
        (id, index): (MemberId, u64),
        result: &mut Result<Delta>,
    ) -> Result<Option<Doubt>> {
        let Err(Error::TooManyLearners { learners, .. }) = &*result else { return Ok(None) };
        let doubt = match cluster.rules.has(Behaviour::LearnerLimitFlag) {
            true => Some(Doubt::LearnerLimit),
            false => learners.iter().find_map(|learner| self.doubts.get(learner)).copied(),
        };
        let is_add = |change: &Change| matches!(change, Change::Add { .. });
        let mut sequels = self.after(id, index).take_while(|(_, change)| !is_add(change)).peekable();
        let is_named_again = sequels.peek().is_some();
        // Only a member can publish its attributes, and a leader proposes to promote no stranger.
        let is_proven =
            sequels.any(|(_, change)| matches!(change, Change::UpdateAttributes { .. } | Change::Promote { .. }));
        let (was_added, doubt) = match self.next_checkpoint(id, index, is_add) {
            _ if doubt.is_none() && !is_proven => (false, None),
            Some(later) => (later.member(id).is_some() || later.is_removed(id), None),
            None if is_proven => (true, None),
            // A client learns the new ID only from an add that succeeds.
            None => (is_named_again, doubt),
        };
        if was_added {
            cluster.rules = rules_at(None, None)?.with_max_learners(u32::MAX);
            *result = cluster.delta(command);
        }
        Ok(doubt)
    }

    /// The first patch of a line may treat an update otherwise than the last.
    fn reconsider_update(
        &self,
        cluster: &mut Cluster,
        command: Command,
        (id, index): (MemberId, u64),
        result: &mut Result<Delta>,
    ) -> Result<Option<Doubt>> {
        let line = cluster.version().filter(|version| Release::of(version).is_some());
        cluster.rules = Rules::etcd(line.map_or(Version::new(3, 4, 0), Version::line))?;
        let older = cluster.delta(command);
        let is_learner = |result: &Result<Delta>| {
            result.as_ref().ok()?.members.first().or(cluster.member(id)).map(|member| member.is_learner)
        };
        if is_learner(&older) == is_learner(result) {
            return Ok(None);
        }
        let Some(later) = self.next_checkpoint(id, index, |change| matches!(change, Change::Remove { .. })) else {
            return Ok(Some(Doubt::PatchLevel));
        };
        // A promotion fails once the record says voter, so the fault parts the record from Raft for good.
        if later.role_conflicts().contains(&id) {
            *result = older;
        }
        Ok(None)
    }

    fn after(&self, id: MemberId, index: u64) -> impl Iterator<Item = &(u64, Change)> {
        let changes = self.sequels.get(&id).map_or(&[][..], Vec::as_slice);
        changes[changes.partition_point(|&(at, _)| at <= index)..].iter()
    }

    /// The first known state from `index` on, unless a change to the member `hides` the answer first.
    fn next_checkpoint(&self, id: MemberId, index: u64, hides: impl Fn(&Change) -> bool) -> Option<&Cluster> {
        let mut later = self.checkpoints.iter().filter(|checkpoint| checkpoint.index >= index);
        let next = later.find(|next| !matches!(next.witness, Witness::Backend) || trusts_backend(&next.cluster))?;
        let mut between = self.after(id, index).take_while(|&&(at, _)| at <= next.index);
        (!between.any(|(_, change)| hides(change))).then_some(&next.cluster)
    }
}
