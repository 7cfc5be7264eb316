//! Findings from logs and from other tools' output, which need no member list.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::inspect::advise::assumptions::{Assumption, AssumptionCode};
use crate::inspect::advise::codes::{FindingCode as Code, Severity};
use crate::inspect::advise::finding::Finding;
use crate::inspect::advise::reasons::{Cause, Reasons, Remedy, RemedyCode};
use crate::inspect::assess::Assessment;
use crate::inspect::assess::attribution::current;
use crate::inspect::assess::failures::Standing;
use crate::inspect::read::evidence::{LoggedMessage, NamedList};
use crate::inspect::read::text::log::row::{Row, Trouble};
use crate::inspect::read::text::log::table::START_ALL;
use crate::inspect::words::{Names, agree, list, printable};
use crate::value::sort::distinct;
use crate::{MemberId, quorum};

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let named = assessment.sources.evidence.named_lists.iter().filter(|_| assessment.members.list.is_none());
    let mut findings = from_messages(assessment);
    findings.extend(failed_checks(assessment));
    findings.extend(waiting_learners(assessment).into_iter().chain(named.flat_map(without_ids)));
    findings
}

pub(crate) fn shows_trouble(assessment: &Assessment) -> bool {
    from_messages(assessment).iter().any(|finding| finding.severity > Severity::Info)
}

pub(crate) fn from_messages(assessment: &Assessment) -> Vec<Finding> {
    let messages = &assessment.sources.evidence.messages;
    let known = messages.iter().filter_map(|message| {
        let trouble = Row::named(&message.kind)?.trouble()?;
        Some((message, trouble, code_of(trouble)?))
    });
    let (past, present): (Vec<_>, Vec<_>) = known.partition(|&(message, _, code)| is_over(assessment, message, code));

    // Of the lines about one fault, the one that names the peer or the reason says the most.
    let is_said_better = |message: &LoggedMessage, code| {
        present.iter().any(|&(other, _, other_code)| match (code, other_code) {
            _ if other.source != message.source => false,
            (Code::PeerUnreachable, Code::PeerTlsFailed) => other.peer_id == message.peer_id,
            (Code::PeerUnreachable, Code::NoPeerToAsk) => message.peer_id.is_none(),
            (Code::QuorumUnreached, _) if other_code.severity() == Severity::Blocking => true,
            (Code::QuorumUnreached, Code::QuorumUnreached) => other.line > message.line,
            _ => other.kind == message.kind && message.peer_id.is_none() && other.peer_id.is_some(),
        })
    };
    let present = present.iter().filter(|&&(message, _, code)| !is_said_better(message, code));
    let present = present.map(|&(message, trouble, code)| {
        let words = format!("{} {}", cause(assessment, message, trouble), quote(message));
        Finding::new(code, message.peer_id, words, trouble.fix)
    });
    // Peers come and go in every log, so only what once stopped a member is worth recalling.
    let past = past.iter().filter(|(.., code)| code.severity() == Severity::Blocking).map(|&(message, trouble, _)| {
        let words = format!("{} {} That trouble has since ended.", cause(assessment, message, trouble), quote(message));
        Finding::new(
            Code::LoggedEarlier,
            message.peer_id,
            words,
            format!("Nothing needs doing now. If the trouble comes back, do as follows. {}", trouble.fix),
        )
    });
    present.chain(past).collect()
}

/// Why nothing is safe while a log says that a member cannot run, and that member counts as up after the work.
pub(crate) fn contested(assessment: &Assessment, leaving: &[MemberId]) -> Vec<Reasons> {
    let explain = |message: &LoggedMessage| {
        let Standing::Contested(ids) = assessment.standing(message)? else { return None };
        if message.peer_id.is_some_and(|id| leaving.contains(&id)) {
            return None;
        }
        let who = message.peer_id.map_or("one of the members".into(), |id| assessment.members.label(id));
        let why = format!(
            "Line {} of {} shows that {who} cannot run, yet it counts as up. Nothing shows which of the two is newer.",
            message.line,
            printable(&message.source)
        );
        let what =
            "Ask the live cluster, or name the failing member with --down. If the log is out of date, leave it out.";
        let cause = Cause::new(code_of(Row::named(&message.kind)?.trouble()?)?.into(), &ids, why);
        Some(Reasons::new(cause, Remedy::new(RemedyCode::GiveSources, &[], what)))
    };
    assessment.sources.evidence.messages.iter().filter_map(explain).chain(cut_list(assessment)).collect()
}

/// A list that is not whole cannot be compared with the one that is used, and may be the newer of the two.
fn cut_list(Assessment { members, sources, .. }: &Assessment) -> Option<Reasons> {
    members.list?;
    let cut = sources.evidence.messages.iter().find(|it| it.kind.starts_with("listed-") && !it.is_past)?;
    let why = format!("{} has a member list that is cut off, and may be the newer one.", printable(&cut.source));
    let remedy = Remedy::new(RemedyCode::GiveSources, &[], "Give that list whole, or leave it out.");
    Some(Reasons::new(Cause::new(Code::MembersUnknown.into(), &[], why), remedy))
}

/// What lets an answer stand beside a log in which some process cannot run.
pub(crate) fn assumed(assessment: &Assessment) -> Vec<Assumption> {
    let is_set_aside = |message: &&LoggedMessage| {
        let code = Row::named(&message.kind).and_then(Row::trouble).and_then(code_of);
        matches!(assessment.standing(message), Some(Standing::Uncounted | Standing::Outlived))
            && code.is_some_and(|code| !is_over(assessment, message, code))
    };
    let sources: BTreeSet<&String> =
        assessment.sources.evidence.messages.iter().filter(is_set_aside).map(|it| &it.source).collect();
    let assume = |source: &String| {
        let message = format!("The failure in {} does not affect any member that counts as up.", printable(source));
        Assumption::new(AssumptionCode::HealthIsCurrent, message)
    };
    sources.into_iter().map(assume).collect()
}

