//! The one table of findings, and the overall answer that every report carries.

use serde::{Deserialize, Serialize};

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

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// Needs attention.
    Warning,
    /// Must be put right before anything else.
    Blocking,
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
}

impl Finding {
    pub(crate) fn new(
        code: FindingCode,
        members: impl IntoIterator<Item = MemberId>,
        message: impl Into<String>,
        advice: impl Into<String>,
    ) -> Self {
        let members = members.into_iter().collect();
        Self { code, severity: code.severity(), members, message: message.into(), advice: advice.into() }
    }
}

macro_rules! findings {
    ($(#[doc = $doc:literal] $name:ident: $severity:ident,)*) => {
        /// The kinds of finding, spelled in JSON like `zombie-member`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum FindingCode {$(
            #[doc = $doc]
            $name,
        )*}

        impl FindingCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// How much findings with this code matter.
            pub fn severity(self) -> Severity {
                match self {$(Self::$name => Severity::$severity,)*}
            }
        }
    };
}

findings! {
    /// Too few voters are up to commit anything.
    QuorumLost: Blocking,
    /// The members that answered have no leader.
    NoLeader: Blocking,
    /// A CORRUPT alarm is raised.
    CorruptAlarm: Blocking,
    /// A NOSPACE alarm is raised.
    NospaceAlarm: Warning,
    /// One more failure would lose the quorum.
    FragileQuorum: Warning,
    /// The last voter raises the quorum and adds no tolerance.
    EvenVoterCount: Warning,
    /// A voter is down or cut off.
    MemberDown: Warning,
    /// A member reported an error or an alarm, or failed a health check.
    MemberErrors: Warning,
    /// A member was added and has never started.
    UnstartedMember: Warning,
    /// A learner that is not running holds a learner slot.
    OrphanedLearner: Warning,
    /// A learner is too far behind to be promoted.
    LaggingLearner: Warning,
    /// A voter is too far behind to help commit.
    LaggingVoter: Warning,
    /// A member has too many committed entries left to apply.
    ApplyBacklog: Warning,
    /// A learner has caught up and still has no vote.
    PromotableLearner: Info,
    /// Several members have one name.
    DuplicateName: Warning,
    /// The sources belong to different clusters.
    ClusterIdMismatch: Blocking,
    /// Running members list different members.
    MemberListMismatch: Blocking,
    /// A process or a data directory has an ID that the cluster does not list.
    NotAMember: Blocking,
    /// A data directory lists other members than the cluster now has.
    OutdatedDisk: Info,
    /// A former member lives on in a backend, which etcd trusts from 3.6 on.
    ZombieMember: Blocking,
    /// A voter is still a learner in a backend, which etcd trusts from 3.6 on.
    StaleLearner: Blocking,
    /// A member's two stores differ in some other way.
    StoresDisagree: Warning,
    /// The sources cannot show zombies or stale learners.
    StoresUnchecked: Info,
    /// Members run different releases.
    MixedVersions: Warning,
    /// A downgrade is enabled, and no member is known to run its target.
    StalledDowngrade: Warning,
    /// A downgrade is enabled, and some members run its target.
    DowngradeInProgress: Info,
    /// A release has a known membership bug.
    KnownBug: Warning,
    /// A release is newer than any whose rules are known.
    NewerRelease: Info,
    /// No source lists the members.
    MembersUnknown: Info,
    /// No source says which members are learners.
    RolesUnknown: Info,
    /// No fresh source says whether some members are up.
    HealthUnknown: Info,
    /// etcd refuses one of a joiner's settings.
    InvalidSetting: Blocking,
    /// A joiner's name is not in its `--initial-cluster`.
    NameNotListed: Blocking,
    /// A founder advertises other peer URLs than its `--initial-cluster` gives it.
    AdvertisedUrlsDiffer: Blocking,
    /// A joiner's `--initial-cluster` has a URL twice.
    DuplicatePeerUrl: Blocking,
    /// A joiner lists no running member from which to learn the cluster.
    NoPeerToAsk: Blocking,
    /// A joiner lists more or fewer members than the cluster has.
    MemberCountUnequal: Blocking,
    /// A joiner lists other peer URLs than the cluster has.
    PeerUrlsUnmatched: Blocking,
    /// A joiner's release does not suit the cluster version.
    IncompatibleVersion: Blocking,
    /// The cluster has more learners than a joiner's `--max-learners`.
    LearnerLimit: Blocking,
    /// A member that has run would start again with an empty disk.
    DataLost: Blocking,
    /// A joiner would take an ID that is retired.
    MemberRemoved: Blocking,
    /// A data directory of another cluster or a former member would override a joiner's flags.
    OldData: Warning,
    /// etcd does not heed one of a joiner's settings.
    SettingIgnored: Warning,
    /// A joiner has `--force-new-cluster`.
    ForceNewCluster: Warning,
    /// Two spellings of a peer URL match only through the resolver.
    PeerUrlSpelling: Warning,
    /// A joiner's settings depend on a variable, a file or discovery that was not given.
    SettingsUnknown: Info,
    /// The answer depends on what host names resolve to.
    HostsUnresolved: Info,
    /// The answer depends on a release or a cluster version that no source gives.
    ReleaseUnknown: Info,
    /// The answer depends on the cluster's ID, which no source gives.
    ClusterIdUnknown: Info,
}
