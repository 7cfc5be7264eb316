//! What is left to do when the quorum is lost. It weighs what each member has left, and says the rest in words.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::marks::Task;
use super::state::State;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::candidates;
use crate::inspect::read::evidence::{AlarmKind, Disk};
use crate::inspect::words::{Names, agree};
use crate::value::release::Behaviour;
use crate::value::sort::sort_by_key;
use crate::{Member, MemberId, Version};

/// The way back from a lost quorum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Recovery {
    /// The voter with the most committed log, of those that were seen and whose data is sound.
    pub survivor: Option<MemberId>,
    /// Its name, or its ID if it has none.
    pub survivor_name: Option<String>,
    /// What to do, in order.
    pub steps: Vec<String>,
    /// What doing so may lose.
    pub may_lose: Vec<String>,
    /// The voters whose logs were not seen. Any of them may hold more than the survivor's.
    #[serde(default)]
    pub unseen: Vec<MemberId>,
    /// The voters that must not be the survivor, since their data is corrupt or has diverged, or may have.
    #[serde(default)]
    pub unfit: Vec<MemberId>,
    /// What each member has left, the best log first.
    #[serde(default)]
    pub members: Vec<Remnant>,
}

/// What one member has left after a loss of the quorum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Remnant {
    /// Its ID.
    pub id: MemberId,
    /// Its name, which is empty if it has never started.
    pub name: String,
    /// Whether it is a learner, which cannot be forced into a new cluster.
    pub is_learner: bool,
    /// How its log was seen.
    pub seen: Sighting,
    /// The term in its status, or that of the last entry in its WAL.
    pub term: Option<u64>,
    /// The last entry that it knows to be committed. A forced new cluster keeps no later one.
    pub commit_index: Option<u64>,
    /// The last entry in its WAL.
    pub last_index: Option<u64>,
    /// The alarms that name it.
    pub alarms: Vec<AlarmKind>,
}

/// How a member's log was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Sighting {
    /// It gave its status.
    Live,
    /// Its data directory was read.
    DataDirectory,
    /// The options say that its data is gone.
    Lost,
    /// It has never started, and has no log.
    NeverStarted,
    /// It was not, and may hold more than any other.
    Unseen,
}

/// What the evidence gives beyond the state.
#[derive(Default)]
pub(super) struct Remains<'a> {
    disks: Vec<&'a Disk>,
    /// The release or, failing that, the cluster version.
    release: Option<Version>,
    terms: Vec<(MemberId, u64)>,
    alarms: Vec<(MemberId, AlarmKind)>,
}

impl<'a> Remains<'a> {
    pub(super) fn of(assessment: &Assessment<'a>) -> Self {
        let Assessment { members, alarms, .. } = assessment;
        let named = [(&alarms.corrupt, AlarmKind::Corrupt), (&alarms.no_space, AlarmKind::Nospace)];
        Self {
            disks: assessment.sources.disks().collect(),
            release: candidates::release(assessment).or(assessment.versions.cluster.clone()),
            terms: members.all.iter().filter_map(|member| Some((member.id, member.raft_term?))).collect(),
            alarms: named.into_iter().flat_map(|(ids, kind)| ids.iter().flatten().map(move |&id| (id, kind))).collect(),
        }
    }
}

