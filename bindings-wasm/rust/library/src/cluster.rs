//! A cluster of its own, or the live one of a machine.

use alloc::boxed::Box;
use alloc::rc::Rc;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cell::{Ref, RefCell, RefMut};

use raft_roster::{self as roster, Error, Member, MemberId, Version};
use roster_wasm_convert::{
    JsRecord, Result, from_js_records, optional_text, parse, parse_optional, thrown, to_js_records, to_json,
};
use wasm_bindgen::prelude::*;

use crate::argument::from_json;
use crate::entry::JsEntry;

#[wasm_bindgen]
pub struct Cluster(Source);

enum Source {
    Own(Box<RefCell<roster::Cluster>>),
    Live(Rc<RefCell<roster::Machine>>),
}

impl Cluster {
    pub(crate) fn live(machine: Rc<RefCell<roster::Machine>>) -> Self {
        Self(Source::Live(machine))
    }

    fn own(cluster: roster::Cluster) -> Self {
        Self(Source::Own(Box::new(cluster.into())))
    }

    // No call leaves the module while it holds a borrow, so none can fail.
    fn get(&self) -> Ref<'_, roster::Cluster> {
        match &self.0 {
            Source::Own(cluster) => cluster.borrow(),
            Source::Live(machine) => Ref::map(machine.borrow(), roster::Machine::cluster),
        }
    }

    fn get_mut(&self) -> Result<RefMut<'_, roster::Cluster>> {
        match &self.0 {
            Source::Own(cluster) => Ok(cluster.borrow_mut()),
            Source::Live(_) => Err(Error::InvalidArgument { reason: "a machine's cluster is read-only".into() }.into()),
        }
    }
}

#[wasm_bindgen]
impl Cluster {
    pub fn from_initial_cluster(rules: &str, initial_cluster: &str, token: &str) -> Result<Self> {
        Ok(Self::own(roster::Cluster::from_initial_cluster(from_json(rules)?, initial_cluster, token)?))
    }

    pub fn from_members(rules: &str, members: &str) -> Result<Self> {
        Ok(Self::own(roster::Cluster::from_members(from_json(rules)?, from_json::<Vec<Member>>(members)?)?))
    }

    pub fn from_records(rules: &str, records: Vec<JsRecord>) -> Result<Self> {
        Ok(Self::own(roster::Cluster::from_records(from_json(rules)?, &from_js_records(records))?))
    }

    pub fn copy(&self) -> Self {
        Self::own(self.get().clone())
    }

    pub fn with_id(&self, id: &str) -> Result<Self> {
        Ok(Self::own(self.get().clone().with_id(parse(id)?)))
    }

    pub fn with_local_id(&self, id: &str) -> Result<Self> {
        Ok(Self::own(self.get().clone().with_local_id(parse(id)?)))
    }

    pub fn with_removed_ids(&self, ids: &str) -> Result<Self> {
        Ok(Self::own(self.get().clone().with_removed_ids(from_json::<Vec<MemberId>>(ids)?)))
    }

    pub fn with_version(&self, version: &str) -> Result<Self> {
        Ok(Self::own(self.get().clone().with_version(parse(version)?)))
    }

    pub fn with_downgrade_target(&self, target: &str) -> Result<Self> {
        Ok(Self::own(self.get().clone().with_downgrade_target(parse(target)?)))
    }

    pub fn with_rules(&self, rules: &str) -> Result<Self> {
        Ok(Self::own(self.get().clone().with_rules(from_json(rules)?)))
    }

    pub fn equals(&self, other: &Self) -> bool {
        *self.get() == *other.get()
    }

    pub fn describe(&self) -> String {
        self.get().to_string()
    }

    pub fn rules(&self) -> Result {
        to_json(self.get().rules())
    }

    pub fn id(&self) -> Option<String> {
        optional_text(self.get().id())
    }

    pub fn local_id(&self) -> Option<String> {
        optional_text(self.get().local_id())
    }

    pub fn members(&self) -> Result {
        to_json(&Vec::from_iter(self.get().members()))
    }

    pub fn voters(&self) -> Result {
        to_json(&Vec::from_iter(self.get().voters()))
    }

    pub fn learners(&self) -> Result {
        to_json(&Vec::from_iter(self.get().learners()))
    }

