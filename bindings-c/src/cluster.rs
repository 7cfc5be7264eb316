//! A cluster: ways to come by one, and what it can be asked.

use std::sync::Arc;

use raft_roster::{Cluster, ClusterId, Machine, MemberId, Result};
use serde::Serialize;

use crate::change::roster_change;
use crate::convert::{Guarded, Import, invalid, numbered, roster_id, roster_json};
use crate::entry::{DIALECTS, roster_dialect, roster_entry};
use crate::error::roster_error;
use crate::ffi::{List, Mut, Out, Owned, Ref, answer, attempt, roster_bytes, roster_str};
use crate::member::{roster_configuration, roster_member, roster_pair};
use crate::rules::roster_rules;
use crate::storage::roster_record;

/// A cluster's members, removed IDs and version. It needs neither Raft nor storage.
pub enum roster_cluster {
    Own(Box<Guarded<Cluster>>),
    View(Arc<Guarded<Machine>>),
}

impl roster_cluster {
    /// A handle that C owns.
    pub fn owned(cluster: Cluster) -> Owned<Self> {
        Owned::handle(Self::Own(Box::new(Guarded::new(cluster))))
    }

    /// The body of an exported function that gives JSON and perhaps a cluster. It writes both or neither.
    pub fn answer_beside<T: Serialize>(
        json: Out<Owned<roster_json>>,
        cluster: Out<Owned<Self>>,
        body: impl FnOnce() -> Result<(Option<Cluster>, T)>,
    ) -> Owned<roster_error> {
        answer(json, || {
            let mut json = Owned::NULL;
            cluster.fill(|| {
                let (cluster, value) = body()?;
                json = roster_json::of(&value)?;
                Ok(cluster.map_or(Owned::NULL, Self::owned))
            })?;
            Ok(json)
        })
    }

    fn write(&self, body: impl FnOnce(&mut Cluster) -> Result<()>) -> Result<()> {
        match self {
            Self::Own(cluster) => cluster.write(body),
            Self::View(_) => Err(invalid("a machine's cluster is read-only; change a copy of it")),
        }
    }
}

impl Ref<roster_cluster> {
    /// Reads the cluster.
    pub fn read<T>(&self, body: impl FnOnce(&Cluster) -> Result<T>) -> Result<T> {
        match self.get("cluster")? {
            roster_cluster::Own(cluster) => cluster.read(body),
            roster_cluster::View(machine) => machine.read(|machine| body(machine.cluster())),
        }
    }

    /// The body of an exported function that asks the cluster something.
    pub fn ask<T>(&self, out: Out<T>, body: impl FnOnce(&Cluster) -> Result<T>) -> Owned<roster_error> {
        answer(out, || self.read(body))
    }

    fn derive(
        &self,
        out: Out<Owned<roster_cluster>>,
        edit: impl FnOnce(Cluster) -> Result<Cluster>,
    ) -> Owned<roster_error> {
        self.ask(out, |cluster| edit(cluster.clone()).map(roster_cluster::owned))
    }
}

/// A cluster with no members and no ID.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_new(rules: Ref<roster_rules>, out: Out<Owned<roster_cluster>>) -> Owned<roster_error> {
    answer(out, || Ok(roster_cluster::owned(Cluster::new(rules.import("rules")?))))
}

/// The cluster that etcd founds from `--initial-cluster` and `--initial-cluster-token`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_from_initial_cluster(
    rules: Ref<roster_rules>,
    initial_cluster: roster_str,
    token: roster_str,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    answer(out, || {
        let (initial_cluster, token) = (initial_cluster.get("initial_cluster")?, token.get("token")?);
        Cluster::from_initial_cluster(rules.import("rules")?, initial_cluster, token).map(roster_cluster::owned)
    })
}

/// A cluster with these members, taken as they are, and no ID.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_from_members(
    rules: Ref<roster_rules>,
    members: List<roster_member>,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    answer(out, || Cluster::from_members(rules.import("rules")?, members.import("members")?).map(roster_cluster::owned))
}

