//! What is left to do when the quorum is lost. It is told, and never carried out.

use serde::{Deserialize, Serialize};

use super::state::State;
use crate::MemberId;
use crate::inspect::Disk;
use crate::inspect::advice::words::{Names, agree};

/// The way back from a lost quorum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Recovery {
    /// The voter with the most committed log, of those that are up or whose data was read.
    pub survivor: Option<MemberId>,
    /// Its name, or its ID if it has none.
    pub survivor_name: Option<String>,
    /// What to do, in order.
    pub steps: Vec<String>,
    /// What doing so may lose.
    pub may_lose: Vec<String>,
}

pub(super) fn recovery(state: &State, disks: &[&Disk]) -> Recovery {
    let cluster = &state.cluster;
    // A forced new cluster drops what its member does not know to be committed, so that counts first.
    let log = |id: MemberId| {
        let own = disks.iter().filter(|disk| disk.member_id == Some(id));
        let stored = own.map(|disk| (disk.commit_index.max(disk.consistent_index), disk.last_term, disk.last_index));
        let live = state.seen.of(id).and_then(|seen| seen.match_index).filter(|&index| index > 0);
        stored.chain(live.map(|index| (Some(index), None, None))).max()
    };
    let is_left = |id: &MemberId| state.is_up(*id) == Some(true) || log(*id).is_some();
    let survivors: Vec<MemberId> = cluster.voters().map(|member| member.id).filter(is_left).collect();
    let is_comparable = survivors.len() == 1 || survivors.iter().all(|&id| log(id).is_some());
    let best = survivors.iter().copied().max_by_key(|&id| (log(id), state.is_up(id)));
    let survivor = best.filter(|_| is_comparable);
    let who = survivor.map_or("the voter with the highest commit index".into(), |id| cluster.label(id));

    let lost: Vec<MemberId> = cluster.voters().map(|m| m.id).filter(|&id| state.is_up(id) != Some(true)).collect();
    let mut steps = vec![
        format!(
            "If you can, start {} with no data lost. That costs nothing, and the rest is needless.",
            cluster.labels(&lost)
        ),
        "Otherwise stop every member, and make sure that none starts again on its old data.".into(),
        "Copy every data directory that is left.".into(),
    ];
    steps.push(match (cluster.rules().is_etcd(), survivors.is_empty()) {
        (true, false) => format!(
            "Start {who} with its usual flags and --force-new-cluster. Once it leads, restart it without that flag, \
            and remove any other member that it still lists."
        ),
        (true, true) => "No voter is known to survive. Read each data directory to find the best log, or restore \
            the newest backup with `etcdutl snapshot restore`."
            .into(),
        (false, _) => format!("Found a new cluster whose only voter has the data of {who}."),
    });
    steps.push("Add the other members again one at a time, as learners with empty disks.".into());

    let reach = survivor.and_then(log).and_then(|log| log.0).map_or(String::new(), |at| format!(" after index {at}"));
    let mut may_lose = vec![
        format!("Any write{reach} that the others committed and {who} does not know of, even if it was acknowledged."),
        "The other members' IDs, for good. If enough of them start again, two clusters take writes.".into(),
    ];
    let is_ahead = |id: &MemberId| survivor.is_some_and(|survivor| log(*id) > log(survivor));
    let ahead: Vec<MemberId> = cluster.learners().map(|member| member.id).filter(is_ahead).collect();
    if !ahead.is_empty() {
        let (learners, has) = (cluster.labels(&ahead), agree(&ahead, "has", "have"));
        may_lose.push(format!(
            "What {learners} {has} beyond that. A learner cannot be forced, but its backend can be restored."
        ));
    }
    Recovery { survivor, survivor_name: survivor.map(|_| who), steps, may_lose }
}
