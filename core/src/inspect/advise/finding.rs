//! A finding, and the overall answer that every report carries.

use serde::{Deserialize, Serialize};

use super::codes::{FindingCode, Severity};
use crate::MemberId;

/// What a report comes to. The `roster` command exits with 0, 1 or 3 accordingly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// Nothing stands in the way.
    Fine,
    /// It would be refused or is unsafe, or a finding is blocking.
    Blocked,
    /// Too little is known to say.
    Unknown,
}

/// Something wrong or notable, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// What kind of finding it is. Codes are stable; sentences are not.
    pub code: FindingCode,
    /// How much it matters.
    pub severity: Severity,
    /// The members that it is about.
    pub members: Vec<MemberId>,
    /// What was found.
    pub message: String,
    /// What to do.
    pub advice: String,
    /// Whether it matters only for later work, such as an upgrade, so that one line about it is enough for now.
    #[serde(default)]
    pub background: bool,
}

impl Finding {
    pub(crate) fn new(
        code: FindingCode,
        members: impl IntoIterator<Item = MemberId>,
        message: impl Into<String>,
        advice: impl Into<String>,
    ) -> Self {
        let members = members.into_iter().collect();
        let background = matches!(code, FindingCode::KnownBug | FindingCode::StoresUnchecked | FindingCode::V2Content);
        Self { code, severity: code.severity(), members, message: message.into(), advice: advice.into(), background }
    }

    pub(crate) fn is_blocking(&self) -> bool {
        self.severity == Severity::Blocking
    }
}
