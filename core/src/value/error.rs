//! The one table of errors, from which every language gets its own.
//!
//! It is append-only: a row keeps its number, name and fields for good.

use serde::ser::SerializeStruct;

use super::error_field::{Field, FieldKind, FieldValue, HostError};
use crate::prelude::*;
use crate::{ClusterId, MemberId, Version};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = core::result::Result<T, E>;

macro_rules! errors {
    (@retry) => { false };
    (@retry retry) => { true };
    (@etcd) => { None };
    (@etcd $text:literal) => { Some($text) };
    ($(
        #[doc = $doc:literal]
        $number:literal $name:ident { $($(#[$attr:meta])* $field:ident: $type:ty),* }
            $($retry:ident)? => $message:literal $(, etcd: $etcd:literal)?;
    )*) => {
        /// Why something was refused or failed. The wording of messages may change; nothing else does.
        #[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each variant's text explains its fields")]
        pub enum Error {$(
            #[doc = $doc]
            #[error($message)]
            $name { $($(#[$attr])* $field: $type),* },
        )*}

        /// An [`Error`] without its details.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum ErrorCode {$(
            #[doc = $doc]
            $name = $number,
        )*}

        impl Error {
            /// Its row in the error table.
            pub fn code(&self) -> ErrorCode {
                match self {$(Self::$name { .. } => ErrorCode::$name,)*}
            }

            /// Its details by name, in the order of [`ErrorCode::fields`].
            pub fn fields(&self) -> Vec<(&'static str, FieldValue)> {
                match self {$(Self::$name { $($field),* } => vec![$((stringify!($field), $field.value())),*],)*}
            }
        }

        impl ErrorCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Its name, such as `IdRemoved`.
            pub fn name(self) -> &'static str {
                match self {$(Self::$name => stringify!($name),)*}
            }

            /// What it means, in a sentence.
            pub fn description(self) -> &'static str {
                match self {$(Self::$name => $doc,)*}.trim_start()
            }

            /// Whether the same request may succeed later.
            pub fn is_retryable(self) -> bool {
                match self {$(Self::$name => errors!(@retry $($retry)?),)*}
            }

            /// What etcd tells its client, or logs as it exits, in the same case.
            pub fn etcd_text(self) -> Option<&'static str> {
                match self {$(Self::$name => errors!(@etcd $($etcd)?),)*}
            }

            /// The details that errors with this code carry.
            pub fn fields(self) -> &'static [(&'static str, FieldKind)] {
                match self {$(Self::$name => &[$((stringify!($field), <$type as Field>::KIND)),*],)*}
            }
        }
    };
}