pub(super) fn recovery(state: &State, remains: &Remains) -> Recovery {
    let cluster = &state.cluster;
    let voters = |wanted: &dyn Fn(MemberId) -> bool| -> Vec<MemberId> {
        cluster.voters().map(|voter| voter.id).filter(|&id| wanted(id)).collect()
    };
    // A forced new cluster drops what its member does not know to be committed, so that counts first.
    let live = |id| state.seen.of(id).and_then(|seen| seen.match_index).filter(|&index| index > 0);
    let shown = |id: MemberId| {
        let own = remains.disks.iter().filter(|disk| disk.member_id == Some(id));
        let stored = own.map(|disk| (disk.commit_index.max(disk.consistent_index), disk.last_term, disk.last_index));
        stored.chain(live(id).map(|index| (Some(index), None, None))).max()
    };
    let log = |id: MemberId| shown(id).filter(|_| !state.lost.contains(&id));
    let unfit = voters(&|id| state.flaws.of(id, &state.seen).any(|flaw| !flaw.is_lateness()));
    let survivors = voters(&|id| !unfit.contains(&id) && (state.is_up(id) == Some(true) || log(id).is_some()));
    let is_comparable = survivors.len() == 1 || survivors.iter().all(|&id| log(id).is_some());
    let rank = |&id: &MemberId| (log(id), state.marks.get(Task::Survivor, id).is_some(), state.is_up(id));
    let survivor = survivors.iter().copied().max_by_key(rank).filter(|_| is_comparable);
    let sighting = |id| match log(id) {
        _ if state.lost.contains(&id) => Sighting::Lost,
        Some(_) if live(id).is_some() => Sighting::Live,
        Some(_) => Sighting::DataDirectory,
        None if state.has_run(id) => Sighting::Unseen,
        None => Sighting::NeverStarted,
    };
    let unseen = voters(&|id| sighting(id) == Sighting::Unseen && !unfit.contains(&id) && Some(id) != survivor);
    let who = survivor.map_or("the undamaged voter with the highest commit index".into(), |id| cluster.label(id));

    let lost = cluster.labels(&voters(&|id| state.is_up(id) != Some(true)));
    let mut steps = vec![
        format!("If you can, start {lost} on the existing data. That loses nothing, and you can skip the other steps."),
        "Otherwise stop every member, and make sure that none starts again on its old data.".into(),
        "Back up every data directory that is left.".into(),
    ];
    if !unseen.is_empty() {
        steps.push(format!(
            "The Raft log of {} has not been read, and may hold more writes. Plan again with every data directory \
            that is left. A member that was restarted without a quorum does not answer, but it still has its \
            log.",
            cluster.labels(&unseen)
        ));
    }
    if !unfit.is_empty() {
        let (who, its) = (cluster.labels(&unfit), agree(&unfit, "its", "their"));
        steps.push(format!("Do not recover from {who}, since {its} data may be corrupt or may have diverged."));
    }
    if cluster.rules().is_etcd() {
        steps.push(format!(
            "Start {who} with its usual flags and --force-new-cluster. Once it leads, restart it without that flag, \
            and remove any other member that it still lists."
        ));
        steps.push(format!(
            "If no undamaged data directory is left, you need a backup. {}",
            restore_backup(remains.release.as_ref())
        ));
    } else {
        steps.push(format!("Start a new cluster whose only voter has the data of {who}."));
    }
    steps.push("Add the other members again one at a time, as learners with empty disks.".into());

    let reach = survivor.and_then(log).and_then(|log| log.0).map_or(String::new(), |at| format!(" after index {at}"));
    let mut may_lose = vec![
        format!("Any write{reach} that the others committed and {who} does not know of, even if it was acknowledged."),
        "The other members' IDs. If enough of those members start again on their old data, two clusters will take \
        writes."
            .into(),
    ];
    let is_ahead =
        |id: &MemberId| survivor.is_some_and(|survivor| log(*id) > log(survivor)) && !state.has_bad_data(*id);
    let ahead: Vec<MemberId> = cluster.learners().map(|member| member.id).filter(is_ahead).collect();
    if !ahead.is_empty() {
        let (learners, has) = (cluster.labels(&ahead), agree(&ahead, "has", "have"));
        may_lose.push(format!(
            "The later writes that {learners} {has}. A learner cannot run --force-new-cluster, but its backend can \
            be restored as a snapshot."
        ));
    }
    let kept = survivor.and_then(log).and_then(|log| log.0);
    let reaches_further = |id| shown(id).is_some_and(|(commit, _, last)| kept.is_some() && commit.max(last) > kept);
    let passed_over = voters(&|id| state.lost.contains(&id) && reaches_further(id) && !state.has_bad_data(id));
    if !passed_over.is_empty() {
        let (names, is) = (cluster.labels(&passed_over), agree(&passed_over, "is", "are"));
        may_lose.push(format!(
            "The end of the log of {names}, which is longer than that of {who}. It is not used only because {names} \
            {is} named as lost."
        ));
    }

    let remnant = |member: &Member| {
        let (id, (commit_index, last_term, last_index)) = (member.id, shown(member.id).unwrap_or_default());
        Remnant {
            id,
            name: member.name.clone(),
            is_learner: member.is_learner,
            seen: sighting(id),
            term: remains.terms.iter().find(|it| it.0 == id).map(|it| it.1).or(last_term),
            commit_index,
            last_index,
            alarms: remains.alarms.iter().filter(|it| it.0 == id).map(|it| it.1).collect(),
        }
    };
    let mut members: Vec<Remnant> = cluster.members().iter().map(remnant).collect();
    sort_by_key(&mut members, |it| (Reverse(it.commit_index), Some(it.id) != survivor, it.name.clone()));
    Recovery { survivor, survivor_name: survivor.map(|_| who), steps, may_lose, unseen, unfit, members }
}

/// More revisions than a cluster that takes 1,500 writes a second makes in a week.
pub(super) const REVISION_BUMP: u64 = 1_000_000_000;

pub(super) fn restore_tool(release: Option<&Version>) -> &'static str {
    if release.is_none_or(|release| Behaviour::Etcdutl.is_in(release)) { "etcdutl" } else { "etcdctl" }
}

/// A further sentence, if the tool of this release may be too old to bump the revision.
pub(super) fn bump_needs(release: Option<&Version>) -> String {
    let since =
        release.filter(|it| !Behaviour::BumpsRevision.is_in(it)).map(|it| Behaviour::BumpsRevision.next_after(it));
    since
        .map(|since| format!(" Those two flags need the {} of {since} or later.", restore_tool(release)))
        .unwrap_or_default()
}

/// How to restore a backup with the tools of this release.
pub(super) fn restore_backup(release: Option<&Version>) -> String {
    let (tool, since) = (restore_tool(release), bump_needs(release));
    format!(
        "Restore the newest backup with `{tool} snapshot restore`. If clients watch keys, as Kubernetes does, add \
        --bump-revision={REVISION_BUMP} and --mark-compacted, so that the revision does not go back.{since}"
    )
}
