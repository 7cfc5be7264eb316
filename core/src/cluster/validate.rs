//! Validation at apply time, which may depend on nothing but the change and the state.

use super::delta::Command;
use crate::prelude::*;
use crate::value::limits;
use crate::value::release::Behaviour;
use crate::value::sort::sorted;
use crate::{Change, Cluster, Error, Member, MemberId, RaftAction, Result, Version};

impl Cluster {
    /// Whether the change would take effect if it were committed now, with etcd's errors in etcd's order.
    ///
    /// This does not ask whether it is wise to propose; [`check`](Self::check) does.
    pub fn validate(&self, change: &Change) -> Result<()> {
        self.validate_command(Command::requested(change))
    }

    pub(crate) fn validate_command(&self, command: Command) -> Result<()> {
        self.validate_records(command)?;
        self.keep_a_voter(command)
    }

    /// All but what working out Raft's next configuration would show.
    pub(super) fn validate_records(&self, command: Command) -> Result<()> {
        let Command { change, details } = command;
        self.require_support(change)?;
        if self.configuration.is_joint() && change.reconfigures() && *change != (Change::LeaveJoint {}) {
            return Err(Error::InJoint {});
        }
        self.validate_part(command)?;
        if details.context_id.is_some_and(|id| Some(id) != change.member_id()) {
            return Err(Error::InvalidChange { reason: "its context names another member".into() });
        }
        if self.rules.is_etcd() { Ok(()) } else { self.limit_learners(change.parts()) }
    }

    pub(crate) fn require_support(&self, change: &Change) -> Result<()> {
        let what = match change {
            _ if !self.rules.is_etcd() => return Ok(()),
            Change::Demote { .. } => "demotion",
            Change::EnterJoint { .. } | Change::LeaveJoint {} => "joint consensus",
            Change::SetLabels { .. } => "labels",
            Change::Add { member } if !member.labels.is_empty() => "labels",
            Change::SetLearnerLimit { .. } => "a replicated learner limit",
            Change::EnableDowngrade { .. } | Change::CancelDowngrade {} if !self.rules.has(Behaviour::DowngradeApi) => {
                "the downgrade API"
            }
            _ => return Ok(()),
        };
        Err(Error::unsupported(what))
    }

    fn validate_part(&self, command: Command) -> Result<()> {
        match *command.change {
            // etcd skips the attributes of a member that was removed meanwhile.
            Change::UpdateAttributes { id, .. } if self.rules.is_etcd() && self.is_removed(id) => Ok(()),
            Change::Add { ref member } => self.validate_add(member, command),
            Change::Promote { id } if self.current(id)?.is_learner => Ok(()),
            Change::Promote { id } => Err(Error::NotLearner { id }),
            Change::Demote { id } if self.current(id)?.is_learner => Err(Error::NotVoter { id }),
            Change::Demote { id } | Change::Remove { id } | Change::SetLabels { id, .. } => self.current(id).map(drop),
            Change::UpdateAttributes { id, .. } => self.existing(id).map(drop),
            Change::UpdatePeerUrls { id, ref peer_urls } => {
                self.current(id)?;
                require_free(id, peer_urls, &self.members)?;
                self.validate_urls(peer_urls, command)
            }
            Change::EnterJoint { ref changes } => self.validate_joint(changes),
            Change::LeaveJoint {} | Change::SetLearnerLimit { .. } => Ok(()),
            // etcd applies whatever version or downgrade was committed.
            _ if self.rules.is_etcd() => Ok(()),
            Change::SetVersion { ref version } => self.validate_version(version),
            Change::EnableDowngrade { ref target } => self.validate_downgrade(target),
            Change::CancelDowngrade {} => self.downgrade_target().map(drop).ok_or(Error::NoDowngrade {}),
        }
    }

    /// A damaged store can list an ID as both a member and removed; etcd then says removed.
    fn current(&self, id: MemberId) -> Result<&Member> {
        self.require_not_removed(id)?;
        self.existing(id)
    }

    pub(crate) fn require_not_removed(&self, id: MemberId) -> Result<()> {
        if self.is_removed(id) { Err(Error::IdRemoved { id }) } else { Ok(()) }
    }

    fn validate_add(&self, member: &Member, command: Command) -> Result<()> {
        let id = member.id;
        self.require_not_removed(id)?;
        if self.member(id).is_some() {
            return Err(Error::IdExists { id });
        }
        require_free(id, &member.peer_urls, &self.members)?;
        let typed_as_voter = command.details.action == Some(RaftAction::AddVoter);
        let exempt = typed_as_voter && self.rules.has(Behaviour::LearnerLimitFlag);
        if self.rules.is_etcd() && member.is_learner && !exempt {
            self.require_learner_slots(1)?;
        }
        if id.0 == 0 {
            return Err(Error::InvalidId { text: id.to_string() });
        }
        limits::MEMBERS.check(self.members.len() + 1)?;
        self.validate_urls(&member.peer_urls, command)
    }

