//! The way back from a backup, when no member's data is of use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::recovery::{REVISION_BUMP, bump_needs, restore_tool};
use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::shell;
use crate::inspect::advise::status::status;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::assess::{assess, candidates};
use crate::inspect::read::declared::DeclaredMember;
use crate::inspect::read::evidence::Evidence;
use crate::inspect::read::stated_version::StatedVersion;
use crate::inspect::words::{Names, agree};
use crate::value::release::Release;
use crate::{Error, Result, Rules};

/// How to found a cluster on a snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Restore {
    /// Blocked while a member has a leader, and otherwise fine.
    pub answer: Answer,
    /// The answer in a sentence or two.
    pub summary: String,
    /// What to do, in order.
    pub steps: Vec<String>,
    /// Each member's name, and the command for a POSIX shell on its machine.
    pub commands: BTreeMap<String, String>,
    /// What doing so loses.
    pub may_lose: Vec<String>,
}

/// Gives each member's `snapshot restore` command for the snapshot at this path.
///
/// The members are those that the options declare, or else the voters that the evidence lists. The snapshot should be
/// among the evidence. It fails if there are no members, or one cannot be declared.
pub fn plan_restore(evidence: &Evidence, snapshot: &str, options: &AdviceOptions) -> Result<Restore> {
    let assessment = assess(evidence, options)?;
    if assessment.leadership.has_signs_of_leader() {
        let summary =
            "The cluster has a leader, so it needs no backup. To go back to one anyway, stop every member first.";
        let (steps, commands, may_lose) = Default::default();
        return Ok(Restore { answer: Answer::Blocked, summary: summary.into(), steps, commands, may_lose });
    }
    let declared = options.declared.clone().map_or_else(|| status(evidence, options)?.declared(), Ok)?;
    declared.check().map_err(|reason| Error::malformed("declared cluster", reason))?;
    let rules = Rules::etcd(Release::last_checked(None))?;
    declared.members.iter().try_for_each(|member| rules.parse_peer_urls(&member.peer_urls).map(drop))?;
    let stated = declared.version.as_deref().map(StatedVersion::read).transpose()?.map(|it| it.version);
    let release = stated.or(candidates::release(&assessment)).or(assessment.versions.cluster.clone());

    // With the old token the members would get their old IDs, and one that still had its old data could join them.
    let old_cluster = assessment.sources.cluster_id.map(|id| format!("-{id}")).unwrap_or_default();
    let index = evidence.disks.iter().find(|disk| disk.source == snapshot).and_then(|disk| disk.consistent_index);
    let token = format!("restored{old_cluster}{}", index.map(|index| format!("-{index}")).unwrap_or_default());
    let path = if snapshot.starts_with('-') { format!("./{snapshot}") } else { snapshot.into() };
    let command = |DeclaredMember { name, peer_urls, .. }: &DeclaredMember| {
        let flags = [
            format!("--name={name}"),
            format!("--data-dir={}.restored", name.replace('/', "_")),
            format!("--initial-cluster={}", declared.pairs()),
            format!("--initial-cluster-token={token}"),
            format!("--initial-advertise-peer-urls={}", peer_urls.join(",")),
            format!("--bump-revision={REVISION_BUMP}"),
            "--mark-compacted".into(),
        ];
        let words = [restore_tool(release.as_ref()), "snapshot", "restore", &path];
        (name.clone(), shell::join(words.into_iter().chain(flags.iter().map(String::as_str))))
    };

    let steps = vec![
        "Stop every member, and every client that caches keys, such as kube-apiserver.".into(),
        format!(
            "Copy the snapshot to each machine, and run that member's command. Its last two flags keep the revision from \
            going back, which clients that watch keys rely on.{}",
            bump_needs(release.as_ref())
        ),
        "On each machine, move the old data directory aside, and put the restored one in its place.".into(),
        "Start every member with its usual flags, and then the clients.".into(),
    ];
    let reach = index.map(|index| format!(", which ends at index {index}")).unwrap_or_default();
    let mut may_lose =
        vec![format!("Every write since the snapshot{reach}."), "The cluster's and the members' IDs.".into()];
    let has_data = |id| assessment.sources.disks().any(|disk| disk.member_id == Some(id));
    let left = assessment
        .members
        .select(|it| !assessment.lost.contains(&it.id) && (it.raft_index.is_some() || has_data(it.id)));
    if !left.is_empty() {
        let (who, has) = (assessment.members.labels(&left), agree(&left, "has", "have"));
        may_lose.push(format!("The data that {who} still {has}. Recovering without the snapshot may keep it."));
    }
    let summary = "Restoring the snapshot creates a new cluster. You must run these steps yourself.".into();
    Ok(Restore {
        answer: Answer::Fine,
        summary,
        steps,
        commands: declared.members.iter().map(command).collect(),
        may_lose,
    })
}
