//! The finding that one host or zone takes the quorum down with it.

use std::collections::BTreeMap;

use crate::MemberId;
use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::read::address::{host, is_local, is_masked};
use crate::inspect::words::{Names, printable};

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    // Fewer than three voters survive the loss of none, wherever they are.
    let Some(votes) = assessment.votes().filter(|votes| votes.voters >= 3) else { return Vec::new() };
    let mut places: BTreeMap<(&str, String), Vec<MemberId>> = BTreeMap::new();
    for voter in assessment.members.all.iter().filter(|member| member.may_vote()) {
        places_of(assessment, voter).for_each(|place| places.entry(place).or_default().push(voter.id));
    }
    let is_needed = |ids: &[MemberId]| votes.voters.saturating_sub(ids.len() as u32) < votes.quorum;
    let describe = |((kind, name), ids): ((&str, String), Vec<MemberId>)| {
        let message = format!(
            "The {kind} {} has {} of the {} voters ({}), so losing that {kind} loses the quorum.",
            printable(&name),
            ids.len(),
            votes.voters,
            assessment.members.labels(&ids)
        );
        let advice = format!("Spread the voters over three {kind}s or more, with fewer than half of them in each.");
        Finding::new(Code::QuorumInOnePlace, ids, message, advice)
    };
    places.into_iter().filter(|(_, ids)| is_needed(ids)).map(describe).collect()
}

/// A cluster on loopback addresses is on one machine by design.
fn places_of(assessment: &Assessment, voter: &MemberStatus) -> impl Iterator<Item = (&'static str, String)> {
    let (name, urls) = (voter.name.as_deref().unwrap_or_default(), voter.peer_urls.as_deref().unwrap_or_default());
    let host = urls.iter().find(|url| !is_local(url) && !is_masked(url)).map(|url| ("host", host(url).to_lowercase()));
    let zone = assessment.options.declared.as_ref().and_then(|declared| declared.zone_of(name, urls));
    host.into_iter().chain(zone.map(|zone| ("zone", zone.into())))
}