/// Reads a cluster from stored records: our own, or those of an etcd backend. Others are skipped.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_from_records(
    rules: Ref<roster_rules>,
    records: List<roster_record>,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    answer(out, || {
        Cluster::from_records(rules.import("rules")?, &records.import("records")?).map(roster_cluster::owned)
    })
}

/// Reads the members, removed IDs and version from the JSON of etcd's v2 store.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_from_v2_store(
    rules: Ref<roster_rules>,
    json: roster_bytes,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    answer(out, || Cluster::from_v2_store(rules.import("rules")?, json.get("json")?).map(roster_cluster::owned))
}

/// A copy that can be changed, and that does not follow a machine.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_copy(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    cluster.derive(out, Ok)
}

/// A copy with this ID.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_with_id(
    cluster: Ref<roster_cluster>,
    id: roster_id,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    cluster.derive(out, |copy| Ok(copy.with_id(ClusterId(id))))
}

/// A copy as this member sees it.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_with_local_id(
    cluster: Ref<roster_cluster>,
    id: roster_id,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    cluster.derive(out, |copy| Ok(copy.with_local_id(MemberId(id))))
}

/// A copy with these IDs retired too.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_with_removed_ids(
    cluster: Ref<roster_cluster>,
    ids: List<roster_id>,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    cluster.derive(out, |copy| Ok(copy.with_removed_ids(ids.import("ids")?)))
}

/// A copy at this version.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_with_version(
    cluster: Ref<roster_cluster>,
    version: roster_str,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    cluster.derive(out, |copy| Ok(copy.with_version(version.version("version")?)))
}

/// A copy in the middle of a downgrade.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_with_downgrade_target(
    cluster: Ref<roster_cluster>,
    target: roster_str,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    cluster.derive(out, |copy| Ok(copy.with_downgrade_target(target.version("target")?)))
}

/// A copy under other rules, such as those of another etcd release.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_with_rules(
    cluster: Ref<roster_cluster>,
    rules: Ref<roster_rules>,
    out: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    cluster.derive(out, |copy| Ok(copy.with_rules(rules.import("rules")?)))
}

/// Whether two clusters have the same state and rules.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_equal(
    cluster: Ref<roster_cluster>,
    other: Ref<roster_cluster>,
    out: Out<bool>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| other.read(|other| Ok(cluster == other)))
}

/// One line for the cluster and one for each member. Users' text is quoted, so it is safe to print.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_to_string(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&cluster.to_string())))
}

/// The rules that it follows, with the learner limit that is in force.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_rules(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_rules>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(cluster.rules())))
}

/// The cluster's ID, or 0 if it is unknown.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_id(cluster: Ref<roster_cluster>, out: Out<roster_id>) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(cluster.id().map_or(0, u64::from)))
}

/// The member whose view this is, or 0.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_local_id(cluster: Ref<roster_cluster>, out: Out<roster_id>) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(cluster.local_id().map_or(0, u64::from)))
}

/// All members, in ascending order of ID.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_members(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_member>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(cluster.members())))
}

/// The member with this ID, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_member(
    cluster: Ref<roster_cluster>,
    id: roster_id,
    out: Out<Owned<roster_member>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::maybe(cluster.member(MemberId(id)))))
}

/// The member with this name, or NULL. It is an error if there are several.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_member_by_name(
    cluster: Ref<roster_cluster>,
    name: roster_str,
    out: Out<Owned<roster_member>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::maybe(cluster.member_by_name(name.get("name")?)?)))
}

/// The local member's own record.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_local_member(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_member>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| cluster.local_member().map(Owned::of))
}

/// The members whose record says voter.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_voters(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_member>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&*Vec::from_iter(cluster.voters()))))
}

/// The members whose record says learner.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_learners(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_member>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&*Vec::from_iter(cluster.learners()))))
}

