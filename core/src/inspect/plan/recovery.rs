//! What is left to do when the quorum is lost. It is told, and never carried out.

use serde::{Deserialize, Serialize};

use super::state::State;
use crate::inspect::read::evidence::Disk;
use crate::inspect::words::{Names, agree};
use crate::value::release::Behaviour;
use crate::{MemberId, Version};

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
}

/// What the evidence gives beyond the state.
#[derive(Default)]
pub(super) struct Remains<'a> {
    pub(super) disks: Vec<&'a Disk>,
    /// The release or, failing that, the cluster version.
    pub(super) release: Option<Version>,
}

pub(super) fn recovery(state: &State, remains: &Remains) -> Recovery {
    let cluster = &state.cluster;
    let voters = |wanted: &dyn Fn(MemberId) -> bool| -> Vec<MemberId> {
        cluster.voters().map(|voter| voter.id).filter(|&id| wanted(id)).collect()
    };
    // A forced new cluster drops what its member does not know to be committed, so that counts first.
    let log = |id: MemberId| {
        let own = remains.disks.iter().filter(|disk| disk.member_id == Some(id));
        let stored = own.map(|disk| (disk.commit_index.max(disk.consistent_index), disk.last_term, disk.last_index));
        let live = state.seen.of(id).and_then(|seen| seen.match_index).filter(|&index| index > 0);
        stored.chain(live.map(|index| (Some(index), None, None))).max()
    };
    let unfit = voters(&|id| state.flaws.of(id, &state.seen).any(|flaw| !flaw.is_lateness()));
    let survivors = voters(&|id| !unfit.contains(&id) && (state.is_up(id) == Some(true) || log(id).is_some()));
    let is_comparable = survivors.len() == 1 || survivors.iter().all(|&id| log(id).is_some());
    let survivor = survivors.iter().copied().max_by_key(|&id| (log(id), state.is_up(id))).filter(|_| is_comparable);
    let has_run = |id| !cluster.rules().is_etcd() || cluster.member(id).is_some_and(|member| member.is_started());
    let unseen = voters(&|id| log(id).is_none() && has_run(id) && !unfit.contains(&id) && Some(id) != survivor);
    let who = survivor.map_or("the sound voter with the highest commit index".into(), |id| cluster.label(id));

    let lost = cluster.labels(&voters(&|id| state.is_up(id) != Some(true)));
    let mut steps = vec![
        format!("If you can, start {lost} with no data lost. That costs nothing, and the rest is needless."),
        "Otherwise stop every member, and make sure that none starts again on its old data.".into(),
        "Copy every data directory that is left.".into(),
    ];
    if !unseen.is_empty() {
        steps.push(format!(
            "No log was seen of {}. Read the data directories that are left and plan again, since one may hold more \
            writes. A member that was restarted without a quorum answers nothing, and still has its log.",
            cluster.labels(&unseen)
        ));
    }
    if !unfit.is_empty() {
        let (who, its) = (cluster.labels(&unfit), agree(&unfit, "its", "their"));
        steps.push(format!("Do not recover from {who}, since {its} data is corrupt or has diverged, or may have."));
    }
    if cluster.rules().is_etcd() {
        steps.push(format!(
            "Start {who} with its usual flags and --force-new-cluster. Once it leads, restart it without that flag, \
            and remove any other member that it still lists."
        ));
        steps.push(format!(
            "If no sound data directory is left, only a backup remains. {}",
            restore_backup(remains.release.as_ref())
        ));
    } else {
        steps.push(format!("Found a new cluster whose only voter has the data of {who}."));
    }
    steps.push("Add the other members again one at a time, as learners with empty disks.".into());

    let reach = survivor.and_then(log).and_then(|log| log.0).map_or(String::new(), |at| format!(" after index {at}"));
    let mut may_lose = vec![
        format!("Any write{reach} that the others committed and {who} does not know of, even if it was acknowledged."),
        "The other members' IDs, for good. If enough of them start again, two clusters take writes.".into(),
    ];
    let is_ahead =
        |id: &MemberId| survivor.is_some_and(|survivor| log(*id) > log(survivor)) && !state.has_bad_data(*id);
    let ahead: Vec<MemberId> = cluster.learners().map(|member| member.id).filter(is_ahead).collect();
    if !ahead.is_empty() {
        let (learners, has) = (cluster.labels(&ahead), agree(&ahead, "has", "have"));
        may_lose.push(format!(
            "What {learners} {has} beyond that. A learner cannot be forced, but its backend can be restored."
        ));
    }
    Recovery { survivor, survivor_name: survivor.map(|_| who), steps, may_lose, unseen, unfit }
}

/// How to restore a backup with the tools of this release.
pub(super) fn restore_backup(release: Option<&Version>) -> String {
    let lacks = |behaviour: Behaviour| release.filter(|release| !behaviour.is_in(release));
    let tool = if lacks(Behaviour::Etcdutl).is_some() { "etcdctl" } else { "etcdutl" };
    let since = lacks(Behaviour::BumpsRevision).map(|release| Behaviour::BumpsRevision.next_after(release));
    let since = since.map(|since| format!(" Those two flags need the {tool} of {since} or later.")).unwrap_or_default();
    format!(
        "Restore the newest backup with `{tool} snapshot restore`. If clients watch keys, as Kubernetes does, add \
        --bump-revision=1000000000 and --mark-compacted, so that the revision does not go back.{since}"
    )
}
