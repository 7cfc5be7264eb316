//! The codes of findings and of causes. They are stable, and the sentences beside them are not.
//!
//! Each has its meaning as a doc comment, and then its fix. `roster explain` and `docs/codes.md` show both.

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
        findings { $(#[doc = $doc:literal] #[fix = $fix:literal] $name:ident: $severity:ident,)* }
        other_causes { $(#[doc = $cause_doc:literal] #[fix = $cause_fix:literal] $cause:ident,)* }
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

            /// What the code means, in general.
            pub fn meaning(self) -> &'static str {
                match self {$(Self::$name => $doc,)* $(Self::$cause => $cause_doc,)*}.trim_start()
            }

            /// What to do about it, in general. A finding's own advice fits the case at hand.
            pub fn fix(self) -> &'static str {
                match self {$(Self::$name => $fix,)* $(Self::$cause => $cause_fix,)*}
            }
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
        #[fix = "Start the voters that are down, on their own data. If too few of them still have it, run `roster \
            recover`."]
        QuorumLost: Blocking,
        /// The members that answered have no leader.
        #[fix = "Ask again, in case an election was under way. If it lasts, check the network between the peer URLs."]
        NoLeader: Blocking,
        /// A CORRUPT alarm is raised, so the cluster serves no keys.
        #[fix = "Find the damaged member with `etcdctl endpoint hashkv --cluster -w json`, replace it, and disarm the \
            alarm."]
        CorruptAlarm: Blocking,
        /// A NOSPACE alarm is raised, so the cluster takes no new data.
        #[fix = "Compact the history or delete keys. Then `roster apply defrag` defragments each member and disarms \
            the alarm."]
        NospaceAlarm: Warning,
        /// The cluster would lose its quorum if one more voter failed.
        #[fix = "Bring back or replace the voters that are down or behind. Grow a smaller cluster to three voters."]
        FragileQuorum: Warning,
        /// The number of voters is even, so the cluster survives no more failures than it would with one fewer.
        #[fix = "Add a voter, or remove one."]
        EvenVoterCount: Warning,
        /// A voter is down or cut off.
        #[fix = "Start it on its own data, or fix the network. If its data is lost, replace it."]
        MemberDown: Warning,
        /// A member failed a health check, or reported an error that no other finding covers.
        #[fix = "Read that member's log. A health check also fails when there is no quorum."]
        MemberErrors: Warning,
        /// A member was added and has never started.
        #[fix = "Start it with `--initial-cluster-state=existing`, or remove it by its ID."]
        UnstartedMember: Warning,
        /// A learner that is not running holds a learner slot.
        #[fix = "Start it, or remove it by its ID. Removing a learner does not affect the quorum."]
        OrphanedLearner: Warning,
        /// A learner is too far behind to be promoted.
        #[fix = "Wait, and look again. If its index does not rise, check its log and its disk."]
        LaggingLearner: Warning,
        /// A voter is too far behind to help commit.
        #[fix = "Stop no other member until it has caught up. If the gap lasts, check its log and its disk."]
        LaggingVoter: Warning,
        /// A member has over 5,000 committed entries left to apply.
        #[fix = "Stop no other member until it has caught up. If the gap lasts, check its log and its disk."]
        ApplyBacklog: Warning,
        /// A learner has caught up and still has no vote.
        #[fix = "Promote it, if it is meant to vote."]
        PromotableLearner: Info,
        /// Several members have the same name, so no member can join.
        #[fix = "If one is a former member, remove it by its ID. Otherwise restart it with another `--name`."]
        DuplicateName: Warning,
        /// The sources belong to different clusters.
        #[fix = "Check that the sources are the ones you meant. Replace a member that started as `new` or on another \
            cluster's data."]
        ClusterIdMismatch: Blocking,
        /// Running members disagree about who the members are, their roles or their peer URLs.
        #[fix = "Ask again, in case a change was under way. If it lasts, replace the member whose list differs from \
            the leader's."]
        MemberListMismatch: Blocking,
        /// A process or a data directory has an ID that the cluster does not list.
        #[fix = "Stop that process and set its data aside. To bring it back, add it as a new member."]
        NotAMember: Blocking,
        /// A data directory lists other members than the cluster now has.
        #[fix = "A member that is only behind catches up when it starts. Do not recover from this data while newer \
            data exists."]
        OutdatedDisk: Info,
        /// A removed member is still in a backend, which etcd trusts from 3.6 on, or two members share a peer URL.
        #[fix = "On 3.5, run 3.5.26 or later on every member before you upgrade. On 3.6, remove the former member by \
            its ID."]
        ZombieMember: Blocking,
        /// A voter is still recorded as a learner in a backend, which etcd trusts from 3.6 on.
        #[fix = "Run the latest 3.5 on every member, and look at the data again. If it is still marked as a \
            learner, replace the member with that backend."]
        StaleLearner: Blocking,
        /// A member's backend and its v2 store disagree about a member's details, such as its peer URLs.
        #[fix = "Repeat the change on the latest 3.5, or replace that member, before you upgrade to 3.6."]
        StoresDisagree: Warning,
        /// Before 3.6 a member keeps two member lists. The sources show only one, and the other may be stale.
        #[fix = "Before you upgrade to 3.6, give each member's data directory with `--from`."]
        StoresUnchecked: Info,
        /// Members run different releases.
        #[fix = "Finish the roll-out, one member at a time. The cluster version follows the oldest member."]
        MixedVersions: Warning,
        /// A downgrade is enabled, and no member is known to run its target.
        #[fix = "Restart each member on the target release, one at a time, or run `etcdctl downgrade cancel`."]
        StalledDowngrade: Warning,
        /// A downgrade is enabled, and some members run its target.
        #[fix = "Restart the remaining members on the target release. The downgrade ends by itself once all of them \
            run the target."]
        DowngradeInProgress: Info,
        /// A release has a known membership bug.
        #[fix = "Upgrade to the patch release that the finding names, or a later one."]
        KnownBug: Warning,
        /// A release is newer than any whose rules are known.
        #[fix = "The newest known rules are used. Read that release's changelog for changes to membership."]
        NewerRelease: Info,
        /// No source lists the members.
        #[fix = "Add the output of `etcdctl member list`."]
        MembersUnknown: Info,
        /// No source says which members are learners.
        #[fix = "Add the output of `etcdctl member list`, without `--hex`, which drops the learner flag."]
        RolesUnknown: Info,
        /// No fresh source says whether some members are up.
        #[fix = "Add the output of `etcdctl endpoint status --cluster`, with its standard error."]
        HealthUnknown: Info,
        /// etcd refuses one of a joining member's settings.
        #[fix = "Correct the setting that the finding names."]
        InvalidSetting: Blocking,
        /// A joining member's name is not in its `--initial-cluster`.
        #[fix = "List the member under exactly its `--name`, with no space after a comma."]
        NameNotListed: Blocking,
        /// A member of a new cluster advertises peer URLs that differ from its entry in `--initial-cluster`.
        #[fix = "Write the same URLs in `--initial-advertise-peer-urls` and in the member's entry in \
            `--initial-cluster`."]
        AdvertisedUrlsDiffer: Blocking,
        /// A joining member's `--initial-cluster` has a URL twice.
        #[fix = "List each peer URL once."]
        DuplicatePeerUrl: Blocking,
        /// A joining member's `--initial-cluster` has no running member that it could ask about the cluster.
        #[fix = "List every member in `--initial-cluster`, and make sure that one of the others is running."]
        NoPeerToAsk: Blocking,
        /// A joining member's `--initial-cluster` has more or fewer members than the cluster.
        #[fix = "Add the member to the cluster if it is not listed, and start it with the flags that `roster join` \
            prints."]
        MemberCountUnequal: Blocking,
        /// The peer URLs in a joining member's `--initial-cluster` differ from the cluster's.
        #[fix = "Start it with the flags that `roster join` prints."]
        PeerUrlsUnmatched: Blocking,
        /// A joining member's release is not compatible with the cluster version.
        #[fix = "Run the cluster's minor version on that member. If a downgrade is enabled, finish or cancel it first."]
        IncompatibleVersion: Blocking,
        /// The cluster has more learners than a joining member's `--max-learners` allows.
        #[fix = "Start it with the same `--max-learners` as the other members."]
        LearnerLimit: Blocking,
        /// A member that has run before would start again with an empty disk, which Raft does not allow.
        #[fix = "If its data is only elsewhere, correct `--data-dir`. Otherwise replace the member."]
        DataLost: Blocking,
        /// A member runs, or would start, under an ID that was removed from the cluster.
        #[fix = "Set its data aside, add it as a new member, and start it with `--initial-cluster-state=existing`."]
        MemberRemoved: Blocking,
        /// A data directory of another cluster or a former member would override a joining member's flags.
        #[fix = "Set that data directory aside before you start the member."]
        OldData: Warning,
        /// etcd ignores one of a joining member's settings.
        #[fix = "Use the setting that the finding names instead. With a configuration file, put every setting in that \
            file."]
        SettingIgnored: Warning,
        /// A member has `--force-new-cluster`, which would split it off from the cluster at its next start.
        #[fix = "Remove the flag."]
        ForceNewCluster: Warning,
        /// Two spellings of a peer URL match only after their host names are resolved.
        #[fix = "Spell the URL the same everywhere, since IDs and the checks for duplicates use its exact text."]
        PeerUrlSpelling: Warning,
        /// A joining member's settings depend on a variable, a file or discovery that was not given.
        #[fix = "Give that file too, or put the value in the variable's place."]
        SettingsUnknown: Info,
        /// The answer depends on what host names resolve to.
        #[fix = "Say what they resolve to with `--resolve NAME=IP`, or spell them as the member list does."]
        HostsUnresolved: Info,
        /// The answer depends on a release or a cluster version that no source gives.
        #[fix = "Give `--etcd-version`, or add the output of `etcdctl endpoint status --cluster` or of `/version`."]
        ReleaseUnknown: Info,
        /// The answer depends on the cluster's ID, which no source gives.
        #[fix = "Add the output of `etcdctl member list -w json`."]
        ClusterIdUnknown: Info,
        /// Two members both say that they are the leader, and their logs are far apart.
        #[fix = "Ask again, to rule out an election. If it lasts, stop the clients, back up both sides, and rebuild \
            from the one that you keep."]
        TwoLeaders: Blocking,
        /// Members that have applied the same log hold different keys.
        #[fix = "Replace the member that differs from the majority, and take no backup from it. Without a majority, \
            compare the keys yourself."]
        DataDiverged: Blocking,
        /// Something already listens on the host and port of a new peer URL.
        #[fix = "Use another port, or first remove and stop whatever listens there."]
        AddressInUse: Blocking,
        /// Members may hold different keys, and the sources cannot prove it.
        #[fix = "Add the output of `etcdctl endpoint hashkv --cluster -w json --rev=N`, for a revision that all \
            members have."]
        DataMayDiffer: Warning,
        /// A data directory has v2 keys or a v2 request, on which etcd 3.6 stops.
        #[fix = "Delete the v2 data. Then run 3.5 without `--enable-v2` until every member has taken a Raft snapshot."]
        V2Content: Warning,
        /// The TLS handshake with an endpoint failed, which says nothing about the member's health.
        #[fix = "Give the cluster's CA with `--cacert`, and a client certificate that it signed with `--cert` and \
            `--key`."]
        TlsFailed: Warning,
        /// etcd's authentication refused to give a member's status.
        #[fix = "Log in with `--user`, as a user that has the root role."]
        AccessDenied: Warning,
        /// An endpoint closed the connection, or speaks another protocol.
        #[fix = "Check that the URL is a client URL with the right scheme, and give a client certificate if etcd \
            requires one."]
        WrongProtocol: Warning,
        /// An endpoint did not answer, and that does not prove a member down.
        #[fix = "Ask from a machine that reaches every client URL. Name a member that you know to be down with \
            `--down`."]
        NoAnswer: Warning,
        /// The statuses do not agree on one leader.
        #[fix = "Ask again. There was probably an election while the members were being asked."]
        LeaderChanging: Warning,
        /// etcd refuses a change because too few voters have been connected for the last 5 seconds.
        #[fix = "Start or remove the member that is down, and try again. Remove a dead member before you add its \
            replacement."]
        UnhealthyCluster: Warning,
        /// etcd refuses a change because, after it, too few of the voters would be ones that have started.
        #[fix = "Start or remove the members that `etcdctl member list` shows as unstarted."]
        NotEnoughStarted: Warning,
        /// Every learner slot is taken.
        #[fix = "Promote a learner that has caught up, or remove one that is not running."]
        TooManyLearners: Warning,
        /// A peer URL belongs to another member.
        #[fix = "If that member is the one that you just added, start it. Otherwise remove it first, or use another \
            URL."]
        PeerUrlTaken: Warning,
        /// A log shows that a member's files are damaged, or do not fit together.
        #[fix = "If the others have a quorum, replace the member. Otherwise keep every data directory, and run `roster \
            recover`."]
        DataDamaged: Blocking,
        /// A log shows that a member's data is from a newer release than the one that runs on it.
        #[fix = "Start it on the newer release again. To go down a version, follow `roster plan version`."]
        DowngradeRefused: Blocking,
        /// A log shows that a member fails to start because it has v2 data.
        #[fix = "Start it on 3.5 again, and clear the v2 content as for `v2-content` before you upgrade."]
        V2ContentRefused: Blocking,
        /// A log shows that etcd, k3s, RKE2 or kubeadm gave up a join for another reason.
        #[fix = "Follow the finding's advice, which depends on the message. `roster join --from LOG` checks etcd's \
            settings."]
        JoinRefused: Blocking,
        /// A log shows that a member is not in touch with a quorum. The others may still have one.
        #[fix = "Start the other voters, and check the network and the certificates between the peer URLs."]
        QuorumUnreached: Warning,
        /// A log shows that a member cannot reach a peer.
        #[fix = "Start that peer, or open its peer port. Update its URL if it has moved, and remove it if it is gone \
            for good."]
        PeerUnreachable: Warning,
        /// A log shows that TLS fails between a member and a peer.
        #[fix = "Check that each peer certificate is current, is signed by the trusted CA, and names its member's \
            addresses."]
        PeerTlsFailed: Warning,
        /// A log shows messages from or for a member that is removed or unknown.
        #[fix = "That is normal for a moment after a change. If it lasts, stop the removed member, or correct the \
            member list."]
        StrayPeer: Warning,
        /// A log shows that two members' clocks are over a second apart.
        #[fix = "Synchronise the clocks. Raft does not depend on them, but the checks of certificates do."]
        ClockDrift: Warning,
        /// etcd refused a request for a reason that has no code of its own.
        #[fix = "Follow the finding's advice. `roster check` says beforehand what etcd will answer."]
        RequestRefused: Warning,
        /// A log shows trouble that has since ended.
        #[fix = "Nothing needs doing, unless the trouble comes back."]
        LoggedEarlier: Info,
        /// A learner holds a learner slot, and no source shows whether it has caught up.
        #[fix = "Promote it once it has caught up, or remove it if it is not running."]
        LearnerWaiting: Info,
        /// A source lists the members without their IDs.
        #[fix = "Add the output of `etcdctl member list -w json`, or a data directory."]
        IdsUnknown: Info,
        /// Several members list one client URL, so an answer from it may be from any of them.
        #[fix = "Ask each member at an address of its own."]
        SharedClientUrl: Info,
        /// A peer URL is a loopback or an unspecified address, in a cluster of several hosts.
        #[fix = "Give that member a peer URL that the other hosts can reach, and have it listen there."]
        LoopbackPeerUrl: Blocking,
        /// Several machines have the same name in `--initial-cluster`, so etcd takes them for one member.
        #[fix = "Give each machine a name of its own, in its `--name` and in every `--initial-cluster`."]
        SharedName: Blocking,
        /// A joining member's `--proxy` makes it a proxy instead of a member.
        #[fix = "Remove `--proxy`, and the folder `proxy` that such a start leaves in the data directory."]
        RunsAsProxy: Blocking,
        /// The program that loads an environment file may read it differently from a shell.
        #[fix = "Write each variable as a plain `NAME=value` line, without `export`, quotes, comments or other \
            variables."]
        ReadingsDiffer: Warning,
        /// The members in a Compose file or a manifest would start more than one cluster.
        #[fix = "List every member in the `--initial-cluster` of each."]
        SeparateClusters: Warning,
        /// A run of `roster` or a drain holds the lock, and may stop a member at any moment.
        #[fix = "Wait for the holder to finish. If you know that it has, free the lock with `etcdctl del \
            /raft-roster/lock`."]
        Locked: Info,
        /// The cluster would lose its quorum if one host or one zone failed.
        #[fix = "Spread the voters over three hosts or zones, with fewer than half of them in each."]
        QuorumInOnePlace: Warning,
        /// A member's database takes 80% of its quota or more.
        #[fix = "Compact the history and defragment the member, or raise `--quota-backend-bytes`."]
        DatabaseNearQuota: Warning,
        /// A certificate has expired, or has less than 30 days and less than a fifth of its lifetime left.
        #[fix = "Renew it. Check the peer certificates too, since they cannot be seen from the client port."]
        CertificateExpiring: Warning,
    }
    other_causes {
        /// Too few voters would be up afterwards.
        #[fix = "First bring back or remove the voters that are down. Add new members as learners, and stop one \
            member at a time."]
        WouldLoseQuorum,
        /// The voters that are left could not elect a leader, since they do not reach each other.
        #[fix = "Fix the network between them first."]
        PeersDisconnected,
        /// Another change of members is under way.
        #[fix = "Wait until that change has been applied, and ask again."]
        ChangePending,
        /// The member list may not be the cluster's present one.
        #[fix = "Get the member list again, from the leader."]
        ListInDoubt,
        /// Too many of the members' roles and releases are unknown to give an answer.
        #[fix = "Add the output of `etcdctl member list`, and give `--etcd-version`."]
        TooManyCases,
        /// The request would get no answer, because there is no quorum or the member asked is down.
        #[fix = "Bring the quorum back, or ask a member that is up."]
        NoReply,
        /// etcd's reply depends on a member's health, role or release, or on which member is asked.
        #[fix = "Add the output of `etcdctl endpoint status --cluster`, and name the member to ask with `--via`."]
        ReplyUnknown,
        /// A peer URL is malformed.
        #[fix = "Write it as `scheme://host:port`, with no slash at the end."]
        InvalidUrl,
        /// The change cannot be made, for a reason that has no code of its own.
        #[fix = "Correct the request as the message says."]
        InvalidChange,
        /// This release would list a learner as a voter once its peer URLs are updated.
        #[fix = "Remove the learner and add it again with its new URLs, or first upgrade to 3.5.31, 3.6.12 or later."]
        LearnerFlagLost,
        /// The cluster would be left without a voter that holds good data.
        #[fix = "Add another voter first, or restore a backup."]
        LastVoter,
        /// The cluster cannot move to this version from its present one, or the version is not known to exist.
        #[fix = "Check the version, and go one minor version at a time. `roster plan version` gives the steps."]
        UnsupportedVersion,
        /// Authentication is on, and etcd does not support moving between 3.4 and 3.5 with it.
        #[fix = "Turn authentication off for the move, or accept the risk with `--allow-unsupported-auth`."]
        UnsupportedAuth,
        /// No source gives the cluster version.
        #[fix = "Add the output of a member's `/version`, or ask the live cluster."]
        ClusterVersionUnknown,
        /// A step of the plan would fail, or would wait for ever.
        #[fix = "Check the member or the step that the message names, and plan again."]
        PlanStuck,
        /// Kubernetes' migrate tool would give up.
        #[fix = "Correct the target or the bundled versions, as the message says."]
        MigrationRefused,
        /// After the stop, the cluster would survive fewer failures than `--keep` asks for.
        #[fix = "Stop fewer members, or first bring back those that are down."]
        TooFewToSpare,
        /// The declared cluster does not say in which zone a member is.
        #[fix = "Declare every member, each with its zone."]
        ZoneUnknown,
        /// The stop could not be reserved, because etcd did not write the lock.
        #[fix = "Clear any alarm, and log in as a user that may read and write the key `/raft-roster/lock`."]
        LockUnavailable,
        /// The cluster is not known to survive as many failures as `--min-tolerance` asks for.
        #[fix = "Bring back the voters that are down or behind, or add voters."]
        ToleranceBelowExpected,
        /// The cluster is not known to have exactly as many voters as `--expect-voters` asks for.
        #[fix = "Finish the change of members that is under way, or correct `--expect-voters`."]
        VotersNotAsExpected,
        /// Repair is waiting to see whether a fault, or a learner's health, lasts.
        #[fix = "Wait. `--settle` and `--dead-after` say for how long."]
        RepairWaits,
        /// A repair has not worked, and is tried again after a pause.
        #[fix = "Read why it failed in the watcher's log, and fix the hook or the machine."]
        RepairBacksOff,
        /// Repair removes no more voters, because `--max-replacements` of them were removed in the last hour.
        #[fix = "Find out why members keep dying. Then replace this one with `roster apply`, or wait for the hour to pass."]
        ReplacementLimit,
        /// A member is not healthy, but it answers or the leader may still hear from it, so repair leaves it alone.
        #[fix = "If it lasts, check the member's log and the network, and that the leader serves `/metrics` at its client URL."]
        NotProvenDead,
        /// A member is not in the declared cluster, or is a learner for which that has no place as a voter.
        #[fix = "Add the member to the file, or remove it with `roster apply`."]
        NotDeclared,
    }
}
