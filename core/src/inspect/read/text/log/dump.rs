//! The member list in the line that etcd logs when a joiner's `--initial-cluster` does not match it.

use crate::ClusterId;
use crate::inspect::read::evidence::{ListedMember, MemberList, Origin};
use crate::inspect::read::text::{Damage, cell};

pub(super) const MARK: &str = "{ClusterID:";

/// The running cluster as Go prints it. Its list of removed IDs is always empty, since the joiner
/// built it from `/members`.
pub(super) fn read(line: &str) -> Result<MemberList, Damage> {
    let line = line.replace("\\\\u0026", "&").replace("\\u0026", "&");
    let mut rest = line.split_once(MARK).map_or("", |(_, dump)| dump);
    let cluster_id = Some(ClusterId(cell::hex(until(&mut rest, " Members:[")?)?));
    let listed = until(&mut rest, "] RemovedMemberIDs:[")?;
    let listed = listed.strip_prefix("&{ID:").ok_or("the logged member list does not start with a member")?;
    let members = listed.split(" &{ID:").map(read_member).collect::<Result<_, _>>()?;
    Ok(MemberList { origin: Origin::JoinFailure, cluster_id, members, ..Default::default() })
}

fn read_member(mut rest: &str) -> Result<ListedMember, Damage> {
    let id = cell::member_id(until(&mut rest, " RaftAttributes:{PeerURLs:[")?)?;
    let raft = until(&mut rest, "} Attributes:{Name:")?;
    // etcd has learners from 3.4 on.
    let (urls, role) = raft.split_once(" IsLearner:").unwrap_or((raft, "false"));
    let peer_urls = cell::urls(urls.strip_suffix(']').ok_or("the logged peer URLs are not whole")?)?;
    let is_learner = Some(cell::flag(role)?);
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
