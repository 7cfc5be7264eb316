//! What etcd logs when a member cannot join.
//!
//! The lines are searched as text, so that they are found in either of etcd's log formats, behind a
//! journal's prefix, and inside a log collector's JSON.

use super::paste::{Paste, is_command};
use super::{Collector, Damage, cell};
use crate::inspect::read::evidence::{ClusterMismatch, ListedMember, MemberList, Origin};
use crate::{ClusterId, MemberId};

const DUMP: &str = "{ClusterID:";
const MISMATCH: &str = "cluster ID mismatch";

pub(super) fn read(paste: &mut Paste, collector: &mut Collector) -> Result<bool, Damage> {
    // Inside indented JSON, the IDs of a mismatch are on other lines; the JSON reader brings them here.
    let is_ours = |line: &&str| line.contains(DUMP) || (line.contains(MISMATCH) && !is_command(line));
    let Some(line) = paste.peek().filter(is_ours) else { return Ok(false) };
    paste.take();
    read_entry(line, collector).map(|()| true)
}

pub(super) fn read_entry(entry: &str, collector: &mut Collector) -> Result<(), Damage> {
    for dump in entry.split(DUMP).skip(1) {
        let list = read_dump(&dump.replace("\\\\u0026", "&").replace("\\u0026", "&"))?;
        collector.list(list)?;
    }
    if entry.contains(MISMATCH)
        && let Some(mismatch) = read_mismatch(entry, &collector.source)
        && collector.is_new(&mismatch)
    {
        collector.evidence.mismatches.push(mismatch);
    }
    Ok(())
}

/// The running cluster as Go prints it. Its list of removed IDs is always empty, since the joiner
/// built it from `/members`.
fn read_dump(mut rest: &str) -> Result<MemberList, Damage> {
    let cluster_id = Some(ClusterId(cell::hex(until(&mut rest, " Members:[")?)?));
    let listed = until(&mut rest, "] RemovedMemberIDs:[")?;
    let listed = listed.strip_prefix("&{ID:").ok_or("the logged member list does not start with a member")?;
    let members = listed.split(" &{ID:").map(read_member).collect::<Result<_, _>>()?;
    Ok(MemberList { origin: Origin::JoinFailure, cluster_id, members, ..Default::default() })
}

fn read_member(mut rest: &str) -> Result<ListedMember, Damage> {
    let id = cell::member_id(until(&mut rest, " RaftAttributes:{PeerURLs:[")?)?;
    let peer_urls = cell::urls(until(&mut rest, "] IsLearner:")?)?;
    let is_learner = Some(cell::flag(until(&mut rest, "} Attributes:{Name:")?)?);
    let name = cell::name(until(&mut rest, " ClientURLs:[")?)?;
    let client_urls = cell::urls(until(&mut rest, "]}}")?)?;
    if !rest.is_empty() {
        return Err(format!("{} follows member {id} in the logged list", cell::quote(rest)));
    }
    Ok(ListedMember { id, name, peer_urls, client_urls, is_learner })
}

fn until<'a>(rest: &mut &'a str, mark: &str) -> Result<&'a str, Damage> {
    let missing = || format!("the logged member list is wrapped or cut off: {:?} is missing", mark.trim());
    let (before, after) = rest.split_once(mark).ok_or_else(missing)?;
    *rest = after;
    Ok(before)
}

/// `None` for the lines that name a mismatch without its IDs.
fn read_mismatch(entry: &str, source: &str) -> Option<ClusterMismatch> {
    let id = |marks: &[&str]| marks.iter().find_map(|mark| id_after(entry, mark));
    Some(ClusterMismatch {
        source: source.into(),
        local_cluster_id: ClusterId(id(&["local-member-cluster-id", " want ", ", local="])?),
        remote_cluster_id: ClusterId(id(&["remote-peer-cluster-id", "(got ", "]="])?),
        local_member_id: id(&["local-member-id"]).map(MemberId),
        remote_member_id: id(&["remote-peer-id", "remote-peer-server-name", "peer[", "remote["]).map(MemberId),
    })
}

fn id_after(entry: &str, mark: &str) -> Option<u64> {
    let value = entry.split_once(mark)?.1.trim_start_matches(['"', '\\', ':', '=', ' ']);
    // An ID that the line ends in may have lost digits.
    let (id, _) = value.split_once(['"', '\\', ' ', ',', ')', ']'])?;
    cell::hex(id).ok()
}