fn code_of(trouble: &Trouble) -> Option<Code> {
    Code::deserialize(StrDeserializer::<Error>::new(trouble.proves)).ok()
}

/// A log is a history, so what the running members say outweighs it.
fn is_over(assessment: &Assessment, message: &LoggedMessage, code: Code) -> bool {
    let members = &assessment.members;
    let is_whole = members.list.is_some() && members.all.iter().all(|member| member.in_touch.holds == Some(true));
    let is_outlived = assessment.standing(message) == Some(Standing::Outlived);
    match code {
        Code::QuorumUnreached | Code::NoAnswer if is_whole => true,
        Code::UnstartedMember | Code::LearnerWaiting if members.list.is_some() => true,
        // v2 content stays when the member goes back to 3.5. A removed or joining process is not among the members.
        Code::V2ContentRefused => message.is_past,
        Code::DataLost | Code::DataDamaged | Code::DowngradeRefused if is_outlived => true,
        _ if is_outlived && message.peer_id.is_some() => true,
        _ => message.is_past,
    }
}

fn cause(Assessment { members, .. }: &Assessment, message: &LoggedMessage, trouble: &Trouble) -> String {
    let peer = message.peer_name.as_deref().map(printable).or(message.peer_id.map(|id| members.label(id)));
    // Before 3.6, etcd does not say on which port it rejected a connection.
    let is_either = message.text.contains("rejected connection") && !message.text.contains("peer endpoint");
    trouble.cause.replace("{peer}", &peer.unwrap_or(if is_either { "a peer or a client" } else { "a peer" }.into()))
}

fn quote(message: &LoggedMessage) -> String {
    let time = message.time.as_deref().map(|time| format!(", from {},", printable(time))).unwrap_or_default();
    let others = if message.count > 1 { format!(" ({} such lines)", message.count) } else { String::new() };
    format!("Line {} of {}{time} says: {}{others}", message.line, printable(&message.source), printable(&message.text))
}

/// The health checks that failed without a cause, at endpoints that no source ties to a member.
fn failed_checks(Assessment { heard, .. }: &Assessment) -> Option<Finding> {
    let reports = || current(heard).filter(|heard| heard.member.is_none()).map(|heard| heard.report);
    let failed = reports().filter(|it| it.healthy == Some(false) && !it.has_passed_check() && it.failure().is_none());
    let places = distinct(failed.filter_map(|report| report.endpoint.as_deref().map(printable)));
    let (cause, fix) = match current(heard).any(|heard| heard.report.has_passed_check()) {
        true => (
            "Another endpoint passed, so a member there is down, cut off from the others, or a learner.",
            "Start that member, or open its ports 2379 and 2380. If it does not start, give its log.",
        ),
        false => ("Either etcd cannot be reached there, or it has no quorum.", START_ALL),
    };
    (!places.is_empty()).then(|| {
        Finding::new(Code::MemberErrors, [], format!("The health check failed at {}. {cause}", list(places)), fix)
    })
}

fn waiting_learners(Assessment { members, options, .. }: &Assessment) -> Option<Finding> {
    let learners = members.select(|member| member.is_learner == Some(true));
    let ids = members.select(|member| member.is_learner == Some(true) && member.up.is_none());
    let slots = match options.max_learners.unwrap_or(1) {
        1 if learners.len() == 1 => "holds the only learner slot, so no other learner can be added",
        _ => agree(&ids, "holds a learner slot", "hold learner slots"),
    };
    let message = format!("{} {} and {slots}.", members.labels(&ids), agree(&ids, "is a learner", "are learners"));
    let advice = "Promote a learner once it has caught up, or remove it if it is not running. If it never catches up, \
        check that the leader reaches its peer URL.";
    (!ids.is_empty()).then(|| Finding::new(Code::LearnerWaiting, ids, message, advice))
}

fn without_ids(named: &NamedList) -> Vec<Finding> {
    let describe = |(name, url): (&String, &String)| {
        printable(&format!("{} at {url}", if name.is_empty() { "an unstarted member" } else { name }))
    };
    let (source, size) = (printable(&named.source), named.peer_urls.len());
    let message = format!(
        "{source} lists {}, without IDs, roles or health. If there is no other member and none is a learner, the quorum is {} of {size}.",
        list(named.peer_urls.iter().map(describe)),
        quorum(size),
    );
    let advice = "Run `etcdctl member list -w json`, with the certificates in /var/lib/k0s/pki, or give the folder \
        /var/lib/k0s/etcd.";
    let unstarted = named.peer_urls.get("").map(|url| {
        let message = format!("A member was added at {} and has never started.", printable(url));
        let advice = "Start that controller. If it is gone and the others have a quorum, remove its member with `k0s \
            etcd leave --peer-address`.";
        Finding::new(Code::UnstartedMember, [], message, advice)
    });
    unstarted.into_iter().chain([Finding::new(Code::IdsUnknown, [], message, advice)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inspect::read::text::log::table::ROWS;

    #[test]
    fn every_row_has_a_name_of_its_own_and_proves_a_finding() {
        for row in ROWS {
            assert_eq!(ROWS.iter().filter(|other| other.kind == row.kind).count(), 1, "{}", row.kind);
            assert!(row.trouble().is_none_or(|trouble| code_of(trouble).is_some()), "{}", row.kind);
        }
    }
}
