//! Will etcd accept it, and is it safe: two questions, answered apart.

use serde::Serialize;

use super::acceptance::{Acceptance, weigh_replies};
use super::assumptions::{self, Assumption, AssumptionCode};
use super::codes::{CauseCode, FindingCode};
use super::drain::{Drain, Located};
use super::finding::Answer;
use super::findings::{findings, lock};
use super::obstacles::{Kind, Work, blind_spots, obstacles};
use super::question::{Question, Subject};
use super::reasons::{Cause, Reasons, Remedy, RemedyCode};
use super::safety::{Safety, judge};
use crate::inspect::assess::candidates::{self, Candidate};
use crate::inspect::assess::flaws::Flaws;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::assess::proof::unanimous;
use crate::inspect::assess::situation::{Insight, Situation, is_up};
use crate::inspect::assess::votes::Votes;
use crate::inspect::assess::{Assessment, assess};
use crate::inspect::read::evidence::Evidence;
use crate::inspect::words::Names;
use crate::{Change, Cluster, Error, Member, MemberId, Observations, Result};

const NOT_KNOWN_SAFE: &str = "Too little is known to call it safe.";

/// The answer to a [`Question`]. Whatever depends on something unknown is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Verdict {
    /// Fine only if it would be accepted and is safe.
    pub answer: Answer,
    /// Both answers in a sentence.
    pub summary: String,
    /// Whether the request would succeed under the cluster's rules. A stop is no request, and has `None`.
    pub etcd_accepts: Option<bool>,
    /// etcd's own text for its refusal.
    pub etcd_error: Option<String>,
    /// The refusal as this library's error.
    pub refusal: Option<Error>,
    /// Whether waiting may be all that a refused request needs.
    pub retryable: bool,
    /// Whether the reliable voters are a quorum before and after, and nothing else is harmed.
    pub safe: Option<bool>,
    /// The votes now.
    pub before: Option<Votes>,
    /// The votes afterwards.
    pub after: Option<Votes>,
    /// The causes in words, and what else bears on the answer.
    pub reasons: Vec<String>,
    /// The remedies in words.
    pub instead: Vec<String>,
    /// The assumptions in words.
    pub assumptions: Vec<String>,
    /// Why the answer is blocked or unknown. It is empty if the answer is fine.
    pub causes: Vec<Cause>,
    /// What to do instead, or first.
    pub remedies: Vec<Remedy>,
    /// What was taken for granted.
    pub assumed: Vec<Assumption>,
}

impl Verdict {
    /// Takes back the yes to a stop, for these reasons.
    pub(crate) fn put_in_doubt(&mut self, reasons: Reasons) {
        (self.answer, self.safe, self.summary) = (Answer::Unknown, None, NOT_KNOWN_SAFE.into());
        (self.reasons, self.instead) = (reasons.why(), reasons.instead());
        (self.causes, self.remedies) = (reasons.causes, reasons.remedies);
    }
}

