//! What the sources said, side by side and unjudged. What a source does not carry is `None`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::address::address;
use super::lock::Lock;
use super::settings::JoinSettings;
use crate::{ClusterId, Configuration, MemberId, Version};

/// All that was read about a cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Evidence {
    /// The members, as each source lists them.
    pub lists: Vec<MemberList>,
    /// What each endpoint said of itself, or how it failed to.
    pub endpoints: Vec<EndpointReport>,
    /// What each data directory or backend says besides its members.
    pub disks: Vec<Disk>,
    /// The peers that refused each other for being of different clusters, as logs show.
    pub mismatches: Vec<ClusterMismatch>,
    /// The alarms that backends hold. Those of a running member are among its report's errors.
    pub alarms: Vec<Alarm>,
    /// What the readers noticed, and the reader of a report should know.
    pub notes: Vec<Note>,
    /// The known messages of trouble in logs and in commands' errors.
    pub messages: Vec<LoggedMessage>,
    /// The member lists that have no IDs.
    pub named_lists: Vec<NamedList>,
    /// The settings with which a log says that its member last started. Of several logs, the last one's.
    pub settings: Option<JoinSettings>,
    /// The lock, if a look at the running cluster found it held.
    pub lock: Option<Lock>,
    /// The certificates that the host used, or was shown, when it asked.
    pub certificates: Vec<Certificate>,
}

impl Evidence {
    /// Adds what other sources said.
    pub fn merge(&mut self, mut other: Self) {
        self.lists.append(&mut other.lists);
        self.endpoints.append(&mut other.endpoints);
        self.disks.append(&mut other.disks);
        self.mismatches.append(&mut other.mismatches);
        self.alarms.append(&mut other.alarms);
        self.notes.append(&mut other.notes);
        self.messages.append(&mut other.messages);
        self.named_lists.append(&mut other.named_lists);
        self.certificates.append(&mut other.certificates);
        self.lock = other.lock.or(self.lock.take());
        self.settings = other.settings.or(self.settings.take());
    }
}

/// Where a member list comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// A running member's answer, through etcdctl, the gateway or the peer port.
    #[default]
    Live,
    /// The running cluster, as a joiner logged it when it failed.
    JoinFailure,
    /// A backend, which etcd trusts from 3.6 on.
    Backend,
    /// The v2 store of a `.snap` file with the WAL replayed on it, which etcd trusts up to 3.5.
    Log,
}

/// The members according to one source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MemberList {
    /// The name that the host gave the source, such as its path.
    pub source: String,
    /// What kind of source it is.
    pub origin: Origin,
    /// The cluster's ID.
    pub cluster_id: Option<ClusterId>,
    /// The member whose view this is.
    pub reported_by: Option<MemberId>,
    /// The members.
    pub members: Vec<ListedMember>,
    /// The retired IDs, which only files show.
    pub removed_ids: Option<Vec<MemberId>>,
    /// The cluster version.
    pub cluster_version: Option<Version>,
    /// Whether a downgrade is enabled.
    pub downgrade_enabled: Option<bool>,
    /// Its target.
    pub downgrade_target: Option<Version>,
}

impl MemberList {
    /// Whether it was read from a member's files.
    pub(crate) fn is_stored(&self) -> bool {
        matches!(self.origin, Origin::Backend | Origin::Log)
    }

    pub(crate) fn member(&self, id: MemberId) -> Option<&ListedMember> {
        self.members.iter().find(|member| member.id == id)
    }

    pub(crate) fn select(&self, wanted: impl Fn(&ListedMember) -> bool) -> Vec<MemberId> {
        self.members.iter().filter(|member| wanted(member)).map(|member| member.id).collect()
    }
}

/// A member as a source lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ListedMember {
    /// Its ID.
    pub id: MemberId,
    /// Its name, which is empty if it has never started.
    #[serde(default)]
    pub name: String,
    /// Its peer URLs.
    pub peer_urls: Vec<String>,
    /// Its client URLs.
    #[serde(default)]
    pub client_urls: Vec<String>,
    /// Whether it is a learner.
    pub is_learner: Option<bool>,
}

impl ListedMember {
    /// A member of which no more is known than this.
    pub fn new(id: impl Into<MemberId>, peer_urls: impl IntoIterator<Item: Into<String>>) -> Self {
        let peer_urls = peer_urls.into_iter().map(Into::into).collect();
        Self { id: id.into(), name: String::new(), peer_urls, client_urls: Vec::new(), is_learner: None }
    }
}

