//! What an answer takes for granted.

use serde::{Deserialize, Serialize};

use crate::inspect::assess::Assessment;
use crate::inspect::assess::attribution::current;
use crate::inspect::assess::doubts::may_be_outdated;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::assess::proof::{Basis, Proof};
use crate::inspect::words::{Names, agree, line};
use crate::{MemberId, Version};

const LIST_IS_CURRENT: &str = "The member that gave the member list has missed no change of members.";

/// Something that an answer takes for granted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Assumption {
    /// What kind of assumption it is. Codes are stable; sentences are not.
    pub code: AssumptionCode,
    /// The members that it is about.
    pub members: Vec<MemberId>,
    /// The assumption in words.
    pub message: String,
}

macro_rules! codes {
    ($(#[doc = $doc:literal] #[fix = $fix:literal] $name:ident,)*) => {
        /// The kinds of assumption, spelled in JSON like `no-change-pending`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        pub enum AssumptionCode {$(
            #[doc = $doc]
            $name,
        )*}

        impl AssumptionCode {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// What is taken for granted, in general.
            pub fn meaning(self) -> &'static str {
                match self {$(Self::$name => $doc,)*}.trim_start()
            }

            /// How to make sure of it.
            pub fn fix(self) -> &'static str {
                match self {$(Self::$name => $fix,)*}
            }
        }
    };
}

codes! {
    /// No member has failed since it was asked, or in the few seconds before, which etcd would not have noticed.
    #[fix = "Ask just before you act, and not within seconds of a fault."]
    HealthIsCurrent,
    /// These members are up, because you said so.
    #[fix = "Give their `etcdctl endpoint status` instead of `--assume-up`."]
    MembersUp,
    /// These members are down, because you said so or because they did not answer.
    #[fix = "Check on their machines that they are not running. A member that you cannot reach looks the same."]
    MembersDown,
    /// The followers reach each other, and so can elect a leader.
    #[fix = "Check the network between the peer URLs. No status shows the links between followers."]
    PeersConnected,
    /// The leader hears these followers. A status shows only that a follower hears the leader.
    #[fix = "Add the output of `etcdctl endpoint health --cluster`."]
    FollowersAreHeard,
    /// The members have been connected for long enough to pass etcd's health check.
    #[fix = "Wait 5 seconds after a member has started."]
    ConnectionsAreOld,
    /// A learner that names the leader is still in touch with it.
    #[fix = "Write a key, and check that the learner's index rises. A learner that is cut off still names its last \
        leader."]
    LearnerInTouch,
    /// No other change of members is under way, and nobody else is about to stop a member.
    #[fix = "Make one change at a time, since no member list shows a change before it commits. Ask as a user that may \
        read the key `/raft-roster/lock`."]
    NoChangePending,
    /// The cluster has a quorum.
    #[fix = "Add the output of `etcdctl endpoint status --cluster`."]
    HasQuorum,
    /// The member list is the cluster's present one.
    #[fix = "Get the list from the leader, with `-w json`. A member that is cut off misses changes."]
    ListIsCurrent,
    /// The member that is to be removed or stopped is not the leader.
    #[fix = "Add the output of `etcdctl endpoint status --cluster`."]
    NotLeader,
    /// An ID that is not listed was removed.
    #[fix = "Check that the ID is the one you meant."]
    AlreadyRemoved,
    /// etcd runs with `--strict-reconfig-check`.
    #[fix = "If it does not, give `--no-strict-reconfig-check`."]
    StrictReconfigCheck,
    /// The learner limit is etcd's default of 1, or the learners are within it.
    #[fix = "If etcd runs with another limit, give `--max-learners`."]
    LearnerLimit,
    /// The cluster version is the minor version of the oldest release that a member runs.
    #[fix = "Add the output of a member's `/version`."]
    ClusterVersion,
    /// No downgrade is enabled.
    #[fix = "Add the output of `/downgrade/enabled` from a peer port, or a status from etcd 3.6 or later."]
    NoDowngrade,
    /// These members run the release that the message names, though no source shows it.
    #[fix = "Check it with `etcd --version`, or give `--etcd-version`."]
    Release,
    /// A release that is newer than any known here follows the newest known rules.
    #[fix = "Read its changelog for changes to membership."]
    NewerRelease,
    /// A member that joins after a downgrade starts on the release from before the downgrade.
    #[fix = "Downgrade it once it has caught up. An older release exits when it replays the log entry that set the \
        newer version."]
    NewcomerRelease,
    /// There is a fresh backup.
    #[fix = "Take one with `etcdctl snapshot save`, or with `roster apply --backup`."]
    BackupExists,
    /// No member has v2 keys or a v2 request in its log.
    #[fix = "Give each member's data directory with `--from`, or run `etcdutl check v2store`."]
    NoV2Content,
    /// Authentication is off.
    #[fix = "Add the output of `etcdctl auth status`."]
    AuthIsOff,
    /// etcdctl has the commands that the plan uses.
    #[fix = "Use etcdctl 3.6 or later, or let `roster apply` send the requests."]
    EtcdctlRelease,
    /// The joining member's data directory is empty.
    #[fix = "Check that before you start it. If there is data, etcd ignores the `--initial-cluster` flags."]
    EmptyDataDirectory,
    /// The joining member has no settings besides those that were read.
    #[fix = "Give every file that sets the member's flags or variables."]
    SettingsComplete,
    /// Host names resolve on the joining member's machine as they do here, or as `--resolve` says.
    #[fix = "Resolve them on that machine, and give the results with `--resolve`."]
    SameResolver,
    /// The program that loads an environment file reads it as a shell would.
    #[fix = "Give the unit or the command that loads the file, or name it with `--loaded-by`."]
    Loader,
    /// These members start on the data that they have.
    #[fix = "Check that their data directories and volumes are still there."]
    DataIsKept,
    /// The host has no further address, such as a pod's, at which a member runs.
    #[fix = "If it has other addresses, give each with `--host`."]
    AddressesComplete,
    /// These members' start times are unknown, so `roster apply` cannot confirm that they have been restarted.
    #[fix = "Add the URLs that serve `/metrics` to `--endpoints`, or restart the members yourself."]
    RestartUnproven,
    /// These members listen at their new peer URLs once they have been restarted, and their peers can reach them there.
    #[fix = "Check their `--listen-peer-urls`, their peer certificates and the firewall before you start."]
    ListensAtNewUrls,
    /// These members are not defragmented, since they are learners, or serve no metrics and have little to gain.
    #[fix = "Compact the history first if you expected a gain. Defragment a learner once it votes."]
    NotDefragmented,
    /// Defragmenting these members takes their databases below the quota.
    #[fix = "Compact the history first. Defragmenting frees only what a compaction has dropped."]
    RoomIsFreed,
}