/// Judges a question about the etcd cluster that the evidence shows.
///
/// Where the release, a role or the member asked is unknown, each possibility is tried, and an
/// answer is given only if all agree. It fails if a member in the question or the options does not
/// fit exactly one.
pub fn check(evidence: &Evidence, question: &Question, options: &AdviceOptions) -> Result<Verdict> {
    let assessment = assess(evidence, options)?;
    let mut draft = Draft::default();
    if assessment.members.list.is_none() {
        draft.heed_obstacles(&assessment, &Work::default());
        draft.safe = None;
        return Ok(draft.conclude(question, true));
    }
    let located = question.drain().map(|drain| locate(&assessment, drain)).transpose()?.unwrap_or_default();
    if question.drain().is_some() && located.ids.is_empty() {
        draft = Draft::untouched(assessment.votes());
        // The cluster's own troubles are no reason to keep another machine up, but a wrong list of members is.
        let all = obstacles(&assessment, &[], &Work::default());
        let doubts = all.into_iter().filter(|obstacle| matches!(obstacle.kind, Kind::Doubt | Kind::OtherCluster));
        doubts.for_each(|doubt| draft.object(None, doubt.reasons));
        draft.heed_drain(question, located, &assessment.members);
        return Ok(draft.conclude(question, true));
    }
    let subject = match question.subject(&assessment.members, &located) {
        Err(refusal @ Error::WrongDowngradeFormat { .. }) => {
            return Ok(Draft::refused(refusal, true).conclude(question, true));
        }
        subject => subject?,
    };

    let seen = assessment.observations();
    match candidates::all(&assessment)? {
        Some(candidates) => {
            let situation = |cluster| Situation { cluster, seen: &seen, flaws: &assessment.flaws, insight: None };
            if let Subject::Change(change) = &subject {
                draft.accept(weigh_replies(&candidates, &seen, change, true));
            }
            draft.weigh(candidates.iter().map(|candidate| judge(situation(&candidate.cluster), &subject)).collect());
        }
        None => {
            let cause = Cause::new(
                CauseCode::TooManyCases,
                &[],
                "Too many of the members' roles and releases are unknown to give an answer.",
            );
            let remedy = Remedy::new(RemedyCode::GiveSources, &[], "Give the members' roles and their release.");
            draft.reasons = Reasons::new(cause, remedy);
        }
    }

    let mut work = Work { named: question.targets(), ..Work::default() };
    match &subject {
        Subject::Stop(ids) => work.stopped.clone_from(ids),
        Subject::Change(Change::Remove { id }) => work.removed.push(*id),
        Subject::Change(Change::Add { member }) => work.added = &member.peer_urls,
        Subject::Change(_) => {}
    }
    draft.heed_obstacles(&assessment, &work);
    draft.heed_drain(question, located, &assessment.members);
    draft.heed_lock(&assessment, &work.stopped);
    draft.assume(&assessment, &subject);
    Ok(draft.conclude(question, true))
}

pub(crate) fn locate(Assessment { members, options, .. }: &Assessment, drain: &Drain) -> Result<Located> {
    let listed: Vec<Member> = members.all.iter().map(|member| member.to_member()).collect();
    drain.locate(members, &listed, options.declared.as_ref())
}

/// Judges a question about a cluster under either set of rules, as [`check`] does.
///
/// If the observations name no member as asked and the cluster has no local one, any voter might be.
pub fn check_cluster(cluster: &Cluster, observations: &Observations, question: &Question) -> Result<Verdict> {
    check_with_insight(cluster, observations, None, question)
}

pub(crate) fn check_with_insight(
    cluster: &Cluster,
    seen: &Observations,
    insight: Option<&Insight>,
    question: &Question,
) -> Result<Verdict> {
    let is_etcd = cluster.rules().is_etcd();
    let located = question.drain().map(|drain| drain.locate(cluster, cluster.members(), None));
    let located = located.transpose()?.unwrap_or_default();
    let subject = match question.subject(cluster, &located) {
        Err(refusal @ Error::WrongDowngradeFormat { .. }) => {
            return Ok(Draft::refused(refusal, is_etcd).conclude(question, is_etcd));
        }
        subject => subject?,
    };
    let mut draft = Draft::default();
    if let Subject::Change(change) = &subject {
        let may_answer = |id: &MemberId| is_up(cluster, seen, *id) != Some(false);
        let askers = match seen.asked.or(cluster.local_id()) {
            Some(asked) => vec![asked],
            None => cluster.voters().map(|member| member.id).filter(may_answer).collect(),
        };
        draft.accept(weigh_replies(&[Candidate { cluster: cluster.clone(), askers }], seen, change, false));
    }
    draft.weigh(vec![judge(Situation { cluster, seen, flaws: &Flaws::default(), insight }, &subject)]);
    if question.drain().is_some() && located.ids.is_empty() {
        draft = Draft::untouched(draft.before);
    }
    draft.heed_drain(question, located, cluster);
    Ok(draft.conclude(question, is_etcd))
}

/// A verdict before it is put into words.
#[derive(Default)]
struct Draft {
    acceptance: Acceptance,
    safe: Option<bool>,
    before: Option<Votes>,
    after: Option<Votes>,
    reasons: Reasons,
    assumed: Vec<Assumption>,
    /// What only a yes rests on.
    assumed_if_safe: Vec<Assumption>,
}

impl Draft {
    fn refused(refusal: Error, is_etcd: bool) -> Self {
        let mut draft = Self { safe: Some(false), ..Self::default() };
        draft.accept(Acceptance::refused(refusal, is_etcd));
        draft
    }

