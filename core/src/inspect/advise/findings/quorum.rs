//! Findings about the quorum and the leader.

use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::leadership::Leadership;
use crate::inspect::assess::proof::Basis;
use crate::inspect::words::{Names, agree};

pub(crate) const RECOVER: &str =
    "Start the voters that are down, on their own data. If that cannot be done, run `roster recover`.";

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let Assessment { members, leadership, .. } = assessment;
    let mut findings = Vec::from_iter(about_leaders(assessment));
    // A list with former members says nothing about the real quorum.
    let votes = assessment.votes().filter(|_| members.with_basis(Basis::FormerMember).is_empty());
    let voters = |wanted: fn(Option<bool>, Option<bool>) -> bool| {
        members.select(|member| member.is_learner == Some(false) && wanted(member.up, member.reliable.holds))
    };
    let down = voters(|up, _| up == Some(false));
    let unreliable = voters(|_, reliable| reliable == Some(false));
    match votes {
        Some(votes) if votes.has_quorum == Some(false) => {
            let message = format!("The cluster cannot commit anything, with {}.", votes.tally());
            findings.push(Finding::new(Code::QuorumLost, down, message, RECOVER));
        }
        _ if *leadership == Leadership::Leaderless => {
            let advice = "Ask again, in case an election was under way. If it lasts, check the network between \
                the peer URLs, and bring voters back on their own data.";
            let ids = members.with_basis(Basis::NoLeader);
            findings.push(Finding::new(Code::NoLeader, ids, "The members that answered have no leader.", advice));
        }
        Some(votes) if votes.voters - unreliable.len() as u32 <= votes.quorum => {
            let flawed = voters(|up, reliable| up != Some(false) && reliable == Some(false));
            let mut message = format!("The cluster has {}, so one more failure loses the quorum.", votes.tally());
            if votes.unknown > 0 && unreliable.is_empty() {
                message = "One failure loses the quorum, since a commit needs every voter.".into();
            } else if !flawed.is_empty() {
                let (who, is) = (members.labels(&flawed), agree(&flawed, "is", "are"));
                message =
                    format!("The cluster cannot spare another voter, since {who} {is} behind or may have bad data.");
            }
            let advice = match unreliable.as_slice() {
                [] => "Grow the cluster to three voters, adding each as a learner.".into(),
                ids if flawed.is_empty() => {
                    format!("Bring back or replace {} before any other work.", members.labels(ids))
                }
                ids => format!("Deal with the findings about {} before any other work.", members.labels(ids)),
            };
            findings.push(Finding::new(Code::FragileQuorum, unreliable, message, advice));
        }
        _ => {}
    }
    if let Some(voters) = votes.map(|votes| votes.voters).filter(|voters| *voters > 0 && voters % 2 == 0) {
        let message = format!("{voters} voters survive no more failures than {} would.", voters - 1);
        let advice = match votes.and_then(|votes| votes.has_quorum) {
            Some(false) => "Once the cluster has a quorum again, add a voter or remove one.",
            _ => "Add a voter, or remove one.",
        };
        findings.push(Finding::new(Code::EvenVoterCount, [], message, advice));
    }
    findings
}

fn about_leaders(Assessment { members, leadership, .. }: &Assessment) -> Option<Finding> {
    let (code, ids, message, advice) = match leadership {
        Leadership::Split(ids) => (
            Code::TwoLeaders,
            ids,
            format!(
                "{} both lead, and their logs are far apart, so two clusters may be taking writes.",
                members.labels(ids)
            ),
            "Ask again, to rule out an election. If it lasts, stop the clients, back up both leaders, and decide which \
            data to keep. Then stop the other side, and add its members again with empty data directories.",
        ),
        Leadership::Changing(ids) => (
            Code::LeaderChanging,
            ids,
            match ids.as_slice() {
                [] => "Every voter names a leader, but none says that it is the leader. There was an election, or \
                    the member list is out of date."
                    .into(),
                _ => format!(
                    "The statuses disagree about whether {} {}.",
                    members.labels(ids),
                    agree(ids, "leads", "lead")
                ),
            },
            "There was probably an election while the members were being asked. Get the member list and every \
            status again.",
        ),
        _ => return None,
    };
    Some(Finding::new(code, ids.iter().copied(), message, advice))
}
