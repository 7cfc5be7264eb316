//! The codes of findings and of causes. They are stable, and the sentences beside them are not.

use serde::{Deserialize, Serialize};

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

macro_rules! codes {
    (
        findings { $(#[doc = $doc:literal] $name:ident: $severity:ident,)* }
        other_causes { $(#[doc = $cause_doc:literal] $cause:ident,)* }
    ) => {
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

        /// The kinds of cause, spelled in JSON like `would-lose-quorum`. A finding that is a cause keeps its code.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum CauseCode {
            $(#[doc = $doc] $name,)*
            $(#[doc = $cause_doc] $cause,)*
        }

        impl CauseCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name,)* $(Self::$cause,)*];
        }

        impl From<FindingCode> for CauseCode {
            fn from(code: FindingCode) -> Self {
                match code {$(FindingCode::$name => Self::$name,)*}
            }
        }
    };
}

codes! {
    findings {
        /// Too few voters are up to commit anything.
        QuorumLost: Blocking,
        /// The members that answered have no leader.
        NoLeader: Blocking,
        /// A CORRUPT alarm is raised.
        CorruptAlarm: Blocking,
        /// A NOSPACE alarm is raised.
        NospaceAlarm: Warning,
        /// The cluster cannot spare another reliable voter.
        FragileQuorum: Warning,
        /// The last voter raises the quorum and adds no tolerance.
        EvenVoterCount: Warning,
        /// A voter is down or cut off.
        MemberDown: Warning,
        /// A member reported an error that no other finding tells of, or failed a health check.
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
        /// Two members lead at once, on logs that are far apart.
        TwoLeaders: Blocking,
        /// Members that have applied the same log hold different keys.
        DataDiverged: Blocking,
        /// A running member already listens on the host and port of a new peer URL.
        AddressInUse: Blocking,
        /// Members may hold different keys, and the sources cannot prove it.
        DataMayDiffer: Warning,
        /// A data directory has v2 keys or a v2 request, on which etcd 3.6 stops.
        V2Content: Warning,
        /// The TLS handshake with an endpoint failed, which says nothing about the member's health.
        TlsFailed: Warning,
        /// etcd's authentication refused to give a member's status.
        AccessDenied: Warning,
        /// An endpoint closed the connection, or speaks another protocol.
        WrongProtocol: Warning,
        /// An endpoint did not answer, and that does not prove a member down.
        NoAnswer: Warning,
        /// The statuses do not agree on one leader.
        LeaderChanging: Warning,
        /// etcd's health check counts too few connected voters.
        UnhealthyCluster: Warning,
        /// Too few of the resulting voters have ever started.
        NotEnoughStarted: Warning,
        /// Every learner slot is taken.
        TooManyLearners: Warning,
        /// A peer URL belongs to another member.
        PeerUrlTaken: Warning,
        /// A log shows that a member's files are damaged, or do not fit together.
        DataDamaged: Blocking,
        /// A log shows that a member's data is from a newer release than the one that runs on it.
        DowngradeRefused: Blocking,
        /// A log shows that a member stops on v2 content.
        V2ContentRefused: Blocking,
        /// A log shows that etcd, k3s, RKE2 or kubeadm gave up a join for another reason.
        JoinRefused: Blocking,
        /// A log shows that a member is not in touch with a quorum.
        QuorumUnreached: Warning,
        /// A log shows that a member cannot reach a peer.
        PeerUnreachable: Warning,
        /// A log shows that TLS fails between a member and a peer.
        PeerTlsFailed: Warning,
        /// A log shows messages from or for a member that is removed or unknown.
        StrayPeer: Warning,
        /// A log shows that two members' clocks are over a second apart.
        ClockDrift: Warning,
        /// etcd refused a request for a reason that has no code of its own.
        RequestRefused: Warning,
        /// A log shows trouble that has since ended.
        LoggedEarlier: Info,
        /// A learner, whose progress no source shows, holds a learner slot.
        LearnerWaiting: Info,
        /// A source lists the members without their IDs.
        IdsUnknown: Info,
        /// Several members list one client URL, so an answer from it may be from any of them.
        SharedClientUrl: Info,
        /// A peer URL is a loopback or an unspecified address, in a cluster of several hosts.
        LoopbackPeerUrl: Blocking,
        /// Several machines have one name in a joiner's settings, so etcd takes them for one member.
        SharedName: Blocking,
        /// A joiner's `--proxy` makes it a proxy instead of a member.
        RunsAsProxy: Blocking,
        /// What loads a file of variables reads it, or may read it, otherwise than a shell does.
        ReadingsDiffer: Warning,
        /// The members in a Compose file or a manifest found more than one cluster.
        SeparateClusters: Warning,
        /// A run or a drain holds the lock.
        Locked: Info,
        /// One host or zone has so many of the voters that the quorum is lost with it.
        QuorumInOnePlace: Warning,
        /// A member's database takes 80% of its quota or more.
        DatabaseNearQuota: Warning,
        /// A certificate has expired, or soon will.
        CertificateExpiring: Warning,
    }
    other_causes {
        /// Too few voters would be up afterwards.
        WouldLoseQuorum,
        /// The voters that are left could not elect a leader, since they do not reach each other.
        PeersDisconnected,
        /// Another change of members is under way.
        ChangePending,
        /// The member list may not be the cluster's present one.
        ListInDoubt,
        /// Too many roles and releases are unknown to try every case.
        TooManyCases,
        /// The request would get no answer.
        NoReply,
        /// The reply depends on something that no source gives.
        ReplyUnknown,
        /// A peer URL is malformed.
        InvalidUrl,
        /// The request is refused for another reason, or the change cannot be made.
        InvalidChange,
        /// The release would list an updated learner as a voter.
        LearnerFlagLost,
        /// The cluster would be left without a voter that holds good data.
        LastVoter,
        /// The cluster cannot go to this version from where it is.
        UnsupportedVersion,
        /// Authentication is on, and etcd does not support that between 3.4 and 3.5.
        UnsupportedAuth,
        /// No source gives the cluster version.
        ClusterVersionUnknown,
        /// A step of the plan would fail, or would wait for ever.
        PlanStuck,
        /// Kubernetes' migrate tool would give up.
        MigrationRefused,
        /// The cluster would survive fewer failures afterwards than it must.
        TooFewToSpare,
        /// The declared cluster does not say in which zone a member is.
        ZoneUnknown,
        /// etcd did not take the write that would have reserved the stop.
        LockUnavailable,
        /// The cluster can survive fewer failures than are expected of it, or is not known to survive as many.
        ToleranceBelowExpected,
        /// The cluster has more or fewer voters than are expected of it, or is not known to have as many.
        VotersNotAsExpected,
    }
}