    /// etcd stores invalid URLs and then crashes on dialling them, so only its own log may have them.
    fn validate_urls(&self, urls: &[String], command: Command) -> Result<()> {
        if command.details.recorded { Ok(()) } else { self.rules.check_peer_urls(urls) }
    }

    fn validate_joint(&self, changes: &[Change]) -> Result<()> {
        let invalid = |reason: &str| Err(Error::InvalidChange { reason: reason.into() });
        if changes.is_empty() {
            return invalid("a joint change needs at least one part");
        }
        let mut newcomers = Vec::new();
        for (at, change) in changes.iter().enumerate() {
            if change.raft_step().is_none() {
                return invalid("a joint change can only add, promote, demote and remove");
            }
            if changes[..at].iter().any(|earlier| earlier.member_id() == change.member_id()) {
                return invalid("a joint change names a member twice");
            }
            self.validate_part(Command::requested(change))?;
            if let Change::Add { member } = change {
                require_free(member.id, &member.peer_urls, newcomers.iter().copied())?;
                newcomers.push(member);
                limits::MEMBERS.check(self.members.len() + newcomers.len())?;
            }
        }
        Ok(())
    }

    /// Under service rules a demotion takes a slot too, and a joint change may free one for itself.
    fn limit_learners(&self, changes: &[Change]) -> Result<()> {
        let steps = || changes.iter().filter_map(Change::raft_step);
        let gained = steps().filter(|step| step.action == RaftAction::AddLearner).count();
        let freed = steps().filter(|step| self.configuration.learners.contains(&step.id)).count();
        if gained > freed { self.require_learner_slots(gained - freed) } else { Ok(()) }
    }

    pub(crate) fn require_learner_slots(&self, slots: usize) -> Result<()> {
        let limit = u64::from(self.rules.max_learners());
        if (self.learners().count() + slots) as u64 <= limit {
            return Ok(());
        }
        Err(Error::TooManyLearners { limit, learners: self.learners().map(|member| member.id).collect() })
    }

    /// Both Raft libraries give up when a configuration has no voter.
    fn keep_a_voter(&self, command: Command) -> Result<()> {
        if command.raft_step().is_some_and(|step| step.action == RaftAction::AddVoter) {
            return Ok(());
        }
        command.raft_change().map_or(Ok(()), |change| self.configuration.after(&change).map(drop))
    }

    /// Whether the cluster version may move to `target`, whatever the members run.
    pub(crate) fn validate_version(&self, target: &Version) -> Result<()> {
        if !target.is_line() {
            return Err(Error::InvalidChange { reason: format!("{target} is not of the form major.minor.0") });
        }
        let Some(current) = self.version() else { return Ok(()) };
        let allowed = self.rules.is_valid_version_change(current, target)
            && match self.downgrade_target() {
                _ if !self.rules.has(Behaviour::LowersVersionFirst) => true,
                Some(downgrade) => target == downgrade && target < current,
                None => target > current,
            };
        if allowed {
            Ok(())
        } else {
            Err(Error::InvalidVersionChange { current: current.clone(), target: target.clone() })
        }
    }

    pub(crate) fn validate_downgrade(&self, target: &Version) -> Result<()> {
        let current = self.version().ok_or(Error::NoClusterVersion {})?;
        if !target.is_line() || !self.rules.is_valid_downgrade(current, target) {
            return Err(Error::InvalidDowngradeTarget { current: current.clone(), target: target.clone() });
        }
        match self.downgrade_target() {
            Some(target) => Err(Error::DowngradeInProgress { target: target.clone() }),
            None => Ok(()),
        }
    }
}

/// URLs are compared as exact text, as in etcd.
fn require_free<'a>(id: MemberId, urls: &[String], members: impl IntoIterator<Item = &'a Member>) -> Result<()> {
    limits::PEER_URLS.check(urls.len())?;
    let mut others = members.into_iter().filter(|member| member.id != id);
    let owner = match urls {
        [only] => others.find(|member| member.peer_urls.iter().any(|url| url == only)),
        // A list is searched, or a joint change of many would compare each pair of URLs.
        several => {
            let several = sorted(several.iter().map(String::as_str));
            others.find(|member| member.peer_urls.iter().any(|url| several.binary_search(&url.as_str()).is_ok()))
        }
    };
    let Some(owner) = owner else { return Ok(()) };
    let url = urls.iter().find(|url| owner.peer_urls.contains(url));
    Err(Error::PeerUrlExists { url: url.cloned().unwrap_or_default(), owner: owner.id })
}
