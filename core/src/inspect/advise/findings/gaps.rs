//! Findings about what the sources leave out, and why.

use std::collections::BTreeSet;

use crate::MemberId;
use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::attribution::{Heard, current, owners};
use crate::inspect::assess::leadership::Leadership;
use crate::inspect::assess::proof::Basis;
use crate::inspect::read::errors::Failure;
use crate::inspect::words::{Names, agree, list, printable};
use crate::value::sort::distinct;

pub(super) fn find(assessment: &Assessment) -> Vec<Finding> {
    let members = &assessment.members;
    let failures = [Failure::Tls, Failure::AccessDenied, Failure::WrongProtocol, Failure::Silence];
    let mut findings: Vec<Finding> = failures.into_iter().filter_map(|failure| failed(assessment, failure)).collect();
    findings.extend(shared_urls(assessment));
    if members.list.is_none() {
        let message = "No source lists the members, so there may be more than those that answered.";
        findings.push(Finding::new(Code::MembersUnknown, [], message, "Add the output of `etcdctl member list`."));
    }
    let ids = members.select(|member| member.is_learner.is_none());
    if !ids.is_empty() {
        let message = format!("No source says whether {} {}.", members.labels(&ids), agree(&ids, "votes", "vote"));
        findings.push(Finding::new(Code::RolesUnknown, ids, message, "Add `etcdctl member list`, without --hex."));
    }
    let ids = members.select(|member| member.up.is_none() && member.in_touch.basis != Basis::FormerMember);
    if !ids.is_empty() {
        let (who, is) = (members.labels(&ids), agree(&ids, "is", "are"));
        let message = format!("No fresh source shows whether {who} {is} up and in touch with the leader.");
        let advice = "Add the output of `etcdctl endpoint status --cluster`, with its standard error.";
        findings.push(Finding::new(Code::HealthUnknown, ids, message, advice));
    }
    findings
}

/// The requests that failed in this way, unless something else settles the health of the member that was asked.
fn failed(Assessment { members, heard, leadership, .. }: &Assessment, failure: Failure) -> Option<Finding> {
    let is_open = |one: &Heard| match one.member.and_then(|id| members.get(id)) {
        Some(member) => member.up.is_none() && member.in_touch.basis != Basis::FormerMember,
        None => !heard.iter().any(|other| other.report.is_status() && other.report.shares_endpoint(one.report)),
    };
    let failed: Vec<Heard> =
        current(heard).filter(|one| one.report.failure() == Some(failure) && is_open(one)).collect();
    let errors = failed.iter().flat_map(|heard| &heard.report.errors);
    let error = errors.clone().find(|error| Failure::named_in(error) == Some(failure)).or(errors.clone().next());
    let error =
        error.map(|error| format!(" The error was: {}.", printable(error.trim_end_matches('.')))).unwrap_or_default();
    let label = |one: &Heard| one.member.map_or_else(|| printable(one.report.place()), |id| members.label(id));
    let who = list(distinct(failed.iter().map(label)));
    let ids: BTreeSet<MemberId> = failed.iter().filter_map(|heard| heard.member).collect();

    let (code, message, advice) = match failure {
        _ if failed.is_empty() => return None,
        Failure::Tls => (
            Code::TlsFailed,
            format!("The TLS handshake with {who} failed, which says nothing about the cluster's health.{error}"),
            "Give the cluster's CA with --cacert, and a client certificate that it signed with --cert and --key. If the \
            port serves no TLS, use http:// instead.",
        ),
        Failure::AccessDenied => (
            Code::AccessDenied,
            format!("etcd's authentication refused the status request to {who}.{error}"),
            "Log in with --user, as a user that has the root role.",
        ),
        Failure::WrongProtocol => (
            Code::WrongProtocol,
            format!(
                "The reply from {who} was not an etcd status, which says nothing about the cluster's health.{error}"
            ),
            "Check that the URL is a client URL with the right scheme, and give a client certificate if etcd requires one.",
        ),
        Failure::Silence if matches!(leadership, Leadership::Unknown) => (
            Code::NoAnswer,
            format!(
                "No answer came from {who}. The fault may be in this machine's network, so that does not prove that \
                the quorum is lost."
            ),
            "Ask from a member's own machine. If no member answers there either, read each one's data directory with \
            --from. `status`, `check` and `plan` also take --down for a member that you know to be down.",
        ),
        Failure::Silence => (
            Code::NoAnswer,
            format!("No answer came from {who}, but the other members' answers do not prove that a member is down."),
            "Ask again, from a machine that reaches every client URL. Name a member that you know to be down with --down.",
        ),
    };
    Some(Finding::new(code, ids, message, advice))
}

fn shared_urls(Assessment { members, heard, .. }: &Assessment) -> Option<Finding> {
    let believed = members.list?;
    let sharing = current(heard).map(|heard| (heard.report.place(), owners(heard.report, believed)));
    let is_open = |id: &MemberId| members.get(*id).is_some_and(|member| member.up.is_none());
    let (url, ids) = sharing.into_iter().find(|(_, ids)| ids.len() > 1 && ids.iter().any(is_open))?;
    let message = format!(
        "{} share the client URL {}, so any one of them may answer there.",
        members.labels(&ids),
        printable(url)
    );
    Some(Finding::new(Code::SharedClientUrl, ids, message, "Ask each member at an address of its own."))
}