    /// For a drain that takes no member down.
    fn untouched(votes: Option<Votes>) -> Self {
        let reasons =
            Reasons { remarks: vec!["No member runs there, so none is stopped.".into()], ..Reasons::default() };
        Self { safe: Some(true), before: votes, after: votes, reasons, ..Self::default() }
    }

    fn heed_drain(&mut self, question: &Question, located: Located, names: &impl Names) {
        let Some(drain) = question.drain() else { return };
        let is_touched = !located.ids.is_empty();
        let after = self.after.filter(|after| is_touched && after.has_quorum != Some(false));
        if let Some((safe, reasons)) = after.and_then(|after| drain.shortfall(after)) {
            self.object(safe, reasons);
        }
        if !located.doubts.causes.is_empty() {
            self.object(None, located.doubts);
        }
        if is_touched && !(drain.hosts.is_empty() && drain.zones.is_empty()) {
            self.reasons.remarks.push(format!("This stops {}.", names.labels(&located.ids)));
        }
        self.assumed_if_safe.extend(located.assumed);
    }

    fn accept(&mut self, mut acceptance: Acceptance) {
        self.reasons.merge(std::mem::take(&mut acceptance.reasons));
        self.assumed.append(&mut acceptance.assumed);
        self.acceptance = acceptance;
    }

    /// Answers as far as every case agrees, with the reasons of the worst.
    fn weigh(&mut self, cases: Vec<Safety>) {
        self.safe = unanimous(cases.iter().map(|case| case.safe)).flatten();
        self.before = unanimous(cases.iter().map(|case| case.before));
        self.after = unanimous(cases.iter().map(|case| case.after)).flatten();

        let Some(worst) = cases.iter().max_by_key(|case| (case.safe == Some(false), case.safe.is_none())) else {
            return;
        };
        let mut reasons = worst.reasons.clone();
        let messages = reasons.causes.iter_mut().map(|cause| &mut cause.message).chain(&mut reasons.remarks);
        for message in messages.filter(|message| !cases.iter().all(|case| case.reasons.why().contains(message))) {
            message.insert_str(0, "In one possible case: ");
        }
        if cases.iter().any(|case| case.safe != worst.safe) {
            let by_role = cases.iter().any(|case| case.before.voters != worst.before.voters);
            let (code, what) =
                if by_role { (CauseCode::RolesUnknown, "a role") } else { (CauseCode::ReleaseUnknown, "a release") };
            reasons.causes.push(Cause::new(
                code,
                &[],
                format!("Whether it is safe depends on {what} that no source gives."),
            ));
        }
        self.reasons.merge(reasons);
        self.assumed_if_safe.clone_from(&worst.assumed);
    }

    fn heed_obstacles(&mut self, assessment: &Assessment, work: &Work) {
        let findings = findings(assessment);
        let mut first = Reasons::default();
        for obstacle in obstacles(assessment, &findings, work) {
            let accepts = &mut self.acceptance.accepts;
            match obstacle.kind {
                Kind::Outage => *accepts = accepts.map(|_| false),
                Kind::OtherCluster => *accepts = accepts.filter(|&accepts| !accepts),
                Kind::Doubt | Kind::Damage | Kind::Danger => {}
            }
            let is_unsafe = matches!(obstacle.kind, Kind::Outage | Kind::Danger);
            self.safe = if is_unsafe { Some(false) } else { self.safe.filter(|&safe| !safe) };
            first.merge(obstacle.reasons);
        }
        if self.safe.is_none() {
            first.merge(blind_spots(&findings));
        }
        // What held only without the obstacles is no longer worth saying.
        if self.safe != Some(true) && !first.causes.is_empty() {
            self.reasons.remarks.clear();
        }
        let is_alarm = |code| matches!(code, FindingCode::CorruptAlarm | FindingCode::NospaceAlarm);
        let is_cause = |code: FindingCode| first.causes.iter().any(|cause| cause.code == code.into());
        let alarms = findings.iter().filter(|finding| is_alarm(finding.code) && !is_cause(finding.code));
        self.reasons.remarks.extend(alarms.map(|alarm| alarm.message.clone()));
        first.merge(std::mem::take(&mut self.reasons));
        self.reasons = first;
    }