impl Assumption {
    pub(crate) fn new(code: AssumptionCode, message: impl Into<String>) -> Self {
        Self { code, members: Vec::new(), message: message.into() }
    }

    pub(crate) fn about(self, members: &[MemberId]) -> Self {
        Self { members: members.into(), ..self }
    }

    pub(crate) fn no_downgrade() -> Self {
        Self::new(AssumptionCode::NoDowngrade, "No downgrade is enabled.")
    }

    pub(crate) fn learner_in_touch(id: MemberId) -> Self {
        let message =
            "The learner still reaches the leader. Its status would name the last leader even if it were cut off.";
        Self::new(AssumptionCode::LearnerInTouch, message).about(&[id])
    }

    pub(crate) fn no_change_pending() -> Self {
        Self::new(AssumptionCode::NoChangePending, "No other change of members is under way.")
    }

    /// The log still holds the entry that set the higher version, and a lower release exits when it replays that.
    pub(crate) fn newcomer_release(before_downgrade: &Version) -> Self {
        let newer = line(before_downgrade);
        let message = format!(
            "A member that joins after the downgrade starts on etcd {newer}, and is downgraded once it has caught \
            up. An older release exits when it replays the log entry that set version {newer}, until the leader \
            has compacted that entry away."
        );
        Self::new(AssumptionCode::NewcomerRelease, message)
    }
}

pub(crate) fn sentences(assumed: &[Assumption]) -> Vec<String> {
    assumed.iter().map(|assumption| assumption.message.clone()).collect()
}

/// Those of the assumptions that apply.
pub(crate) fn those_that_apply<const N: usize>(all: [(bool, AssumptionCode, &str); N]) -> Vec<Assumption> {
    all.into_iter().filter(|&(applies, ..)| applies).map(|(_, code, message)| Assumption::new(code, message)).collect()
}

