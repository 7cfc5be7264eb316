//! Operations on plain values.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use raft_roster::{Change, ClusterId, Configuration, Member, MemberId, Observations, RaftChange, Rules, Version};
use roster_wasm_convert::{Result, optional_text, parse, to_json};
use wasm_bindgen::prelude::*;

use crate::argument::from_json;

#[wasm_bindgen]
pub fn parse_id(text: &str) -> Result {
    Ok(parse::<MemberId>(text)?.to_string())
}

#[wasm_bindgen]
pub fn derive_member_id(peer_urls: &str, token: &str, unix_seconds: Option<f64>) -> Result {
    let peer_urls: Vec<String> = from_json(peer_urls)?;
    Ok(MemberId::derive(&peer_urls, token, unix_seconds.map(|seconds| seconds as i64)).to_string())
}

#[wasm_bindgen]
pub fn derive_cluster_id(founders: &str) -> Result {
    Ok(ClusterId::derive(from_json::<Vec<MemberId>>(founders)?).to_string())
}

#[wasm_bindgen]
pub fn parse_version(text: &str) -> Result {
    Ok(parse::<Version>(text)?.to_string())
}

#[wasm_bindgen]
pub fn version_numbers(version: &str) -> Result {
    let version: Version = parse(version)?;
    to_json(&[version.major(), version.minor(), version.patch()])
}

#[wasm_bindgen]
pub fn compare_versions(a: &str, b: &str) -> Result<i8> {
    Ok(parse::<Version>(a)?.cmp(&parse(b)?) as i8)
}

#[wasm_bindgen]
pub fn version_line(version: &str) -> Result {
    Ok(parse::<Version>(version)?.line().to_string())
}

#[wasm_bindgen]
pub fn downgrade_target(text: &str) -> Result {
    Ok(Version::parse_downgrade_target(text)?.to_string())
}

#[wasm_bindgen]
pub fn etcd_rules(release: &str) -> Result {
    to_json(&Rules::etcd(parse(release)?)?)
}

#[wasm_bindgen]
pub fn service_rules(binary_version: &str) -> Result {
    to_json(&Rules::service(parse(binary_version)?))
}

#[wasm_bindgen]
pub fn complete_rules(rules: &str) -> Result {
    to_json(&from_json::<Rules>(rules)?)
}

#[wasm_bindgen]
pub fn max_learners(rules: &str) -> Result<u32> {
    Ok(from_json::<Rules>(rules)?.max_learners())
}

#[wasm_bindgen]
pub fn is_newer_than_known(rules: &str) -> Result<bool> {
    Ok(from_json::<Rules>(rules)?.is_newer_than_known())
}

#[wasm_bindgen]
pub fn is_valid_version_change(rules: &str, current: &str, target: &str) -> Result<bool> {
    Ok(from_json::<Rules>(rules)?.is_valid_version_change(&parse(current)?, &parse(target)?))
}

#[wasm_bindgen]
pub fn parse_peer_urls(rules: &str, urls: &str) -> Result {
    to_json(&from_json::<Rules>(rules)?.parse_peer_urls(from_json::<Vec<String>>(urls)?)?)
}

#[wasm_bindgen]
pub fn is_started(member: &str) -> Result<bool> {
    Ok(from_json::<Member>(member)?.is_started())
}

#[wasm_bindgen]
pub fn change_member_id(change: &str) -> Result<Option<String>> {
    Ok(optional_text(from_json::<Change>(change)?.member_id()))
}

#[wasm_bindgen]
pub fn observation_of(observations: &str, id: &str) -> Result {
    to_json(&from_json::<Observations>(observations)?.of(parse(id)?))
}

#[wasm_bindgen]
pub fn quorum(voters: usize) -> usize {
    raft_roster::quorum(voters)
}

#[wasm_bindgen]
pub fn is_joint(configuration: &str) -> Result<bool> {
    Ok(from_json::<Configuration>(configuration)?.is_joint())
}

#[wasm_bindgen]
pub fn is_voter(configuration: &str, id: &str) -> Result<bool> {
    Ok(from_json::<Configuration>(configuration)?.is_voter(parse(id)?))
}

#[wasm_bindgen]
pub fn contains(configuration: &str, id: &str) -> Result<bool> {
    Ok(from_json::<Configuration>(configuration)?.contains(parse(id)?))
}

#[wasm_bindgen]
pub fn failure_tolerance(configuration: &str, up: &str) -> Result<Option<usize>> {
    let up: Vec<MemberId> = from_json(up)?;
    Ok(from_json::<Configuration>(configuration)?.failure_tolerance(|id| up.contains(&id)))
}

#[wasm_bindgen]
pub fn encode_raft_change(change: &str, dialect: &str) -> Result<Vec<u8>> {
    Ok(from_json::<RaftChange>(change)?.encode(from_json(dialect)?))
}
