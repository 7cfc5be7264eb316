//! Whether members that change their data format during a roll-out can read each other's data.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::inspect::advise::finding::Answer;
use crate::inspect::assess::proof::unanimous;
use crate::inspect::words::printable;
use crate::value::limits::{self, Limit};
use crate::{Error, Result};

const VERSIONS: Limit = Limit::new("encoding versions in a list", 64);

/// What one member writes, reads and serves. Versions are any text, and have no order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Encodings {
    /// Any text that identifies the member.
    pub member: String,
    /// The version that it writes.
    pub encoding_version: String,
    /// The versions that it can read.
    pub decodable_versions: Vec<String>,
    /// The versions that it offers to clients.
    #[serde(default)]
    pub served_versions: Vec<String>,
}

/// How well the members' encodings fit together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EncodingAgreement {
    /// Fine if nothing is unreadable, and unknown if no member reported.
    pub answer: Answer,
    /// The version that every member writes, if there is one, as in Kubernetes' StorageVersion.
    pub common_encoding_version: Option<String>,
    /// Whether every member can read what any other writes.
    pub all_read_writes: Option<bool>,
    /// Whether every member can read every version still stored.
    pub all_read_stored: Option<bool>,
    /// Each version that a member cannot read and may meet.
    pub unreadable: Vec<Unreadable>,
}

/// A version that a member may meet and cannot read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unreadable {
    /// The member.
    pub member: String,
    /// The version.
    pub version: String,
    /// Whether some member writes it now.
    pub is_written: bool,
    /// Whether it is still stored.
    pub is_stored: bool,
    /// The same in a sentence.
    pub message: String,
}

impl Encodings {
    /// A member that writes one version, reads these, and serves none.
    pub fn new(member: &str, encoding_version: &str, decodable_versions: &[&str]) -> Self {
        Self {
            member: member.into(),
            encoding_version: encoding_version.into(),
            decodable_versions: decodable_versions.iter().map(|&version| version.into()).collect(),
            served_versions: Vec::new(),
        }
    }
}

/// Compares the members' encodings with each other, and with the versions still stored.
///
/// A member's later report replaces its earlier one. It is an error if a member cannot read a
/// version that it writes or serves.
pub fn check_encodings(reports: &[Encodings], stored_versions: &[String]) -> Result<EncodingAgreement> {
    limits::MEMBERS.check(reports.len())?;
    VERSIONS.check(stored_versions.len())?;
    for Encodings { member, encoding_version, decodable_versions, served_versions } in reports {
        VERSIONS.check(decodable_versions.len().max(served_versions.len()))?;
        let mut own = served_versions.iter().chain([encoding_version]);
        if let Some(version) = own.find(|version| version.is_empty() || !decodable_versions.contains(version)) {
            let reason = format!("{member:?} writes or serves {version:?}, which is not a version that it decodes");
            return Err(Error::InvalidArgument { reason });
        }
    }
    let members: BTreeMap<&String, &Encodings> = reports.iter().map(|report| (&report.member, report)).collect();
    let written: BTreeSet<&String> = members.values().map(|report| &report.encoding_version).collect();
    VERSIONS.check(written.len())?;
    let met: BTreeSet<&String> = written.iter().copied().chain(stored_versions).collect();

    let mut unreadable = Vec::new();
    for (&member, report) in &members {
        for &version in met.iter().filter(|version| !report.decodable_versions.contains(version)) {
            let (is_written, is_stored) = (written.contains(version), stored_versions.contains(version));
            let why = if is_written { "another member writes" } else { "is still stored" };
            let message = format!("{} cannot read {}, which {why}.", printable(member), printable(version));
            unreadable.push(Unreadable {
                member: member.clone(),
                version: version.clone(),
                is_written,
                is_stored,
                message,
            });
        }
    }
    let none = |is: fn(&Unreadable) -> bool| (!members.is_empty()).then(|| !unreadable.iter().any(is));
    Ok(EncodingAgreement {
        answer: none(|_| true).map_or(Answer::Unknown, |fine| if fine { Answer::Fine } else { Answer::Blocked }),
        common_encoding_version: unanimous(written).cloned(),
        all_read_writes: none(|gap| gap.is_written),
        all_read_stored: none(|gap| gap.is_stored),
        unreadable,
    })
}
