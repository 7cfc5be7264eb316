//! The structs and constants of the ABI, which no release may change.
//!
//! `roster_member` is the form of the core's `Member`, and `roster_dialect` numbers its `Dialect`. The generator goes
//! by these names, and by those of the fields and constants, to write Go's conversions and the tables of numbers.

use std::ffi::{c_int, c_void};

use crate::pointer::{List, Ref, roster_bytes, roster_str};

/// The version of the JSON forms in this header. They are described by the schemas in `tests/schema`.
pub const ROSTER_JSON_VERSION: u32 = 1;

/// The ID of a member, a cluster or a request.
pub type roster_id = u64;

/// A value as JSON, with the version of its form. IDs in it are strings of hex digits.
#[repr(C)]
pub struct roster_json {
    pub version: u32,
    pub text: roster_str,
}

/// Which part of a `roster_field` holds its value.
pub type roster_field_kind = u32;
/// An ID, in `number`.
pub const ROSTER_FIELD_ID: roster_field_kind = 1;
/// Member IDs, in `ids`.
pub const ROSTER_FIELD_IDS: roster_field_kind = 2;
/// A count or a log index, in `number`.
pub const ROSTER_FIELD_NUMBER: roster_field_kind = 3;
/// Text or a version, in `text`.
pub const ROSTER_FIELD_TEXT: roster_field_kind = 4;
/// Several texts, in `texts`.
pub const ROSTER_FIELD_TEXTS: roster_field_kind = 5;

/// One detail of an error.
#[repr(C)]
pub struct roster_field {
    pub name: roster_str,
    pub kind: roster_field_kind,
    pub number: u64,
    pub text: roster_str,
    pub ids: List<roster_id>,
    pub texts: List<roster_str>,
    pub reserved: Ref<c_void>,
}

/// Why something was refused or failed.
#[repr(C)]
pub struct roster_error {
    /// One of the ROSTER_ERROR_ values.
    pub code: u32,
    /// The name of the code, such as "IdRemoved".
    pub name: roster_str,
    /// What happened, for people. Its wording may change.
    pub message: roster_str,
    /// What etcd says in the same case, or absent.
    pub etcd_text: roster_str,
    /// Whether the same request may succeed later.
    pub retryable: bool,
    /// For ROSTER_ERROR_STORAGE, what the callback returned. Its message is the field "cause".
    pub storage_status: c_int,
    /// The details. A code always has the same ones, in the same order.
    pub fields: List<roster_field>,
}

/// The two sets of rules.
pub type roster_rules_kind = u32;
/// Exactly what one release of etcd does, known faults included.
pub const ROSTER_RULES_ETCD: roster_rules_kind = 1;
/// For any Raft service: free-form addresses, any versions, demotion and joint consensus.
pub const ROSTER_RULES_SERVICE: roster_rules_kind = 2;

/// The rules that a cluster follows. Start from `roster_rules_etcd` or `roster_rules_service`.
#[repr(C)]
pub struct roster_rules {
    pub kind: roster_rules_kind,
    /// The version of this process: the etcd release, or the service's own.
    pub binary_version: roster_str,
    /// How many learners there may be. etcd 3.4 and 3.5 always allow one.
    pub max_learners: u32,
    /// Turns etcd's `--strict-reconfig-check` off, so that proposals may endanger the quorum.
    pub no_strict_reconfig_check: bool,
    /// Whether etcd 3.4 may run in a cluster of version 3.5.
    pub next_cluster_version_compatible: bool,
    pub reserved: Ref<c_void>,
}

