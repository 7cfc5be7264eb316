//! Why an answer is not fine, and what to do about it.

use serde::{Deserialize, Serialize};

use super::codes::{CauseCode, FindingCode};
use super::finding::Finding;
use crate::MemberId;

/// One reason why an answer is blocked or unknown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cause {
    /// What kind of cause it is. Codes are stable; sentences are not.
    pub code: CauseCode,
    /// The members that it is about.
    pub members: Vec<MemberId>,
    /// The cause in words.
    pub message: String,
}

/// Something to do instead, or first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Remedy {
    /// What kind of remedy it is. Codes are stable; sentences are not.
    pub code: RemedyCode,
    /// The members to do it to.
    pub members: Vec<MemberId>,
    /// The remedy in words.
    pub message: String,
}

/// The kinds of remedy, spelled in JSON like `add-as-learner`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RemedyCode {
    /// Wait, and then ask again.
    Wait,
    /// Give more sources, newer ones, or other ones.
    GiveSources,
    /// Mend the certificates, the login or the endpoint with which the cluster was asked.
    FixAccess,
    /// Ask for something else, such as another URL or version.
    CorrectRequest,
    /// Start these members, or bring them back in touch.
    StartMember,
    /// Remove or replace these members.
    ReplaceMember,
    /// Add the newcomer as a learner.
    AddAsLearner,
    /// Promote these learners.
    PromoteLearner,
    /// Add voters.
    GrowCluster,
    /// Move leadership away from this member.
    MoveLeader,
    /// Stop fewer members at a time.
    StopFewer,
    /// Mend the network between the members.
    FixNetwork,
    /// Run another release of etcd first.
    ChangeRelease,
    /// Change the cluster's data or settings first, as by disarming an alarm or turning authentication off.
    PrepareCluster,
    /// Recover from the best data directory, or from a backup.
    Recover,
}

impl Cause {
    pub(crate) fn new(code: CauseCode, members: &[MemberId], message: impl Into<String>) -> Self {
        Self { code, members: members.into(), message: message.into() }
    }

    pub(crate) fn of(finding: &Finding) -> Self {
        Self::new(finding.code.into(), &finding.members, &finding.message)
    }
}

impl Remedy {
    pub(crate) fn new(code: RemedyCode, members: &[MemberId], message: impl Into<String>) -> Self {
        Self { code, members: members.into(), message: message.into() }
    }

    /// The advice of a finding that stands in the way of some work, or that explains why too little is known.
    fn of(finding: &Finding) -> Self {
        use FindingCode::*;
        let code = match finding.code {
            NoLeader | LeaderChanging | Locked => RemedyCode::Wait,
            TwoLeaders => RemedyCode::Recover,
            TlsFailed | AccessDenied | WrongProtocol => RemedyCode::FixAccess,
            CorruptAlarm | DataDiverged if !finding.members.is_empty() => RemedyCode::ReplaceMember,
            CorruptAlarm | V2Content | LoopbackPeerUrl | InvalidSetting => RemedyCode::PrepareCluster,
            ZombieMember | StaleLearner => RemedyCode::ChangeRelease,
            _ => RemedyCode::GiveSources,
        };
        Self::new(code, &finding.members, &finding.advice)
    }
}

/// The causes and remedies of one answer, as they are gathered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reasons {
    pub(crate) causes: Vec<Cause>,
    /// What else is worth saying, such as how many failures the cluster would survive.
    pub(crate) remarks: Vec<String>,
    pub(crate) remedies: Vec<Remedy>,
}

impl Reasons {
    pub(crate) fn new(cause: Cause, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { causes: vec![cause], remarks: Vec::new(), remedies: Vec::from_iter(remedy.into()) }
    }

    pub(crate) fn of(finding: &Finding) -> Self {
        Self::new(Cause::of(finding), Remedy::of(finding))
    }

    /// Adds those that it does not have yet.
    pub(crate) fn merge(&mut self, other: Self) {
        fn add_new<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
            for item in more {
                if !all.contains(&item) {
                    all.push(item);
                }
            }
        }
        add_new(&mut self.causes, other.causes);
        add_new(&mut self.remarks, other.remarks);
        add_new(&mut self.remedies, other.remedies);
    }

    /// The causes and remarks as sentences.
    pub(crate) fn why(&self) -> Vec<String> {
        self.causes.iter().map(|cause| &cause.message).chain(&self.remarks).cloned().collect()
    }

    /// The remedies as sentences.
    pub(crate) fn instead(&self) -> Vec<String> {
        self.remedies.iter().map(|remedy| remedy.message.clone()).collect()
    }
}

impl FromIterator<Reasons> for Reasons {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.into_iter().for_each(|part| all.merge(part));
        all
    }
}