    pub fn member(&self, id: &str) -> Result {
        to_json(&self.get().member(parse(id)?))
    }

    pub fn member_by_name(&self, name: &str) -> Result {
        to_json(&self.get().member_by_name(name)?)
    }

    pub fn local_member(&self) -> Result {
        to_json(self.get().local_member()?)
    }

    pub fn new_member(&self, peer_urls: &str, unix_seconds: f64) -> Result {
        to_json(&self.get().new_member(from_json::<Vec<String>>(peer_urls)?, unix_seconds as i64)?)
    }

    pub fn is_removed(&self, id: &str) -> Result<bool> {
        Ok(self.get().is_removed(parse(id)?))
    }

    pub fn removed_ids(&self) -> Result {
        to_json(&Vec::from_iter(self.get().removed_ids()))
    }

    pub fn peer_urls(&self) -> Result {
        to_json(&self.get().peer_urls())
    }

    pub fn client_urls(&self) -> Result {
        to_json(&self.get().client_urls())
    }

    pub fn initial_cluster(&self) -> String {
        self.get().initial_cluster()
    }

    pub fn configuration(&self) -> Result {
        to_json(self.get().configuration())
    }

    pub fn role_conflicts(&self) -> Result {
        to_json(&self.get().role_conflicts())
    }

    pub fn version(&self) -> Option<String> {
        optional_text(self.get().version())
    }

    pub fn downgrade_target(&self) -> Option<String> {
        optional_text(self.get().downgrade_target())
    }

    pub fn records(&self) -> Vec<JsRecord> {
        to_js_records(&self.get().records())
    }

    pub fn bootstrap_entries(&self, dialect: &str) -> Result<Vec<JsEntry>> {
        self.get().bootstrap_entries(from_json(dialect)?)?.into_iter().map(JsEntry::of).collect()
    }

    pub fn is_ready_to_add_voter(&self) -> bool {
        self.get().is_ready_to_add_voter()
    }

    pub fn is_ready_to_remove_voter(&self, id: &str) -> Result<bool> {
        Ok(self.get().is_ready_to_remove_voter(parse(id)?))
    }

    pub fn is_ready_to_promote(&self) -> bool {
        self.get().is_ready_to_promote()
    }

    pub fn validate(&self, change: &str) -> Result<()> {
        thrown(self.get().validate(&from_json(change)?))
    }

    pub fn check(&self, change: &str, observations: &str) -> Result<()> {
        thrown(self.get().check(&from_json(change)?, &from_json(observations)?))
    }

    pub fn due_change(&self, observations: &str) -> Result {
        to_json(&self.get().due_change(&from_json(observations)?))
    }

    pub fn leader_transferee(&self, observations: &str) -> Result<Option<String>> {
        Ok(optional_text(self.get().leader_transferee(&from_json(observations)?)?))
    }

    pub fn check_move_leader(&self, id: &str, observations: &str) -> Result<()> {
        thrown(self.get().check_move_leader(parse(id)?, &from_json(observations)?))
    }

    pub fn decide_version(&self, observations: &str) -> Result<Option<String>> {
        Ok(optional_text(self.get().decide_version(&from_json(observations)?)))
    }

    pub fn is_downgrade_finished(&self, observations: &str) -> Result<bool> {
        Ok(self.get().is_downgrade_finished(&from_json(observations)?))
    }

    pub fn is_feature_enabled(&self, since: &str) -> Result<bool> {
        Ok(self.get().is_feature_enabled(&parse(since)?))
    }

    pub fn etcd_capabilities(&self) -> Result {
        to_json(&self.get().etcd_capabilities().to_vec())
    }

    pub fn check_binary(&self) -> Result<()> {
        thrown(self.get().check_binary())
    }

    pub fn check_join(&self, observations: &str) -> Result<()> {
        thrown(self.get().check_join(&from_json(observations)?))
    }

    pub fn next_storage_version(&self, current: Option<String>, log_needs: Option<String>) -> Result<Option<String>> {
        let (current, log_needs): (Option<Version>, Option<Version>) =
            (parse_optional(current)?, parse_optional(log_needs)?);
        Ok(optional_text(self.get().next_storage_version(current.as_ref(), log_needs.as_ref())?))
    }

    pub fn apply(&self, change: &str) -> Result<()> {
        thrown(self.get_mut()?.apply(&from_json(change)?))
    }
}
