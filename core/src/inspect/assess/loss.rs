//! Whether the members that seem to be down may be counted so, when that would mean that the quorum is lost.
//!
//! To call it lost invites a restore over a cluster that may be healthy, and only out of our sight.

use super::leadership::Leadership;
use super::members::{MemberStatus, Members};
use super::proof::{Basis, Proof};
use super::sources::Sources;
use crate::inspect::read::stated_version::plain;
use crate::value::release::Release;
use crate::{MemberId, quorum};

/// Gives whether a loss of the quorum would be proven. If not, it takes back what would imply one.
pub(super) fn settle(members: &mut Members, leadership: &mut Leadership, sources: Sources) -> bool {
    let voters = members.select(MemberStatus::may_vote).len();
    let is_short = members.select(|member| member.may_vote() && member.up != Some(false)).len() < quorum(voters);
    match leadership {
        Leadership::Leaderless if is_short => {
            let running = members
                .all
                .iter_mut()
                .filter(|member| member.raft_term.is_some() || member.in_touch.basis == Basis::NoLeader);
            running.for_each(|member| member.up = Some(true));
            return true;
        }
        // Those that say so may only be cut off from the rest.
        Leadership::Leaderless => *leadership = Leadership::Unknown,
        _ => {}
    }
    let has_data_directory = sources.disks().any(|disk| disk.member_id.is_some());
    if has_data_directory && !leadership.has_signs_of_leader() {
        return true;
    }
    if is_short {
        let former = former_members(members, leadership);
        // Past two voters, etcd adds none that would leave too few started. So beside a leader, names were lost.
        let named = members.select(|member| member.may_vote() && member.in_touch.basis != Basis::NeverStarted).len();
        let lost_names = leadership.has_signs_of_leader() && voters > 2 && named < quorum(voters);
        let seems_down = |member: &&mut MemberStatus| {
            member.may_vote()
                && member.up == Some(false)
                && (lost_names || member.in_touch.basis != Basis::NeverStarted)
        };
        for member in members.all.iter_mut().filter(seems_down) {
            let basis = if former.contains(&member.id) { Basis::FormerMember } else { Basis::LossUnproven };
            member.set_in_touch(Proof::unknown(basis));
        }
    }
    false
}

/// The listed voters that Raft cannot be counting, since the cluster has a leader without them.
fn former_members(members: &Members, leadership: &Leadership) -> Vec<MemberId> {
    let in_touch = || members.all.iter().filter(|member| member.up == Some(true));
    let lists_backend = |member: &MemberStatus| {
        member.binary_version.as_ref().is_some_and(|release| plain(release) == Release::LISTS_FORMER_MEMBERS)
    };
    let is_list_wrong = in_touch().count() > 1 && in_touch().all(lists_backend);
    let is_former = |member: &MemberStatus| is_list_wrong || in_touch().any(|other| other.shares_name(member));
    let is_silent = |member: &MemberStatus| member.up == Some(false) && member.reachable.holds != Some(true);
    members.select(|member| leadership.leader().is_some() && is_silent(member) && is_former(member))
}