/// What is taken for granted about who is up.
pub(crate) fn about_health(assessment: &Assessment) -> Vec<Assumption> {
    let Assessment { members, heard, .. } = assessment;
    let is_from_file = heard.iter().any(|heard| heard.member.is_some() && heard.report.age_ms.is_none());
    let mut assumed = those_that_apply([(
        is_from_file,
        AssumptionCode::HealthIsCurrent,
        "The members' health has not changed since the output was captured.",
    )]);
    let mut count = |code, ids: Vec<MemberId>, how: &str| {
        let message = format!("{} {} as {how}.", members.labels(&ids), agree(&ids, "counts", "count"));
        assumed.extend((!ids.is_empty()).then(|| Assumption::new(code, message).about(&ids)));
    };
    let told_up = members.select(|member| member.in_touch == Proof::yes(Basis::AsTold));
    count(AssumptionCode::MembersUp, told_up, "up because you said so, though no source shows it");
    count(AssumptionCode::MembersDown, members.select(MemberStatus::is_told_down), "down because you said so");
    if assessment.votes().is_some_and(|votes| votes.has_quorum == Some(false)) {
        // A newcomer has no name until a quorum has committed it, so it may be running too.
        let is_silent = |member: &MemberStatus| matches!(member.in_touch.basis, Basis::NoAnswer | Basis::NeverStarted);
        let silent = members.select(|member| member.may_vote() && is_silent(member));
        count(
            AssumptionCode::MembersDown,
            silent,
            "down because no answer came. A member that runs but cannot be reached from here looks the same",
        );
        let is_unproven = may_be_outdated(assessment.sources, members);
        assumed.extend(is_unproven.then(|| Assumption::new(AssumptionCode::ListIsCurrent, LIST_IS_CURRENT)));
    }
    assumed
}

/// What a yes rests on: that the answers and the member list still hold.
pub(crate) fn about_timing(Assessment { sources, members, heard, .. }: &Assessment) -> Vec<Assumption> {
    those_that_apply([
        (
            !heard.is_empty() && heard.iter().all(|heard| heard.report.age_ms.is_some()),
            AssumptionCode::HealthIsCurrent,
            "No member was cut off in the last few seconds, which etcd would not have noticed yet.",
        ),
        (may_be_outdated(*sources, members), AssumptionCode::ListIsCurrent, LIST_IS_CURRENT),
    ])
}

/// A leader stays in office while it hears any quorum, so it takes a health check to show that it hears a given voter.
pub(crate) fn about_followers(Assessment { members, heard, leadership, .. }: &Assessment) -> Option<Assumption> {
    let is_checked = |id| current(heard).any(|heard| heard.member == Some(id) && heard.report.has_passed_check());
    let unchecked = members.select(|member| {
        let follows = member.in_touch.basis == Basis::FollowsLeader && leadership.leader() != Some(member.id);
        follows && member.may_vote() && !is_checked(member.id)
    });
    let who = members.labels(&unchecked);
    let message = format!("Messages from {who} reach the leader. Only `etcdctl endpoint health` would show that.");
    (!unchecked.is_empty()).then(|| Assumption::new(AssumptionCode::FollowersAreHeard, message).about(&unchecked))
}

/// What the flags are taken to be, since etcd does not show them.
pub(crate) fn about_flags(Assessment { options, members, .. }: &Assessment, adds_learner: bool) -> Vec<Assumption> {
    those_that_apply([
        (
            !options.no_strict_reconfig_check,
            AssumptionCode::StrictReconfigCheck,
            "etcd runs with --strict-reconfig-check, as it does by default.",
        ),
        (
            options.max_learners.is_none() && (adds_learner || !members.knows_roles()),
            AssumptionCode::LearnerLimit,
            "The learner limit is 1, as it is by default.",
        ),
    ])
}

/// What is taken for granted about the cluster version and a downgrade.
pub(crate) fn about_versions(Assessment { versions, .. }: &Assessment) -> Vec<Assumption> {
    let message = "The cluster version matches the oldest release that a member runs.";
    let version = versions.cluster.is_none().then(|| Assumption::new(AssumptionCode::ClusterVersion, message));
    version.into_iter().chain(versions.downgrade_enabled.is_none().then(Assumption::no_downgrade)).collect()
}