/// A parsed version. Everywhere else a version is its text.
#[repr(C)]
pub struct roster_version {
    /// In its usual spelling.
    pub text: roster_str,
    /// "major.minor.0": the cluster version that a binary of this version speaks.
    pub line: roster_str,
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

/// One entry of a map of texts.
#[repr(C)]
pub struct roster_pair {
    pub key: roster_str,
    pub value: roster_str,
}

/// One member of a cluster.
#[repr(C)]
pub struct roster_member {
    pub id: roster_id,
    /// Empty until the member has started and published its attributes. You may leave it absent.
    pub name: roster_str,
    /// Where other members reach it.
    pub peer_urls: List<roster_str>,
    /// Where clients reach it.
    pub client_urls: List<roster_str>,
    /// A learner receives the log and has no vote.
    pub is_learner: bool,
    /// The service's own data, such as a zone. Always empty under etcd's rules.
    pub labels: List<roster_pair>,
    pub reserved: Ref<c_void>,
}

/// Who votes and who learns, as Raft sees it: its `ConfState`. Each list is in ascending order.
#[repr(C)]
pub struct roster_configuration {
    /// The voters; while joint, those of the incoming half.
    pub voters: List<roster_id>,
    /// The members without a vote in either half.
    pub learners: List<roster_id>,
    /// The voters of the outgoing half; empty unless joint.
    pub voters_outgoing: List<roster_id>,
    /// Outgoing voters that become learners when the joint configuration is left.
    pub learners_next: List<roster_id>,
    pub reserved: Ref<c_void>,
}

/// What a change does, and so which of its fields count.
pub type roster_change_kind = u32;
/// Adds `member`, a voter or a learner.
pub const ROSTER_CHANGE_ADD: roster_change_kind = 1;
/// Gives the learner `id` a vote.
pub const ROSTER_CHANGE_PROMOTE: roster_change_kind = 2;
/// Turns the voter `id` into a learner. Service rules only.
pub const ROSTER_CHANGE_DEMOTE: roster_change_kind = 3;
/// Removes the member `id`, and retires the ID for good.
pub const ROSTER_CHANGE_REMOVE: roster_change_kind = 4;
/// Replaces the `peer_urls` of member `id`.
pub const ROSTER_CHANGE_UPDATE_PEER_URLS: roster_change_kind = 5;
/// Replaces the `name` and `client_urls` of member `id`.
pub const ROSTER_CHANGE_UPDATE_ATTRIBUTES: roster_change_kind = 6;
/// Replaces the `labels` of member `id`. Service rules only.
pub const ROSTER_CHANGE_SET_LABELS: roster_change_kind = 7;
/// Makes `changes` at once, by entering a joint configuration. Service rules only.
pub const ROSTER_CHANGE_ENTER_JOINT: roster_change_kind = 8;
/// Leaves the joint configuration. Service rules only.
pub const ROSTER_CHANGE_LEAVE_JOINT: roster_change_kind = 9;
/// Sets the `limit` on learners. Service rules only.
pub const ROSTER_CHANGE_SET_LEARNER_LIMIT: roster_change_kind = 10;
/// Sets the cluster `version`.
pub const ROSTER_CHANGE_SET_VERSION: roster_change_kind = 11;
/// Starts a downgrade to `version`.
pub const ROSTER_CHANGE_ENABLE_DOWNGRADE: roster_change_kind = 12;
/// Ends a downgrade, finished or not.
pub const ROSTER_CHANGE_CANCEL_DOWNGRADE: roster_change_kind = 13;

/// A change to a cluster's membership or version. Leave zero the fields that its kind does not use.
#[repr(C)]
pub struct roster_change {
    pub kind: roster_change_kind,
    pub limit: u32,
    pub id: roster_id,
    pub member: Ref<roster_member>,
    pub peer_urls: List<roster_str>,
    pub name: roster_str,
    pub client_urls: List<roster_str>,
    pub labels: List<roster_pair>,
    pub changes: List<roster_change>,
    pub version: roster_str,
    pub reserved: Ref<c_void>,
}

/// The Raft library whose wire format the entries are in. The two cannot be told apart.
pub type roster_dialect = u32;
/// go.etcd.io/raft.
pub const ROSTER_DIALECT_ETCD: roster_dialect = 1;
/// The `raft` crate.
pub const ROSTER_DIALECT_RAFT_RS: roster_dialect = 2;

// Kinds and actions start at 11, so that one of Raft's own numbers is refused and not misread.
/// Raft's type of a log entry, and whether the entry is ours. These are not Raft's numbers.
pub type roster_entry_kind = u32;
/// A normal entry that holds one of our proposals, or any normal entry of etcd's own log.
pub const ROSTER_ENTRY_NORMAL: roster_entry_kind = 11;
/// A `ConfChange`.
pub const ROSTER_ENTRY_CONF_CHANGE: roster_entry_kind = 12;
/// A `ConfChangeV2`.
pub const ROSTER_ENTRY_CONF_CHANGE_V2: roster_entry_kind = 13;
/// A normal entry of the host's own. Its data is not read, and may be left empty.
pub const ROSTER_ENTRY_FOREIGN: roster_entry_kind = 14;

/// How Raft gets from one configuration to the next.
pub type roster_transition = u32;
/// At once.
pub const ROSTER_TRANSITION_SIMPLE: roster_transition = 1;
/// Into a joint configuration that Raft does not leave by itself.
pub const ROSTER_TRANSITION_ENTER_JOINT: roster_transition = 2;
/// Out of the joint configuration.
pub const ROSTER_TRANSITION_LEAVE_JOINT: roster_transition = 3;

/// Raft's three operations on a node. These are not Raft's numbers.
pub type roster_raft_action = u32;
/// Adds a voter, or promotes a learner.
pub const ROSTER_RAFT_ADD_VOTER: roster_raft_action = 11;
/// Adds a learner, or demotes a voter.
pub const ROSTER_RAFT_ADD_LEARNER: roster_raft_action = 12;
/// Removes the node.
pub const ROSTER_RAFT_REMOVE: roster_raft_action = 13;

/// A committed entry of the Raft log.
#[repr(C)]
pub struct roster_entry {
    pub kind: roster_entry_kind,
    pub term: u64,
    pub index: u64,
    /// The entry's data, as proposed.
    pub data: roster_bytes,
}

/// A change that passed its checks, ready for the host's Raft.
#[repr(C)]
pub struct roster_proposal {
    /// The ID under which to ask how it ended.
    pub request_id: roster_id,
    /// The type of entry to propose.
    pub kind: roster_entry_kind,
    /// A marshalled `ConfChange` or `ConfChangeV2`, or the bytes of a normal entry.
    pub data: roster_bytes,
}

/// What Raft does to one node.
#[repr(C)]
pub struct roster_raft_step {
    pub action: roster_raft_action,
    pub id: roster_id,
}

/// A change for the host to hand to Raft's `ApplyConfChange`.
#[repr(C)]
pub struct roster_raft_change {
    pub transition: roster_transition,
    /// One step if simple, none when leaving.
    pub steps: List<roster_raft_step>,
    pub reserved: Ref<c_void>,
}

/// One stored value. Wherever etcd's backend has the same record, all three parts equal etcd's.
#[repr(C)]
pub struct roster_record {
    pub bucket: roster_str,
    pub key: roster_str,
    pub value: roster_bytes,
}

/// Stores or deletes one record. A batch holds at most one write for each record.
#[repr(C)]
pub struct roster_write {
    pub bucket: roster_str,
    pub key: roster_str,
    pub value: roster_bytes,
    /// Delete the record if it exists, instead of storing `value`.
    pub is_delete: bool,
}

/// A truth that may be unknown, as it is when left zero. A known one is `{false, true}` or `{true, true}`.
#[repr(C)]
pub struct roster_maybe_bool {
    pub value: bool,
    pub is_known: bool,
}

/// A number that may be unknown, as it is when left zero. A known one is written like `{60000, true}`.
#[repr(C)]
pub struct roster_maybe_u64 {
    pub value: u64,
    pub is_known: bool,
}

/// What the host knows about one member. Leave zero what it does not know.
#[repr(C)]
pub struct roster_observation {
    pub id: roster_id,
    /// How long ago this was seen.
    pub age_ms: u64,
    /// Whether it is reachable.
    pub up: roster_maybe_bool,
    /// How long it has been connected without a break. etcd's guards need more than 5 seconds.
    pub connected_ms: roster_maybe_u64,
    /// The last log index that it is known to have.
    pub match_index: roster_maybe_u64,
    /// The version of its binary.
    pub binary_version: roster_str,
    /// The cluster version that it reports.
    pub cluster_version: roster_str,
    pub reserved: Ref<c_void>,
}

/// What the host knows about the cluster at one moment. Leave zero what it does not know.
#[repr(C)]
pub struct roster_observations {
    /// The member that takes the request, and whose connections these are. By default the local one.
    pub asked: roster_id,
    pub leader: roster_id,
    /// The index of a change of configuration that Raft has appended and not yet applied.
    pub pending_index: roster_maybe_u64,
    /// An observation older than this counts as missing. It is 10 seconds by default.
    pub max_age_ms: roster_maybe_u64,
    /// What is known of each member, and of any about to be added.
    pub members: List<roster_observation>,
    pub reserved: Ref<c_void>,
}

/// Whether an entry had an effect.
pub type roster_status = u32;
/// The change was made.
pub const ROSTER_STATUS_APPLIED: roster_status = 1;
/// The change failed validation, as it does on every replica. Only the index moved.
pub const ROSTER_STATUS_REJECTED: roster_status = 2;
/// The entry is at or below the applied index.
pub const ROSTER_STATUS_REPLAYED: roster_status = 3;
/// There was nothing for us in it.
pub const ROSTER_STATUS_IGNORED: roster_status = 4;
/// The whole state came from a snapshot or from storage.
pub const ROSTER_STATUS_RESTORED: roster_status = 5;

/// How a proposal ended.
pub type roster_fate_kind = u32;
/// It has not been seen in the log yet, and may still be.
pub const ROSTER_FATE_PENDING: roster_fate_kind = 1;
/// It was committed and took effect.
pub const ROSTER_FATE_APPLIED: roster_fate_kind = 2;
/// It was committed and failed validation.
pub const ROSTER_FATE_REJECTED: roster_fate_kind = 3;
/// It has had no effect and never will, so it is safe to propose again.
pub const ROSTER_FATE_LOST: roster_fate_kind = 4;
/// It may have taken effect, perhaps inside a snapshot. Look at the cluster.
pub const ROSTER_FATE_UNKNOWN: roster_fate_kind = 5;

/// Another member, and where to reach it.
#[repr(C)]
pub struct roster_peer {
    pub id: roster_id,
    pub peer_urls: List<roster_str>,
    pub reserved: Ref<c_void>,
}

/// What came of an entry, a snapshot or a recovery, and all that the host must do about it.
#[repr(C)]
pub struct roster_outcome {
    /// The index of the entry, or of the restored state.
    pub index: u64,
    pub status: roster_status,
    /// The change in the entry, or NULL if there was none that could be read.
    pub change: Ref<roster_change>,
    /// The ID that its proposer gave it, or 0.
    pub request_id: roster_id,
    /// Why it was rejected, or NULL.
    pub rejection: Ref<roster_error>,
    /// Hand this to Raft. If it is NULL hand Raft nothing, whatever the entry's type.
    pub raft_change: Ref<roster_raft_change>,
    /// Start talking to these members.
    pub added_peers: List<roster_peer>,
    /// Reach these members at their new addresses.
    pub updated_peers: List<roster_peer>,
    /// Stop talking to these members.
    pub removed_peers: List<roster_id>,
    /// The local member has lost its vote. If it leads, transfer leadership.
    pub hand_over: bool,
    /// The local member was removed. Stop, once any leadership is handed over.
    pub removed_self: bool,
    /// The cluster version is now this. It is absent if the version did not move.
    pub version: roster_str,
    /// This binary is too old for that version. Stop, unless a later committed entry lowers it again.
    pub binary_too_old: bool,
    /// Any Raft snapshot sent from now on must be of this index or later.
    pub needs_snapshot: bool,
    /// Take that snapshot now, and drop the log up to it.
    pub needs_compaction: bool,
}

/// How a proposal ended.
#[repr(C)]
pub struct roster_fate {
    pub kind: roster_fate_kind,
    /// Its entry, if it was applied or rejected.
    pub index: u64,
    /// Why it was rejected, or NULL.
    pub error: Ref<roster_error>,
}

/// What a process tells its machine on opening.
#[repr(C)]
pub struct roster_settings {
    pub rules: roster_rules,
    pub dialect: roster_dialect,
    /// The member that this replica is, or 0. It is stored, so it is needed only the first time.
    pub local_id: roster_id,
    /// The cluster that this replica belongs to, or 0. Another's storage and snapshots are refused.
    pub cluster_id: roster_id,
    pub reserved: Ref<c_void>,
}

/// The answer of a verdict or a plan.
pub type roster_answer = u32;
/// Nothing stands in the way.
pub const ROSTER_ANSWER_FINE: roster_answer = 1;
/// It would be refused or is unsafe, or a finding is blocking.
pub const ROSTER_ANSWER_BLOCKED: roster_answer = 2;
/// Too little is known to say.
pub const ROSTER_ANSWER_UNKNOWN: roster_answer = 3;

/// One reason why an answer is blocked or unknown.
#[repr(C)]
pub struct roster_cause {
    /// A value of `CauseCode`, as JSON spells it, such as "quorum-lost". Later releases add to them.
    pub code: roster_str,
    /// The members that it is about.
    pub members: List<roster_id>,
    /// The reason, for people. Its wording may change.
    pub message: roster_str,
    pub reserved: Ref<c_void>,
}

/// What a step of a plan does.
pub type roster_action = u32;
/// Adds the member as a learner.
pub const ROSTER_ACTION_ADD_LEARNER: roster_action = 1;
/// The operator starts the member: with `flags` and an empty disk, or else on its own data.
pub const ROSTER_ACTION_START: roster_action = 2;
/// Nothing is to be done until `wait_for` holds.
pub const ROSTER_ACTION_WAIT: roster_action = 3;
/// Gives the learner a vote.
pub const ROSTER_ACTION_PROMOTE: roster_action = 4;
/// Makes the member the leader.
pub const ROSTER_ACTION_MOVE_LEADER: roster_action = 5;
/// Removes the member.
pub const ROSTER_ACTION_REMOVE: roster_action = 6;
/// The operator stops the process of a member that was removed.
pub const ROSTER_ACTION_STOP: roster_action = 7;
/// The operator stops the member, installs `version`, and starts it again.
pub const ROSTER_ACTION_SWAP_BINARY: roster_action = 8;
/// Enables a downgrade to `version`.
pub const ROSTER_ACTION_ENABLE_DOWNGRADE: roster_action = 9;
/// Cancels the downgrade.
pub const ROSTER_ACTION_CANCEL_DOWNGRADE: roster_action = 10;
/// Promotes the member and removes another in one joint change. Service rules only.
pub const ROSTER_ACTION_ENTER_JOINT: roster_action = 11;
/// Leaves the joint configuration. Service rules only.
pub const ROSTER_ACTION_LEAVE_JOINT: roster_action = 12;
/// The operator stops the member, and starts it again on its own data, with any `flags` over its own.
pub const ROSTER_ACTION_RESTART: roster_action = 13;
/// The operator copies the member's data aside, and starts it once with `--force-new-cluster`.
pub const ROSTER_ACTION_FORCE_NEW_CLUSTER: roster_action = 14;
/// Changes the member's peer URLs.
pub const ROSTER_ACTION_UPDATE: roster_action = 15;
/// Defragments the member's backend.
pub const ROSTER_ACTION_DEFRAGMENT: roster_action = 16;
/// Disarms an alarm.
pub const ROSTER_ACTION_DISARM_ALARM: roster_action = 17;

/// One step of a plan. What does not apply to it is absent, NULL, empty or 0.
#[repr(C)]
pub struct roster_step {
    pub action: roster_action,
    /// The member's name, or its ID if it has none. For `move-leader` it is the new leader.
    pub member: roster_str,
    /// The member's ID, unless etcd has yet to choose it.
    pub member_id: roster_id,
    /// The binary to install, the target of a downgrade, or the cluster version to wait for.
    pub version: roster_str,
    /// The step in a sentence or two.
    pub description: roster_str,
    /// For a POSIX shell, under etcd's rules. Where the work is a supervisor's, it shows whether it is done.
    pub command: roster_str,
    /// What shows that the step is done.
    pub wait_for: roster_str,
    /// The request to send, unless it names an ID that etcd has yet to choose. etcd ignores the ID in an add.
    pub change: Ref<roster_change>,
    /// The member to send the request to. For `move-leader` it is the present leader.
    pub via: roster_id,
    /// The client URLs to send it to, the best first, as far as they are known.
    pub endpoints: List<roster_str>,
    /// The flags about membership that a joiner starts with, or that a swapped binary needs besides its own.
    pub flags: List<roster_pair>,
    /// Whether the cluster has no quorum while the step is under way.
    pub outage: bool,
    /// Whether the old binary can no longer simply be put back afterwards.
    pub ends_rollback: bool,
    pub reserved: Ref<c_void>,
}
