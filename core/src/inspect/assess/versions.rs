//! The cluster version, a downgrade, and what else decides which binaries may run.

use super::attribution::Heard;
use super::members::Members;
use super::sources::Sources;
use crate::inspect::read::errors::Failure;
use crate::inspect::read::evidence::MemberList;
use crate::inspect::read::stated_version::StatedVersion;
use crate::value::sort::sort_by_key;
use crate::{MemberId, Version};

pub(crate) struct Versions {
    /// The release in the options.
    pub(crate) stated: Option<StatedVersion>,
    pub(crate) cluster: Option<Version>,
    pub(crate) downgrade_enabled: Option<bool>,
    pub(crate) downgrade_target: Option<Version>,
    /// The cluster version that a log shows from before a downgrade. A newcomer that replays the log must accept it.
    pub(crate) before_downgrade: Option<Version>,
    pub(crate) auth_enabled: Option<bool>,
}

impl Versions {
    /// What runs now comes before any disk, and the leader before the rest.
    pub(super) fn new(
        sources: Sources,
        members: &Members,
        heard: &[Heard],
        leader: Option<MemberId>,
        stated: Option<StatedVersion>,
    ) -> Self {
        let mut heard = heard.to_vec();
        sort_by_key(&mut heard, |heard| (leader.is_none() || heard.member != leader, heard.report.age_ms));
        let reports = || heard.iter().map(|heard| heard.report);
        // The v2 store has no downgrade state, so the other store of the same disk is asked too.
        let same_source = sources.lists().filter(|list| members.list.is_some_and(|own| own.source == list.source));
        let mut lists: Vec<&MemberList> = members.list.into_iter().chain(same_source).chain(sources.lists()).collect();
        if !heard.is_empty() && members.list.is_some_and(|list| !list.is_stored()) {
            lists.retain(|list| !list.is_stored());
        }

        let versions =
            reports().map(|report| &report.cluster_version).chain(lists.iter().map(|list| &list.cluster_version));
        let cluster = versions.flatten().next().cloned();
        let reported = reports().map(|report| (report.downgrade_enabled, &report.downgrade_target));
        let states: Vec<_> =
            reported.chain(lists.iter().map(|list| (list.downgrade_enabled, &list.downgrade_target))).collect();
        let downgrade_enabled = states.iter().find_map(|&(enabled, _)| enabled);
        let downgrade_target = states.iter().find_map(|&(_, target)| target.clone());

        let present = cluster.clone().or_else(|| members.releases().min().map(Version::line));
        let logged = sources.disks().filter_map(|disk| disk.highest_logged_version.clone()).max();
        let is_denied = reports().any(|report| report.failure() == Some(Failure::AccessDenied));
        let stored_auth = sources.disks().filter_map(|disk| disk.auth_enabled).max();
        Self {
            stated,
            cluster,
            downgrade_enabled,
            downgrade_target: downgrade_target.filter(|_| downgrade_enabled == Some(true)),
            before_downgrade: logged.filter(|logged| present.is_some_and(|present| logged.line() > present.line())),
            auth_enabled: reports()
                .find_map(|report| report.auth_enabled)
                .or(is_denied.then_some(true))
                .or(stored_auth),
        }
    }
}
