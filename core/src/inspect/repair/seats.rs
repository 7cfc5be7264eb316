//! The declared members and spares as seats: who has which, and which a newcomer should take.

use crate::inspect::read::declared::{DeclaredCluster, DeclaredMember};
use crate::{Cluster, Member, quorum};

pub(super) struct Seats<'a> {
    pub(super) declared: &'a DeclaredCluster,
    pub(super) cluster: &'a Cluster,
}

impl<'a> Seats<'a> {
    /// A member that has never started has no name yet.
    pub(super) fn of(&self, member: &Member) -> Option<&'a DeclaredMember> {
        let fits = |seat: &&DeclaredMember| !member.is_started() || member.name == seat.name;
        self.declared.all().filter(fits).find(|seat| seat.listens_at(&member.peer_urls))
    }

    pub(super) fn lacks_voter(&self) -> bool {
        self.cluster.voters().count() < self.declared.members.len()
    }

    /// Whether one more voter may sit here. A zone may not come to hold a quorum, unless it is declared to hold as many.
    pub(super) fn keeps_spread(&self, seat: &DeclaredMember) -> bool {
        let members = &self.declared.members;
        let declared = members.iter().filter(|member| member.zone == seat.zone).count();
        seat.zone.is_none() || self.voters_beside(seat) < declared.max(quorum(members.len()) - 1)
    }

    /// The free seat that has failed the least. Of those it is a declared member's, or else one in the emptiest zone.
    pub(super) fn best(&self, failures: impl Fn(&DeclaredMember) -> u32) -> Option<&'a DeclaredMember> {
        let is_taken = |seat: &DeclaredMember| {
            self.cluster.members().iter().any(|member| member.name == seat.name || seat.listens_at(&member.peer_urls))
        };
        let free = self.declared.all().filter(|seat| !is_taken(seat) && self.keeps_spread(seat));
        free.min_by_key(|seat| (failures(seat), self.declared.spares.contains(seat), self.voters_beside(seat)))
    }

    fn voters_beside(&self, seat: &DeclaredMember) -> usize {
        self.cluster.voters().filter_map(|voter| self.of(voter)).filter(|other| other.zone == seat.zone).count()
    }
}
