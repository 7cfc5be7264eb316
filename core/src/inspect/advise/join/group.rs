//! One verdict on all the members of a Compose file or a StatefulSet.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::company::{self, Fellow};
use super::joiner::Joiner;
use super::listeners::on_loopback;
use super::release_flags::Reception;
use super::startup::Startup;
use super::target::{Place, Target};
use super::{JoinOptions, JoinVerdict, Surroundings, check_one, image_release, releases};
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode};
use crate::inspect::advise::finding::{Answer, Finding};
use crate::inspect::advise::reasons::Cause;
use crate::inspect::assess::Assessment;
use crate::inspect::read::settings::JoinSettings;
use crate::inspect::read::settings::members::Process;
use crate::inspect::words::{list, printable};
use crate::value::sort::sort_by_key;
use crate::{MemberId, Result, Rules};

/// Whether one of several services or pods will join. The fields are those of a [`JoinVerdict`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MemberVerdict {
    /// The name of the service or the pod.
    pub name: String,
    /// Whether it becomes, or stays, a working part of the cluster.
    pub will_join: Option<bool>,
    /// The words to look for in its log if it does not.
    pub etcd_error: Option<String>,
    /// The ID under which it runs.
    pub member_id: Option<MemberId>,
    /// First what stops it or what is not known, then anything else to heed.
    pub findings: Vec<Finding>,
    /// The flags about membership that work once the findings' advice is followed.
    pub flags: BTreeMap<String, String>,
}

pub(super) fn judge(assessment: &Assessment, settings: &JoinSettings, options: &JoinOptions) -> Result<JoinVerdict> {
    let processes = settings.processes()?;
    let (mut company, mut started) = (Vec::new(), Vec::new());
    for process in &processes {
        let (fellow, id) = introduce(assessment, process, options)?;
        company.extend(fellow);
        started.push(id);
    }
    // Where one member is new to the cluster, the question is about that one, and the others keep their data.
    let has_newcomer = started.contains(&None);
    let mut verdicts = Vec::new();
    for (process, id) in processes.iter().zip(started) {
        let Process { name, settings, is_isolated, host_names, defaulted } = process;
        let own = company.iter().find(|fellow| fellow.label == *name);
        let keeps_data = id.filter(|_| has_newcomer);
        let around = Surroundings { own, company: &company, is_isolated: *is_isolated, host_names, keeps_data };
        let mut verdict = check_one(assessment, settings, options, &around)?;
        for variable in defaulted {
            let message = printable(&format!("{variable} is not set where Compose runs, so its default applies."));
            verdict.assume(Assumption::new(AssumptionCode::SettingsComplete, message));
        }
        verdicts.push((printable(name), verdict));
    }
    if verdicts.len() == 1 {
        return Ok(verdicts.remove(0).1);
    }
    let mut verdict = combine(&verdicts);
    verdict.findings.extend(company::about_separate_clusters(&company));
    Ok(verdict)
}

/// What the others see of a process, and the member that it has already run as.
fn introduce(
    assessment: &Assessment,
    Process { name, settings, is_isolated, .. }: &Process,
    options: &JoinOptions,
) -> Result<(Option<Fellow>, Option<MemberId>)> {
    let (args, environment) = settings.expanded()?;
    let startup = Startup::new(settings, &args, environment);
    let releases = releases(assessment, settings, options, &mut Vec::new())?;
    let parses = |rules: &Rules| Reception::new(&startup, rules.binary_version()).check(&startup).is_ok();
    let mut joiners =
        releases.into_iter().filter(parses).filter_map(|rules| Joiner::new(&startup, rules, &options.addresses).ok());
    let Some(joiner) = joiners.next() else { return Ok((None, None)) };

    let target = Target::new(assessment, joiner.listed.rules().clone(), &options.addresses)?;
    let started = target.and_then(|target| match target.place(&startup)? {
        Place::Member(member) if member.name == joiner.own.name && target.has_run(member) => {
            (!target.is_down(member.id)).then_some(member.id)
        }
        _ => None,
    });
    let (token, release) = (startup.token().unwrap_or_default().into(), image_release(settings).map(|tag| tag.version));
    let is_on_loopback = on_loopback(&startup, &joiner, *is_isolated).is_some();
    Ok((Some(Fellow { label: name.clone(), joiner, token, release, is_on_loopback }), started))
}

/// The worst of the answers, with each finding once and the names of those that it is about.
fn combine(verdicts: &[(String, JoinVerdict)]) -> JoinVerdict {
    let any = |answer| verdicts.iter().any(|(_, verdict)| verdict.answer == answer);
    let (answer, will_join) = match (any(Answer::Blocked), any(Answer::Unknown)) {
        (true, _) => (Answer::Blocked, Some(false)),
        (_, true) => (Answer::Unknown, None),
        _ => (Answer::Fine, Some(true)),
    };
    let mut all = JoinVerdict { answer, will_join, member_id: None, ..JoinVerdict::new(Ok(MemberId(0)), Vec::new()) };
    let mut findings: Vec<(&Finding, bool, Vec<&String>)> = Vec::new();
    for (name, verdict) in verdicts {
        for finding in &verdict.findings {
            let is_cause = verdict.answer == answer && verdict.causes.contains(&Cause::of(finding));
            match findings.iter_mut().find(|(same, ..)| *same == finding) {
                Some((_, _, names)) => names.push(name),
                None => findings.push((finding, is_cause, vec![name])),
            }
        }
        verdict.assumed.iter().for_each(|assumption| all.assume(assumption.clone()));
        all.unresolved_hosts.extend_from_slice(&verdict.unresolved_hosts);
        all.etcd_error = all.etcd_error.or(verdict.etcd_error.clone());
        let JoinVerdict { will_join, etcd_error, member_id, findings, flags, .. } = verdict.clone();
        all.members.push(MemberVerdict { name: name.clone(), will_join, etcd_error, member_id, findings, flags });
    }
    all.unresolved_hosts.sort_unstable();
    all.unresolved_hosts.dedup();
    sort_by_key(&mut findings, |&(_, is_cause, _)| !is_cause);
    for (finding, is_cause, names) in findings {
        let finding = Finding { message: format!("{}: {}", list(names), finding.message), ..finding.clone() };
        all.causes.extend(is_cause.then(|| Cause::of(&finding)));
        all.findings.push(finding);
    }
    all
}