    /// The holder's next stop is not in any status yet. Only the stop that it has ordered itself is no second one.
    fn heed_lock(&mut self, assessment: &Assessment, stopped: &[MemberId]) {
        if let Some(held) = assessment.sources.evidence.lock.as_ref().filter(|lock| !lock.covers(stopped)) {
            self.object(Some(false), Reasons::of(&lock::describe(assessment, held)));
        }
        if !stopped.is_empty() && assessment.sources.evidence.notes.iter().any(lock::is_unread) {
            let message = "Nobody else is about to stop a member. The lock would show that, but it could not be read.";
            self.assumed_if_safe.push(Assumption::new(AssumptionCode::NoChangePending, message));
        }
    }

    /// Lowers the answer to unsafe or to unknown. What was said in favour of it is dropped.
    fn object(&mut self, safe: Option<bool>, reasons: Reasons) {
        if self.safe == Some(true) {
            self.reasons = Reasons::default();
        }
        self.safe = self.safe.filter(|&safe| !safe).or(safe);
        self.reasons.merge(reasons);
    }

    fn assume(&mut self, assessment: &Assessment, subject: &Subject) {
        self.assumed.splice(0..0, assumptions::about_health(assessment));
        self.assumed_if_safe.extend(assumptions::about_timing(assessment));
        self.assumed_if_safe.extend(assumptions::about_followers(assessment));
        self.assumed_if_safe.extend(super::findings::logged::assumed(assessment));
        self.assumed_if_safe.push(Assumption::no_change_pending());
        self.assumed.extend(match subject {
            Subject::Change(Change::Add { member }) => assumptions::about_flags(assessment, member.is_learner),
            Subject::Change(Change::EnableDowngrade { .. }) => assumptions::about_versions(assessment),
            Subject::Change(Change::UpdatePeerUrls { .. }) | Subject::Stop(_) => Vec::new(),
            Subject::Change(_) => assumptions::about_flags(assessment, false),
        });
        if let Subject::Change(Change::Promote { id }) = *subject {
            self.assumed_if_safe.push(Assumption::learner_in_touch(id));
        }
    }

    fn conclude(mut self, question: &Question, is_etcd: bool) -> Verdict {
        let Acceptance { accepts, etcd_error, refusal, retryable, .. } = self.acceptance;
        let is_request = !matches!(question, Question::Stop { .. } | Question::Drain { .. });
        let answer = match (if is_request { accepts } else { Some(true) }, self.safe) {
            (Some(false), _) | (_, Some(false)) => Answer::Blocked,
            (Some(true), Some(true)) => Answer::Fine,
            _ => Answer::Unknown,
        };
        let who = if is_etcd { "etcd" } else { "The cluster" };
        let reply = match accepts {
            Some(true) => format!("{who} accepts this"),
            Some(false) => format!("{who} refuses this"),
            None => format!("{who} may or may not accept this"),
        };
        let summary = match self.safe {
            Some(true) if !is_request => "The stop is safe.".into(),
            Some(false) if !is_request => "The stop is unsafe.".into(),
            None if !is_request => NOT_KNOWN_SAFE.into(),
            Some(true) if accepts == Some(false) => format!("{reply}, though it would be safe."),
            Some(true) => format!("{reply}, and it is safe."),
            Some(false) if accepts == Some(false) && self.after.is_none() => format!("{reply}."),
            Some(false) if accepts == Some(true) => format!("{reply}, but it is unsafe."),
            Some(false) => format!("{reply}, and it is unsafe."),
            None => format!("{reply}, and too little is known to call it safe."),
        };
        if self.safe == Some(true) {
            self.assumed.append(&mut self.assumed_if_safe);
        }
        Verdict {
            answer,
            summary,
            etcd_accepts: accepts,
            etcd_error,
            refusal,
            retryable,
            safe: self.safe,
            before: self.before,
            after: self.after,
            reasons: self.reasons.why(),
            instead: self.reasons.instead(),
            assumptions: assumptions::sentences(&self.assumed),
            causes: self.reasons.causes,
            remedies: self.reasons.remedies,
            assumed: self.assumed,
        }
    }
}