/// One answer from one endpoint, or its failure to give one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EndpointReport {
    /// The name that the host gave the source.
    pub source: String,
    /// How long ago it was asked. A file does not say, and counts as current.
    pub age_ms: Option<u64>,
    /// The address that was asked, as the source spells it.
    pub endpoint: Option<String>,
    /// The member that answered.
    pub member_id: Option<MemberId>,
    /// Its cluster.
    pub cluster_id: Option<ClusterId>,
    /// Whether etcd answered at all. A failed health check, a failed handshake or a closed connection does not say.
    pub answered: Option<bool>,
    /// The result of a health check, which needs a quorum and which a learner always fails.
    pub healthy: Option<bool>,
    /// Why it failed, or the errors and alarms that it reported.
    pub errors: Vec<String>,
    /// The leader that it follows; zero if it says that it has none.
    pub leader: Option<MemberId>,
    /// Whether it is a learner.
    pub is_learner: Option<bool>,
    /// Its Raft term.
    pub raft_term: Option<u64>,
    /// Its commit index.
    pub raft_index: Option<u64>,
    /// Its applied index.
    pub applied_index: Option<u64>,
    /// The etcd release that it runs.
    pub binary_version: Option<Version>,
    /// The cluster version that it reports.
    pub cluster_version: Option<Version>,
    /// The version of its storage.
    pub storage_version: Option<Version>,
    /// Whether it says that a downgrade is enabled.
    pub downgrade_enabled: Option<bool>,
    /// Its target.
    pub downgrade_target: Option<Version>,
    /// The revision of its keys. Beside `hash`, it is the revision that was hashed.
    pub revision: Option<u64>,
    /// The hash of its keys, from HashKV.
    pub hash: Option<u32>,
    /// The revision from which that hash starts, which is that of the last compaction.
    pub compact_revision: Option<u64>,
    /// Whether authentication is on.
    pub auth_enabled: Option<bool>,
    /// The bytes of its backend's file, which is what counts against the quota.
    pub db_size: Option<u64>,
    /// How many of them would be left after defragmenting.
    pub db_size_in_use: Option<u64>,
    /// The size at which it raises a NOSPACE alarm. Before 3.6 only its metrics say.
    pub db_quota: Option<u64>,
    /// When its process started, in milliseconds since 1970 by its own clock. Only its metrics say.
    pub started_at_ms: Option<u64>,
    /// How often that process has defragmented its backend. Only its metrics say.
    pub defrag_count: Option<u64>,
    /// If it leads, the members from which it has received Raft messages since the look before.
    pub heard_peers: Vec<MemberId>,
    /// If it leads, the members from which it has received none for seconds.
    pub silent_peers: Vec<MemberId>,
}

impl EndpointReport {
    /// Whether it is a member's status, which tells of its term and its leader.
    pub(crate) fn is_status(&self) -> bool {
        self.leader.is_some() || self.raft_term.is_some()
    }

    /// Whether etcd answered, if only with a refusal.
    pub(crate) fn has_answer(&self) -> bool {
        self.answered.unwrap_or(self.healthy == Some(true) || self.is_status())
    }

    pub(crate) fn shares_endpoint(&self, other: &Self) -> bool {
        self.endpoint.as_deref().zip(other.endpoint.as_deref()).is_some_and(|(a, b)| address(a) == address(b))
    }

    /// Whether it is a status in which the member says that it has no leader.
    pub(crate) fn is_leaderless(&self) -> bool {
        self.leader == Some(MemberId(0))
    }

    /// The endpoint, or the source if that does not say which was asked.
    pub(crate) fn place(&self) -> &str {
        self.endpoint.as_ref().unwrap_or(&self.source)
    }
}

