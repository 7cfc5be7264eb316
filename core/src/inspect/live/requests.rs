//! The requests that take a step.

use super::rpc::{DowngradeAction, Rpc};
use crate::Change;
use crate::inspect::plan::{Action, Step};

/// There are none for a wait, or for the operator's work.
pub(super) fn requests(step: &Step) -> Vec<Rpc> {
    match (&step.change, step.action, step.member_id) {
        (Some(Change::Add { member }), ..) => {
            vec![Rpc::MemberAdd { peer_urls: member.peer_urls.clone(), is_learner: member.is_learner }]
        }
        (Some(Change::Promote { id }), ..) => vec![Rpc::MemberPromote(*id)],
        (Some(Change::Remove { id }), ..) => vec![Rpc::MemberRemove(*id)],
        (Some(Change::EnableDowngrade { target }), ..) => [DowngradeAction::Validate, DowngradeAction::Enable]
            .map(|action| Rpc::Downgrade(action, Some(target.clone())))
            .into(),
        (Some(Change::CancelDowngrade {}), ..) => vec![Rpc::Downgrade(DowngradeAction::Cancel, None)],
        (Some(Change::UpdatePeerUrls { id, peer_urls }), ..) => vec![Rpc::MemberUpdate(*id, peer_urls.clone())],
        (_, Action::Defragment, _) => vec![Rpc::Defragment],
        (_, Action::DisarmAlarm, Some(id)) => vec![Rpc::DisarmNoSpace(id)],
        (_, Action::MoveLeader, Some(id)) => vec![Rpc::MoveLeader(id)],
        _ => Vec::new(),
    }
}
