//! What a write-ahead log says happened to the membership.

use serde::Serialize;

use crate::{Change, Cluster, ClusterId, Error, MemberId};

/// Every membership and version change in one member's write-ahead log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct History {
    /// The cluster that the log belongs to.
    pub cluster_id: ClusterId,
    /// The member that wrote it.
    pub member_id: MemberId,
    /// Whether the log holds every entry from the first. If not, the history is partial.
    pub is_complete: bool,
    /// The index of the state from which the final cluster was replayed: 0 for a log's very start.
    /// There is none, and no final cluster, if the log has a gap that no base closes.
    pub base_index: Option<u64>,
    /// The changes, in the order written. An index recurs where an entry was overwritten.
    pub events: Vec<Event>,
    /// The last entry known to be committed.
    pub commit_index: u64,
    /// The log's last entry.
    pub last_index: u64,
    /// The term of that entry, if the files hold it.
    pub last_term: Option<u64>,
    /// Where the log breaks off in an unfinished write, if it does.
    pub torn_tail: Option<TornTail>,
    /// What the reader of this history should know, as sentences.
    pub notes: Vec<String>,
    /// The cluster at the commit index. It is not serialised.
    #[serde(skip)]
    pub cluster: Option<Cluster>,
}

/// One change in a log, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Event {
    /// Its place in the log.
    pub index: u64,
    /// The term in which it was appended.
    pub term: u64,
    /// What it asks for, unless it cannot be read.
    pub change: Option<Change>,
    /// What became of it.
    pub status: EventStatus,
    /// Why it was rejected, or cannot be read.
    pub error: Option<Error>,
    /// What its result depends on that the files do not say. The result shown is then the likelier one.
    pub doubt: Option<Doubt>,
}

/// What became of a change in a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventStatus {
    /// It was committed and took effect.
    Applied,
    /// It was committed, failed validation and had no effect.
    Rejected,
    /// This member did not know it to be committed. It may have been, or may yet be.
    Uncommitted,
    /// Another entry took its place before it was committed.
    Overwritten,
    /// The state before it is unknown, or a received snapshot hides whether it was committed.
    NotJudged,
}

/// A fact about the etcd process that its files do not record. Giving the rules removes all doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Doubt {
    /// Its patch level: older releases record a learner as a voter once its peer URLs are updated.
    PatchLevel,
    /// Its `--max-learners`.
    LearnerLimit,
}

/// The place from which a log's last file cannot be read. A crash leaves one, and so does a cut copy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TornTail {
    /// The file's name.
    pub file: String,
    /// The first byte after its last whole record.
    pub offset: u64,
}
