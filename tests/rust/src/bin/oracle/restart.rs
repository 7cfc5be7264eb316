//! What etcd may get wrong at a restart. Each excuse mends its one place in etcd's answer, and the rest must then agree.

use raft_roster::{Change, Cluster, Entry, MemberId, Outcome, Status};
use serde_json::{Value, json};

use crate::intended::{BINARY_NOT_TARGET, BINARY_TOO_OLD, Intended, OTHER_MEMBER, crashed_of, crashed_with};

const CONF_STATE: &str = "meta/confState";

pub struct Restart<'a> {
    pub minor: u64,
    pub cluster: &'a Cluster,
    /// The entries that etcd's last snapshot covers.
    pub covered: &'a [(Entry, Outcome)],
    /// The entries that it runs again.
    pub replayed: &'a [(Entry, Outcome)],
}

impl Restart<'_> {
    /// `ours` is the memory that a restart should give. The result is the excuses that were needed.
    pub fn excuse(&self, ours: &Value, theirs: &mut Value) -> Vec<Intended> {
        let needed = match self.minor {
            5 => vec![(self.restore_names(theirs), Intended::NamesInV2Store)],
            6 => vec![(self.restore_votes(theirs), Intended::Replay)],
            _ => vec![
                (self.restore_urls(ours, theirs), Intended::Replay),
                (self.restore_roles(theirs), Intended::RolesFromRecords),
            ],
        };
        needed.into_iter().filter_map(|(is_needed, excuse)| is_needed.then_some(excuse)).collect()
    }

    /// Whether 3.5 checks its binary against a version or a downgrade that has since changed.
    pub fn checks_old_version(&self) -> bool {
        self.minor == 5 && changes(self.replayed, Status::Applied).any(|it| matches!(it, Change::SetVersion { .. }))
    }

    /// Whether etcd crashed of an entry that it had passed before the restart.
    pub fn explains_crash(&self, theirs: &Value) -> bool {
        let mut bad_urls = self.rejected_urls().filter_map(|(_, urls)| self.cluster.new_member(urls, 0).err());
        let replays_rejected = self.minor >= 7 && self.replayed.iter().any(|(_, it)| it.status == Status::Rejected);
        (self.checks_old_version() && crashed_with(&[BINARY_TOO_OLD, BINARY_NOT_TARGET], theirs))
            || (replays_rejected && crashed_with(&[OTHER_MEMBER, "failed to unmarshal member"], theirs))
            || bad_urls.any(|error| crashed_of(&error, theirs))
    }

    /// The lists of peer URLs that 3.7 takes from the rejected changes.
    fn rejected_urls(&self) -> impl Iterator<Item = (MemberId, &[String])> {
        changes(self.replayed, Status::Rejected).filter(|_| self.minor >= 7).filter_map(|change| match change {
            Change::Add { member } => Some((member.id, member.peer_urls.as_slice())),
            Change::UpdatePeerUrls { id, peer_urls } => Some((*id, peer_urls.as_slice())),
            _ => None,
        })
    }

    fn restore_names(&self, theirs: &mut Value) -> bool {
        let applied = || changes(self.covered, Status::Applied);
        let has_published = |id| {
            let mut all = applied().chain(changes(self.replayed, Status::Applied));
            all.any(|change| matches!(change, Change::UpdateAttributes { id: of, .. } if *of == id))
        };
        let before = theirs.clone();
        for change in applied() {
            if let Change::Add { member: added } = change
                && let Some(member) = listed(theirs, added.id).filter(|_| !has_published(added.id))
                && (&member["name"], &member["client_urls"]) == (&json!(""), &json!([]))
            {
                (member["name"], member["client_urls"]) = (json!(added.name), json!(added.client_urls));
            }
        }
        // A member without a name counts as unstarted.
        let is_needed = *theirs != before;
        for key in ["ready_to_add", "ready_to_remove", "ready_to_promote"].into_iter().filter(|_| is_needed) {
            theirs["state"][key] = crate::etcd::state(self.cluster)[key].take();
        }
        is_needed
    }

    fn restore_votes(&self, theirs: &mut Value) -> bool {
        let applied: Vec<&Change> = changes(self.replayed, Status::Applied).collect();
        let was_updated_then_promoted = |id: MemberId| {
            let is_update = |it: &Change| matches!(it, Change::UpdatePeerUrls { id: of, .. } if *of == id);
            applied.iter().skip_while(|it| !is_update(it)).any(|it| **it == Change::Promote { id })
        };
        let is_voter = |id| self.cluster.configuration().is_voter(id);
        set_roles(theirs, |id, votes| votes || (is_voter(id) && was_updated_then_promoted(id)))
    }

    fn restore_roles(&self, theirs: &mut Value) -> bool {
        let conflicts = self.cluster.role_conflicts();
        let follows_record = |id, votes| self.cluster.member(id).is_some_and(|member| member.is_learner != votes);
        set_roles(theirs, |id, votes| votes != (conflicts.contains(&id) && follows_record(id, votes)))
    }

    fn restore_urls(&self, ours: &Value, theirs: &mut Value) -> bool {
        let before = theirs.clone();
        for (id, urls) in self.rejected_urls() {
            if let Some((member, own)) = listed(theirs, id).zip(self.cluster.member(id))
                && member["peer_urls"] == json!(urls)
            {
                member["peer_urls"] = json!(own.peer_urls);
            }
            let key = id.to_string();
            if let Some(peers) = theirs["peers"].as_object_mut().filter(|peers| peers.get(&key) == Some(&json!(urls))) {
                peers.remove(&key);
                peers.extend(ours["peers"].get(&key).map(|own| (key, own.clone())));
            }
        }
        *theirs != before
    }
}

fn changes(log: &[(Entry, Outcome)], status: Status) -> impl Iterator<Item = &Change> {
    log.iter().filter(move |(_, outcome)| outcome.status == status).filter_map(|(_, outcome)| outcome.change.as_ref())
}

fn listed(answer: &mut Value, id: MemberId) -> Option<&mut Value> {
    answer["state"]["members"].as_array_mut()?.iter_mut().find(|member| member["id"] == json!(id))
}

/// Gives each node in the stored configuration a vote or none, and says whether that changed any.
fn set_roles(answer: &mut Value, should_vote: impl Fn(MemberId, bool) -> bool) -> bool {
    let Some(stored) = answer["stored"][CONF_STATE].as_str() else { return false };
    let parsed: Value = serde_json::from_str(stored).unwrap_or_default();
    let ids = |list| serde_json::from_value::<Vec<u64>>(parsed[list].clone()).unwrap_or_default();
    let (old_voters, old_learners) = (ids("voters"), ids("learners"));
    let all = old_voters.iter().chain(&old_learners).copied();
    let (voters, learners): (Vec<u64>, Vec<u64>) =
        all.partition(|id| should_vote(MemberId(*id), old_voters.contains(id)));
    if voters == old_voters {
        return false;
    }
    // Go leaves out a list that is empty.
    let spelled = |voters: &[u64], learners: &[u64]| {
        let lists = [("voters", voters), ("learners", learners)].into_iter().filter(|(_, ids)| !ids.is_empty());
        lists.map(|(name, ids)| format!("\"{name}\":{}", json!(ids))).collect::<Vec<_>>().join(",")
    };
    answer["stored"][CONF_STATE] =
        stored.replace(&spelled(&old_voters, &old_learners), &spelled(&voters, &learners)).into();
    true
}
