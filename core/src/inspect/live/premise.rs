//! What binds a run whose plan no person will look at.

use serde::{Deserialize, Serialize};

use super::mandate::{find, is_same};
use crate::inspect::advise::status::StatusReport;
use crate::inspect::plan::{Action, StartData, Step};
use crate::{Cluster, MemberId};

/// The members for which a goal was chosen. Time passes before a run has the lock, and more before each step.
///
/// A run with a premise ends if it finds other members when it begins, or if etcd will not take its lock. It removes or
/// restarts a member only straight after a look in which neither it nor the leader hears from that member.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Premise {
    /// The voters, in ascending order of ID.
    pub voters: Vec<MemberId>,
    /// The learners, likewise.
    pub learners: Vec<MemberId>,
}

impl Premise {
    pub(crate) fn new(cluster: &Cluster) -> Self {
        Self {
            voters: cluster.voters().map(|it| it.id).collect(),
            learners: cluster.learners().map(|it| it.id).collect(),
        }
    }

    /// Why the run may not begin, if it may not. From then on its mandate watches the members.
    pub(super) fn against_beginning(&self, status: &StatusReport) -> Option<String> {
        let ids = |votes: bool| status.members.iter().filter(move |it| it.may_vote() == votes).map(|it| &it.id);
        let holds = ids(true).eq(&self.voters) && ids(false).eq(&self.learners);
        (!holds).then(|| "The members have changed since this repair was decided on.".into())
    }

    /// Why the run may not take the step that is due, if it may not.
    pub(super) fn against_step(status: &StatusReport, due: &Step, announced: Option<&Step>) -> Option<String> {
        let member = find(status, due.member_id?)?;
        let is_allowed = match due.action {
            Action::Start if announced.is_some_and(|announced| is_same(announced, due)) => true,
            // It takes seconds to prove a newcomer silent.
            Action::Start if due.data == Some(StartData::Empty) => member.heard_by_leader != Some(true),
            Action::Start | Action::Remove => member.is_dead(),
            _ => true,
        };
        let who = due.member.as_deref().unwrap_or_default();
        (!is_allowed).then(|| format!("{who} is no longer known to be dead, so it is left alone."))
    }
}
