//! Operations on plain values.

use pyo3::prelude::*;
use raft_roster::{
    Change, ClusterId, Configuration, Dialect, Member, MemberId, Observation, Observations, RaftChange, Rules, Version,
};

use crate::boundary::functions;
use crate::convert::{Json, ids};

functions! {
    fn parse_id(text: &str) -> u64 {
        text.parse().map(|MemberId(id)| id)
    }

    fn derive_member_id(peer_urls: Vec<String>, token: &str, unix_seconds: Option<i64>) -> u64 {
        Ok(MemberId::derive(&peer_urls, token, unix_seconds).0)
    }

    fn derive_cluster_id(founders: Vec<u64>) -> u64 {
        Ok(ClusterId::derive(ids(founders)).0)
    }

    fn quorum(voters: usize) -> usize {
        Ok(raft_roster::quorum(voters))
    }

    fn parse_version(text: &str) -> (String, u64, u64, u64) {
        text.parse().map(|version: Version| (version.to_string(), version.major(), version.minor(), version.patch()))
    }

    fn version_precedes(version: &str, other: &str) -> bool {
        Ok(version.parse::<Version>()? < other.parse()?)
    }

    fn version_line(version: &str) -> String {
        Ok(version.parse::<Version>()?.line().to_string())
    }

    fn downgrade_target(text: &str) -> String {
        Ok(Version::parse_downgrade_target(text)?.to_string())
    }

    fn check_release(release: Json<Version>) -> () {
        Rules::etcd(release.0).map(drop)
    }

    fn max_learners(rules: Json<Rules>) -> u32 {
        Ok(rules.0.max_learners())
    }

    fn is_newer_than_known(rules: Json<Rules>) -> bool {
        Ok(rules.0.is_newer_than_known())
    }

    fn is_valid_version_change(rules: Json<Rules>, current: Json<Version>, target: Json<Version>) -> bool {
        Ok(rules.0.is_valid_version_change(&current.0, &target.0))
    }

    fn parse_peer_urls(rules: Json<Rules>, urls: Vec<String>) -> Vec<String> {
        rules.0.parse_peer_urls(urls)
    }

    fn is_started(member: Json<Member>) -> bool {
        Ok(member.0.is_started())
    }

    fn change_member_id(change: Json<Change>) -> Option<u64> {
        Ok(change.0.member_id().map(u64::from))
    }

    fn observation_of(observations: Json<Observations>, id: u64) -> Json<Option<Observation>> {
        Ok(Json(observations.0.of(MemberId(id)).cloned()))
    }

    fn is_joint(configuration: Json<Configuration>) -> bool {
        Ok(configuration.0.is_joint())
    }

    fn is_voter(configuration: Json<Configuration>, id: u64) -> bool {
        Ok(configuration.0.is_voter(MemberId(id)))
    }

    fn contains(configuration: Json<Configuration>, id: u64) -> bool {
        Ok(configuration.0.contains(MemberId(id)))
    }

    fn failure_tolerance(configuration: Json<Configuration>, up: Vec<u64>) -> Option<usize> {
        Ok(configuration.0.failure_tolerance(|id| up.contains(&id.0)))
    }

    fn encode_raft_change(change: Json<RaftChange>, dialect: Json<Dialect>) -> Vec<u8> {
        Ok(change.0.encode(dialect.0))
    }
}
