//! An answer about a member, with what it rests on.

use serde::{Deserialize, Serialize};

use crate::inspect::read::errors::Failure;
use crate::inspect::read::evidence::EndpointReport;

/// Yes, no or unknown, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Proof {
    /// The answer, if it is known.
    pub holds: Option<bool>,
    /// What the answer rests on, or why there is none.
    pub basis: Basis,
    /// The source of the report that shows it, if one does.
    pub source: Option<String>,
}

/// What an answer about a member rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Basis {
    /// No report is about the member.
    #[default]
    NotAsked,
    /// Every report about it is too old.
    Stale,
    /// The options say so.
    AsTold,
    /// It answered a request. That alone does not show that it is in touch with the leader.
    Answered,
    /// Nothing listens at its URL, or nothing came back in time.
    NoAnswer,
    /// The TLS handshake with it failed.
    TlsFailed,
    /// Its port closed the connection, or speaks another protocol.
    WrongProtocol,
    /// Its own status has a leader in the newest term.
    FollowsLeader,
    /// It passed a health check.
    PassedCheck,
    /// It failed a health check.
    FailedCheck,
    /// It says that it has no leader.
    NoLeader,
    /// Its status is from an older term than the others'.
    OlderTerm,
    /// The statuses do not agree on one leader.
    LeaderUnsettled,
    /// The reports about it contradict each other.
    Contradictory,
    /// It did not answer, and it may be the leader that the others follow.
    MayLead,
    /// It seems to be down, but the quorum would then be lost, and nothing proves that.
    LossUnproven,
    /// It is probably a former member that Raft no longer counts.
    FormerMember,
    /// It was added and has never started.
    NeverStarted,
    /// Another member or another cluster has taken its URL.
    Displaced,
    /// Its log, or what it has applied of it, is far behind the leader's.
    Behind,
    /// A CORRUPT alarm names it.
    Corrupt,
    /// Its keys differ from those of a majority.
    Diverged,
    /// Its keys may differ from those of the other members.
    MayHaveDiverged,
}

impl Proof {
    pub(crate) fn yes(basis: Basis) -> Self {
        Self { holds: Some(true), basis, source: None }
    }

    pub(crate) fn no(basis: Basis) -> Self {
        Self { holds: Some(false), basis, source: None }
    }

    pub(crate) fn unknown(basis: Basis) -> Self {
        Self { holds: None, basis, source: None }
    }

    pub(crate) fn shown_by(self, report: &EndpointReport) -> Self {
        Self { source: Some(report.source.clone()), ..self }
    }

    /// What a failed request proves about reaching a member.
    pub(crate) fn of_failure(failure: Failure) -> Self {
        match failure {
            Failure::Silence => Self::no(Basis::NoAnswer),
            Failure::AccessDenied => Self::yes(Basis::Answered),
            Failure::Tls => Self::unknown(Basis::TlsFailed),
            Failure::WrongProtocol => Self::unknown(Basis::WrongProtocol),
        }
    }
}

/// The value that all agree on.
pub(crate) fn unanimous<T: PartialEq>(values: impl IntoIterator<Item = T>) -> Option<T> {
    let mut values = values.into_iter();
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