/// Whether this ID is retired.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_is_removed(
    cluster: Ref<roster_cluster>,
    id: roster_id,
    out: Out<bool>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(cluster.is_removed(MemberId(id))))
}

/// Every retired ID, in ascending order.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_removed_ids(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_id>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::new(|arena| arena.list(cluster.removed_ids().map(u64::from)))))
}

/// All members' peer URLs, sorted.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_peer_urls(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_str>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&*cluster.peer_urls())))
}

/// All members' client URLs, sorted.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_client_urls(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_str>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&*cluster.client_urls())))
}

/// The members as an `--initial-cluster` value.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_initial_cluster(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&cluster.initial_cluster())))
}

/// Who votes, as Raft sees it. A restarting host seeds Raft with this.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_configuration(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_configuration>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(cluster.configuration())))
}

/// The IDs on which the member records and Raft's configuration disagree, as faults of etcd can cause.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_role_conflicts(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_id>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&*cluster.role_conflicts())))
}

/// The cluster version, or NULL until it is decided.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_version(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::maybe(cluster.version())))
}

/// The target of the downgrade in progress, or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_downgrade_target(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_str>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::maybe(cluster.downgrade_target())))
}

/// The whole cluster as records, in order of bucket and key.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_records(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<List<roster_record>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&*cluster.records())))
}

/// The members, removed IDs and version as the JSON of a v2 store without users' data.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_to_v2_store(
    cluster: Ref<roster_cluster>,
    out: Out<Owned<roster_bytes>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&*cluster.to_v2_store())))
}

/// The entries that found this cluster. Every founder starts with them in its log, already
/// committed, and with an empty Raft configuration.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_bootstrap_entries(
    cluster: Ref<roster_cluster>,
    dialect: roster_dialect,
    out: Out<Owned<List<roster_entry>>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&*cluster.bootstrap_entries(numbered(DIALECTS, dialect, "dialect")?)?)))
}

/// A voter to add, with the ID that etcd would derive for a request at this time.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_new_member(
    cluster: Ref<roster_cluster>,
    peer_urls: List<roster_str>,
    unix_seconds: i64,
    out: Out<Owned<roster_member>>,
) -> Owned<roster_error> {
    cluster.ask(out, |cluster| Ok(Owned::of(&cluster.new_member(peer_urls.import("peer_urls")?, unix_seconds)?)))
}

/// Whether the change would take effect if it were committed now.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_validate(
    cluster: Ref<roster_cluster>,
    change: Ref<roster_change>,
) -> Owned<roster_error> {
    attempt(|| cluster.read(|cluster| cluster.validate(&change.import("change")?)))
}

/// Makes a change as if it had been committed. A refused one leaves the cluster as it was.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_apply(
    cluster: Mut<roster_cluster>,
    change: Ref<roster_change>,
) -> Owned<roster_error> {
    attempt(|| cluster.get("cluster")?.write(|cluster| cluster.apply(&change.import("change")?)))
}

/// Gives this cluster, built from a joiner's `--initial-cluster`, the IDs of the running one.
///
/// `addresses` maps host names to their first IP address, or to absent text if they have none.
/// After ROSTER_ERROR_UNRESOLVED_HOSTS, resolve the names that it lists and call again.
#[unsafe(no_mangle)]
pub extern "C" fn roster_cluster_assign_ids(
    cluster: Mut<roster_cluster>,
    existing: Ref<roster_cluster>,
    addresses: List<roster_pair>,
) -> Owned<roster_error> {
    let parse = |text: &str| text.parse().map_err(|_| invalid(format!("{text:?} is not an IP address")));
    attempt(|| {
        let addresses = addresses.map("addresses", |address| address.optional("addresses")?.map(parse).transpose())?;
        existing.read(|existing| cluster.get("cluster")?.write(|cluster| cluster.assign_ids(existing, &addresses)))
    })
}