/// A data directory, a backend or a snapshot file. Its member lists have the same `source`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Disk {
    /// The name that the host gave the source.
    pub source: String,
    /// The member that it belongs to, which only a WAL says.
    pub member_id: Option<MemberId>,
    /// Its cluster, which only a WAL says.
    pub cluster_id: Option<ClusterId>,
    /// The last entry applied to the backend.
    pub consistent_index: Option<u64>,
    /// The last entry that the WAL knows to be committed.
    pub commit_index: Option<u64>,
    /// The index of the WAL's last entry.
    pub last_index: Option<u64>,
    /// The term of that entry.
    pub last_term: Option<u64>,
    /// Who votes as Raft sees it, by the log or else by the backend. A member record that says
    /// otherwise is stale, unless a backend was restored and has seen no change of members since.
    pub configuration: Option<Configuration>,
    /// Whether the member last started on 3.6 or later, which only its own announcement in the WAL shows.
    pub loads_backend: Option<bool>,
    /// The backend's storage version.
    pub storage_version: Option<Version>,
    /// The etcd release in Kubernetes' `version.txt`.
    pub binary_version: Option<Version>,
    /// The highest cluster version that an entry in the WAL sets. After a downgrade it is above the present one.
    pub highest_logged_version: Option<Version>,
    /// Whether the newest `.snap` file holds users' v2 keys, or v2 users or roles.
    pub has_v2_keys: Option<bool>,
    /// Whether the WAL holds a v2 request after its last snapshot, other than those about members and versions.
    pub has_v2_requests: Option<bool>,
    /// Whether the backend has authentication on.
    pub auth_enabled: Option<bool>,
}

/// An alarm that is raised.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Alarm {
    /// The name that the host gave the source.
    pub source: String,
    /// Which alarm it is.
    pub kind: AlarmKind,
    /// The member that it is raised for. Some releases name none.
    pub member_id: Option<MemberId>,
}

/// etcd's alarms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AlarmKind {
    /// A backend has reached its quota.
    Nospace,
    /// A member's keys differ from the others'.
    Corrupt,
}

/// A log line about two peers of different clusters. Either of them may be the stray one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ClusterMismatch {
    /// The name that the host gave the source.
    pub source: String,
    /// The cluster of the member that wrote the line.
    pub local_cluster_id: ClusterId,
    /// The cluster of its peer.
    pub remote_cluster_id: ClusterId,
    /// The member that wrote the line.
    pub local_member_id: Option<MemberId>,
    /// Its peer.
    pub remote_member_id: Option<MemberId>,
}

/// The lines of one kind, about one peer, in a log or among a command's errors.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct LoggedMessage {
    /// The name that the host gave the source.
    pub source: String,
    /// Which message it is, such as `already-bootstrapped`.
    pub kind: String,
    /// The words of the last such line, shortened.
    pub text: String,
    /// The number of that line.
    pub line: u64,
    /// Its date and time, in the log's own time zone.
    pub time: Option<String>,
    /// How many such lines there are.
    pub count: u64,
    /// The member that they are about. That is a peer, unless they say why the log's own member cannot run.
    pub peer_id: Option<MemberId>,
    /// That member's name, where the lines give it.
    pub peer_name: Option<String>,
    /// Whether later lines show that the trouble is over.
    pub is_past: bool,
}

/// The kinds of the lines with which etcdctl reports a change of members. They show no trouble.
impl LoggedMessage {
    pub(crate) const ADDED: &str = "etcdctl-added";
    pub(crate) const REMOVED: &str = "etcdctl-removed";
    pub(crate) const PROMOTED: &str = "etcdctl-promoted";
    pub(crate) const UPDATED: &str = "etcdctl-updated";
}

/// The members as `k0s etcd member-list` gives them, without IDs or roles.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct NamedList {
    /// The name that the host gave the source.
    pub source: String,
    /// The first peer URL under each name. Members that have never started share the empty name.
    pub peer_urls: BTreeMap<String, String>,
}

/// A certificate, and how long it lasts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Certificate {
    /// The endpoint that showed it, or the file that holds it.
    pub source: String,
    /// Whose it is.
    pub kind: CertificateKind,
    /// The seconds from its start to its end.
    pub lifetime_s: i64,
    /// The seconds from now to its end, which are negative once it has expired.
    pub expires_in_s: i64,
}

impl Certificate {
    /// A certificate with these parts.
    pub fn new(source: impl Into<String>, kind: CertificateKind, lifetime_s: i64, expires_in_s: i64) -> Self {
        Self { source: source.into(), kind, lifetime_s, expires_in_s }
    }
}

/// Whose a certificate is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CertificateKind {
    /// A member's, at its client port.
    Server,
    /// The host's own.
    Client,
    /// That of the CA that the host trusts.
    Authority,
}

/// Something a reader noticed about a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Note {
    /// The name that the host gave the source.
    pub source: String,
    /// What was noticed, as a sentence.
    pub message: String,
}