errors! {
    /// The ID was removed, and is retired for good.
    1 IdRemoved { id: MemberId }
        => "member {id} was removed, and its ID is retired for good", etcd: "etcdserver: member not found";
    /// No member has the ID.
    2 IdNotFound { id: MemberId }
        => "no member has the ID {id}", etcd: "etcdserver: member not found";
    /// A member has the ID already.
    3 IdExists { id: MemberId }
        => "a member has the ID {id} already", etcd: "etcdserver: member ID already exist";
    /// The peer URL belongs to another member.
    4 PeerUrlExists { url: String, owner: MemberId }
        => "the peer URL {url:?} belongs to member {owner}", etcd: "etcdserver: Peer URLs already exists";
    /// Only a learner can be promoted.
    5 NotLearner { id: MemberId }
        => "member {id} is not a learner", etcd: "etcdserver: can only promote a learner member";
    /// The change would exceed the learner limit; the listed learners hold the slots.
    6 TooManyLearners { limit: u64, learners: Vec<MemberId> } retry
        => "the learner limit is {limit}, and the learners are {learners:?}",
        etcd: "etcdserver: too many learner members in cluster";
    /// Only a voter can be demoted.
    7 NotVoter { id: MemberId } => "member {id} is not a voter";
    /// The cluster would have no voter.
    8 NoVoters {} => "the cluster would have no voter";
    /// An address is not valid under the rules.
    9 InvalidUrl { url: String, reason: String }
        => "invalid URL {url:?}: {reason:?}", etcd: "etcdserver: given member URLs are invalid";
    /// The change must wait until the joint configuration is left.
    10 InJoint {} retry => "the configuration is joint, and must be left first";
    /// There is no joint configuration to leave.
    11 NotJoint {} => "the configuration is not joint";
    /// The cluster changed after the proposal was checked.
    12 StaleProposal { checked_at: u64, changed_at: u64 } retry
        => "the proposal was checked at index {checked_at}, and the cluster changed at index {changed_at}";
    /// The change makes no sense in any cluster.
    13 InvalidChange { reason: String } => "invalid change: {reason}";
    /// These rules, or this etcd release, have no such thing.
    14 Unsupported { what: String } => "these rules do not support {what}";

    /// Too few of the resulting voters have ever started.
    20 NotEnoughStarted { started: u64, needed: u64 } retry
        => "{started} of the resulting voters have started, and {needed} must have",
        etcd: "etcdserver: re-configuration failed due to not enough started members";
    /// Too few voters are connected.
    21 Unhealthy { connected: u64, needed: u64 } retry
        => "the change needs {needed} connected voters, and would have {connected}",
        etcd: "etcdserver: unhealthy cluster";
    /// The learner has not caught up with the leader.
    22 LearnerNotReady { id: MemberId, match_index: u64, leader_index: u64 } retry
        => "learner {id} has {match_index} of the leader's {leader_index} entries",
        etcd: "etcdserver: can only promote a learner member which is in sync with leader";
    /// This needs the leader, and none is known or another member was asked.
    23 NotLeader {} retry => "only the leader can decide this", etcd: "etcdserver: not leader";
    /// Leadership can only move to a voter.
    24 BadTransferee { id: MemberId }
        => "{id} is not a voter, so it cannot lead", etcd: "etcdserver: bad leader transferee";
    /// An etcd learner takes no such request.
    25 AskedLearner { id: MemberId }
        => "member {id} is a learner; ask a voter", etcd: "etcdserver: rpc not supported for learner";
    /// An earlier change of configuration is not applied yet, so Raft would drop this one.
    26 ChangePending { index: u64 } retry => "a change of configuration is pending at index {index}";
    /// The answer depends on an observation that is missing or too old.
    27 NotObserved { id: MemberId, what: String } retry
        => "the answer depends on the {what} of member {id}, which is unknown or stale";
    /// The answer depends on which member is asking, and none was named.
    28 NoLocalId {} => "neither the local member's ID nor the asked member is set";
    /// The member that would get a vote is down.
    29 MemberDown { id: MemberId } retry => "member {id} is down";

    /// The text is not a version.
    40 InvalidVersion { text: String } => "{text:?} is not a version of the form 1.2.3";
    /// The rules do not let the cluster version move this way.
    41 InvalidVersionChange { current: Version, target: Version }
        => "the cluster version cannot go from {current} to {target}";
    /// The target of a downgrade is not a version.
    42 WrongDowngradeFormat { text: String }
        => "{text:?} is not a version of the form 1.2 or 1.2.3",
        etcd: "etcdserver: wrong downgrade target version format";
    /// The cluster cannot be downgraded to this version.
    43 InvalidDowngradeTarget { current: Version, target: Version }
        => "a cluster of version {current} cannot be downgraded to {target}",
        etcd: "etcdserver: invalid downgrade target version";
    /// A downgrade is enabled already.
    44 DowngradeInProgress { target: Version }
        => "a downgrade to {target} is in progress", etcd: "etcdserver: cluster has a downgrade job in progress";
    /// No downgrade is enabled.
    45 NoDowngrade {} => "no downgrade is in progress", etcd: "etcdserver: no inflight downgrade job";
    /// The cluster has not decided its version yet.
    46 NoClusterVersion {} retry
        => "the cluster has no version yet", etcd: "etcdserver: cluster version not found during downgrade";
    /// A binary is older than the cluster version allows.
    47 BinaryTooOld { binary_version: Version, cluster_version: Version }
        => "a binary of version {binary_version} cannot run in a cluster of version {cluster_version}; \
            enable a downgrade and wait for it before swapping binaries",
        etcd: "invalid downgrade; server version is lower than determined cluster version";
    /// While a downgrade is enabled, etcd 3.5 starts only as its target.
    48 BinaryNotDowngradeTarget { binary_version: Version, target: Version }
        => "a binary of version {binary_version} cannot start during a downgrade to {target}",
        etcd: "invalid downgrade; server version is not allowed to join when downgrade is enabled";
    /// This binary cannot join the running cluster.
    49 IncompatibleCluster { reason: String }
        => "cannot join: {reason}", etcd: "incompatible with current running cluster";
    /// The data on disk has a version that this binary cannot use.
    50 UnsupportedStorageVersion { storage_version: Version }
        => "this binary cannot use storage of version {storage_version}";
    /// The storage version cannot be lowered until newer entries have left the log.
    51 LogTooNew { needs: Version, target: Version } retry
        => "the log holds entries that need version {needs}, so storage cannot go to {target} yet";
    /// The etcd release is older than any that we know.
    52 UnsupportedRelease { release: Version } => "etcd {release} is not supported; the oldest known release is 3.4.0";

    /// The text or number is not an ID.
    60 InvalidId { text: String } => "{text:?} is not an ID: expected a non-zero 64-bit number, as text in hex";
    /// Two members have, or would be given, the same ID.
    61 DuplicateMemberId { id: MemberId }
        => "two members have the ID {id}; do they list the same peer URLs?", etcd: "member exists with identical ID";
    /// Several members have the name.
    62 AmbiguousName { name: String, members: Vec<MemberId> } => "members {members:?} are all named {name:?}";
    /// A joiner lists more or fewer members than the cluster has.
    63 MemberCountUnequal { listed: u64, existing: u64 }
        => "{listed} members are listed, and the cluster has {existing}", etcd: "member count is unequal";
    /// A joiner lists no member with the peer URLs of an existing one.
    64 PeerUrlsUnmatched { id: MemberId, peer_urls: Vec<String> }
        => "no listed member has the peer URLs {peer_urls:?} of member {id}",
        etcd: "PeerURLs: no match found for existing member";
    /// The answer depends on what these host names resolve to.
    65 UnresolvedHosts { hosts: Vec<String> } => "the answer depends on the addresses of {hosts:?}";
    /// The data belongs to another cluster.
    66 ClusterIdMismatch { expected: ClusterId, found: ClusterId }
        => "the data belongs to cluster {found}, not {expected}", etcd: "cluster ID mismatch";
    /// The storage belongs to another member.
    67 LocalIdMismatch { expected: MemberId, found: MemberId } => "the storage belongs to member {found}, not {expected}";
    /// The data was written under the other set of rules.
    68 RulesMismatch { found: String } => "the data was written under other rules: {found:?}";
    /// No member has this name, ID, URL or host.
    75 NoSuchMember { text: String, hint: String } => "{text:?} is not a member; {hint}";
    /// The text fits several members.
    76 AmbiguousMember { text: String, members: Vec<MemberId> }
        => "{text:?} fits the members {members:?}; give one of those IDs, with 0x in front";
    /// A running cluster refused the user name or the password.
    77 LoginRefused { endpoint: String } => "{endpoint} refused the user name or the password";

    /// The input cannot be decoded.
    80 Malformed { what: String, reason: String } => "malformed {what}: {reason}";
    /// The input was written by a newer release of this library.
    81 NewerFormat { what: String, found: u64, supported: u64 }
        => "the {what} has format version {found}, and this release reads up to {supported}; upgrade it";
    /// The input is larger than a stated limit.
    82 LimitExceeded { what: String, limit: u64 } => "more than {limit} {what} are not supported";
    /// The snapshot is older than the state that it would replace.
    83 OlderSnapshot { index: u64, applied_index: u64 }
        => "the snapshot is of index {index}, and index {applied_index} is applied already";

    /// The host's storage failed; its own error is the cause.
    100 Storage { #[source] cause: HostError } retry => "storage failed: {cause}";
    /// A write failed and may have landed, so the machine must reload first.
    101 NeedsReload {} => "a write failed or a reload was refused; reload before changing anything";
    /// The machine has moved on since the change was prepared.
    102 StalePrepared {} => "the change was prepared on another state; prepare it again";
    /// A callback called back into the object that was calling it.
    103 Reentered {} => "the object is busy with another call; a callback must not call back into it";
    /// An argument has the wrong type or value.
    104 InvalidArgument { reason: String } => "invalid argument: {reason}";
    /// The object was closed.
    105 Closed {} => "the object is closed";
    /// A store does not keep the storage contract.
    106 StorageContract { reason: String } => "the store breaks the storage contract: {reason}";
    /// A bug in this library, caught at the language boundary.
    107 Internal { reason: String } => "internal error: {reason}";

    /// The leader counts on log entries that this member no longer has.
    110 LogLost { last_index: u64, acknowledged: u64 }
        => "this member once acknowledged the log up to index {acknowledged}, and its log now ends at {last_index}, so \
            it has lost its disk; remove it, and add a new member with another ID";
    /// Raft and the machine do not agree on who votes.
    111 ConfigurationMismatch { members: Vec<MemberId> }
        => "Raft and the machine disagree about the members {members:?}; start Raft with the machine's configuration \
            rather than a snapshot's, and hand it the raft_change of every outcome";
    /// The machine is past an entry, and has not been shown the log up to it.
    112 NotReplayed { index: u64, applied_index: u64 }
        => "the machine is at index {applied_index}, and does not know the cluster version as of index {index}; call \
            replay_from with the snapshot that the host restarts from, and then apply every entry after it";
}

impl ErrorCode {
    /// Its number.
    pub fn number(self) -> u16 {
        self as u16
    }
}

impl Error {
    pub(crate) fn malformed(what: &str, reason: impl ToString) -> Self {
        Self::Malformed { what: what.into(), reason: reason.to_string() }
    }

    pub(crate) fn unsupported(what: &str) -> Self {
        Self::Unsupported { what: what.into() }
    }
}

/// An error as JSON.
#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[allow(dead_code, reason = "describes what `serialize` writes")]
struct ErrorInfo {
    /// The name of its row in the error table.
    code: String,
    /// What happened, for people.
    message: String,
    /// Its details, as the row declares them.
    fields: serde_json::Map<String, serde_json::Value>,
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for Error {
    fn schema_name() -> alloc::borrow::Cow<'static, str> {
        "Error".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        ErrorInfo::json_schema(generator)
    }
}

impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        struct Fields(Vec<(&'static str, FieldValue)>);
        impl serde::Serialize for Fields {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_map(self.0.iter().map(|(name, value)| (name, value)))
            }
        }

        let mut out = out.serialize_struct("Error", 3)?;
        out.serialize_field("code", self.code().name())?;
        out.serialize_field("message", &self.to_string())?;
        out.serialize_field("fields", &Fields(self.fields()))?;
        out.end()
    }
}
