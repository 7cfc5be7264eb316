//! The lines of a replica's golden file.

use raft_roster::{
    Change, ClusterId, Configuration, Entry, EntryKind, Machine, Member, MemberId, Outcome, RequestId, RulesKind,
    Settings, Version,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "line", rename_all = "snake_case")]
pub enum Line {
    /// The first line: how the replica was opened.
    Process { settings: Settings, raft_rs_context: Hex },
    /// A committed entry, and what it came to.
    Entry {
        kind: EntryKind,
        term: u64,
        index: u64,
        request_id: Option<RequestId>,
        change: Option<Change>,
        rejection: Option<String>,
        data: Hex,
    },
    /// What the replica had by then, and how it was stored.
    Moment { state: State, storage_version: Option<Version>, records: Vec<(String, String, Hex)>, snapshot: Hex },
}

impl Line {
    pub fn entry(Entry { kind, term, index, data }: Entry, outcome: Outcome) -> Self {
        let Outcome { request_id, change, rejection, .. } = outcome;
        let rejection = rejection.map(|error| error.code().name().into());
        Self::Entry { kind, term, index, request_id, change, rejection, data: Hex(data) }
    }
}

/// All that is replicated.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    index: u64,
    term: u64,
    cluster_id: Option<ClusterId>,
    members: Vec<Member>,
    removed_ids: Vec<MemberId>,
    configuration: Configuration,
    version: Option<Version>,
    downgrade_target: Option<Version>,
    max_learners: Option<u32>,
}

impl State {
    pub fn of(machine: &Machine) -> Self {
        let cluster = machine.cluster();
        Self {
            index: machine.applied_index(),
            term: machine.applied_term(),
            cluster_id: cluster.id(),
            members: cluster.members().to_vec(),
            removed_ids: cluster.removed_ids().collect(),
            configuration: cluster.configuration().clone(),
            version: cluster.version().cloned(),
            downgrade_target: cluster.downgrade_target().cloned(),
            max_learners: (cluster.rules().kind() == RulesKind::Service).then(|| cluster.rules().max_learners()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Hex(pub Vec<u8>);

impl From<Hex> for String {
    fn from(hex: Hex) -> Self {
        hex.0.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

impl TryFrom<String> for Hex {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        (0..text.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&text[at..at + 2], 16))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}
