//! Will etcd accept it, and is it safe: two questions, answered apart.

use serde::{Deserialize, Serialize};

use super::acceptance::{Reply, explain, replies, sentence};
use super::fitness::Unfit;
use super::health::unanimous;
use super::picture::Picture;
use super::resolve::Directory;
use super::rivals::{SETTLE, UNSETTLED};
use super::safety::{Safety, Subject, assess};
use super::spelling::Spelled;
use super::votes::{Votes, health};
use super::worlds::World;
use crate::inspect::{AdviceOptions, Answer, Evidence, Severity};
use crate::{Change, Cluster, Error, Member, MemberId, Observations, Result, Version};

/// Something that an operator might do. A member is given by name, hex or decimal ID, URL or host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Question {
    /// Add a member.
    Add {
        /// Its peer URLs.
        peer_urls: Vec<String>,
        /// Whether it is added as a learner.
        #[serde(default)]
        is_learner: bool,
    },
    /// Remove a member.
    Remove {
        /// The member.
        member: String,
    },
    /// Give a learner a vote.
    Promote {
        /// The learner.
        member: String,
    },
    /// Replace a member's peer URLs.
    Update {
        /// The member.
        member: String,
        /// Its new peer URLs.
        peer_urls: Vec<String>,
    },
    /// Stop these members at the same time.
    Stop {
        /// The members.
        members: Vec<String>,
    },
    /// Enable a downgrade.
    Downgrade {
        /// Its target, such as `3.5`.
        version: String,
    },
    /// Propose any change, such as a joint one.
    Propose {
        /// The change.
        change: Change,
    },
}

impl Question {
    /// The members that it names, as they were given.
    fn targets(&self) -> Vec<&str> {
        match self {
            Self::Remove { member } | Self::Promote { member } | Self::Update { member, .. } => vec![member],
            Self::Stop { members } => members.iter().map(String::as_str).collect(),
            Self::Add { .. } | Self::Downgrade { .. } | Self::Propose { .. } => Vec::new(),
        }
    }
}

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
    /// Whether the voters known to be up are a quorum before and after, and nothing else is harmed.
    pub safe: Option<bool>,
    /// The votes now.
    pub before: Option<Votes>,
    /// The votes afterwards.
    pub after: Option<Votes>,
    /// Why.
    pub reasons: Vec<String>,
    /// What to do instead, or first.
    pub instead: Vec<String>,
    /// What was taken for granted.
    pub assumptions: Vec<String>,
}

/// Judges a question about the etcd cluster that the evidence shows.
///
/// Where the release, a role or the member asked is unknown, each possibility is tried, and an
/// answer is given only if all agree. It fails if a member in the question or the options does not
/// fit exactly one.
pub fn check(evidence: &Evidence, question: &Question, options: &AdviceOptions) -> Result<Verdict> {
    let picture = Picture::new(evidence, options)?;
    let mut verdict = Verdict::unknown();
    let doubts = picture.doubts();
    if picture.list.is_none() {
        verdict.reasons = doubts;
        return Ok(verdict.concluded(question, true));
    }

    let subject = match subject(question, &picture) {
        Err(refusal @ Error::WrongDowngradeFormat { .. }) => return Ok(Verdict::refused(refusal, question, true)),
        subject => subject?,
    };
    match picture.worlds()? {
        Some(worlds) => verdict.weigh(&worlds, &picture.observations(), &picture.unfit(), &subject, true),
        None => verdict.reasons.push("Too much is unknown to try every case. Give the roles and the release.".into()),
    }
    if picture.reports.is_leaderless() {
        verdict.safe = Some(false);
        verdict.etcd_accepts = verdict.etcd_accepts.map(|_| false);
        verdict.reasons.insert(0, "The members that answered have no leader, so nothing can commit.".into());
    }
    // With damaged stores a restart can change who the members are. Removing a member is the cure.
    let damage = picture.store_findings().into_iter().filter(|finding| finding.severity == Severity::Blocking);
    let damage = damage.filter(|_| !matches!(subject, Subject::Change(Change::Remove { .. })));
    let mut doubts: Vec<String> = doubts.into_iter().chain(damage.map(|finding| finding.message)).collect();
    let leaving = match &subject {
        Subject::Stop(ids) => ids.clone(),
        Subject::Change(Change::Remove { id }) => vec![*id],
        Subject::Change(_) => Vec::new(),
    };
    // Corrupt members are taken out one at a time.
    let corrupt = picture.unfit().corrupt;
    let is_cure = !leaving.is_empty() && leaving.iter().all(|id| corrupt.contains(id));
    match picture.corruption_finding() {
        Some(alarm) if !is_cure && picture.is_barred_by_corruption(&[]) => {
            doubts.push(alarm.message);
            verdict.instead.insert(0, alarm.advice);
        }
        alarm => verdict.reasons.extend(alarm.map(|alarm| alarm.message)),
    }
    verdict.reasons.extend(picture.space_finding().map(|alarm| alarm.message));
    if !picture.is_settled(&question.targets(), &[]) {
        doubts.insert(0, UNSETTLED.into());
        verdict.instead.insert(0, SETTLE.into());
        verdict.etcd_accepts = verdict.etcd_accepts.filter(|&accepts| !accepts);
    }
    if !doubts.is_empty() {
        verdict.safe = verdict.safe.filter(|&safe| !safe);
        verdict.reasons.splice(0..0, doubts);
    }

    verdict.assumptions.splice(0..0, picture.assumptions.iter().cloned());
    match subject {
        Subject::Change(Change::Add { member }) => {
            verdict.assumptions.extend(picture.flag_assumptions(member.is_learner))
        }
        Subject::Change(Change::EnableDowngrade { .. }) => verdict.assumptions.extend(picture.version_assumptions()),
        Subject::Change(Change::UpdatePeerUrls { .. }) | Subject::Stop(_) => {}
        Subject::Change(_) => verdict.assumptions.extend(picture.flag_assumptions(false)),
    }
    Ok(verdict.concluded(question, true))
}

/// Judges a question about a cluster under either set of rules, as [`check`] does.
///
/// If the observations name no member as asked and the cluster has no local one, any voter might be.
pub fn check_cluster(cluster: &Cluster, observations: &Observations, question: &Question) -> Result<Verdict> {
    let is_etcd = cluster.rules().is_etcd();
    let subject = match subject(question, cluster) {
        Err(refusal @ Error::WrongDowngradeFormat { .. }) => return Ok(Verdict::refused(refusal, question, is_etcd)),
        subject => subject?,
    };
    let may_answer = |id: &MemberId| health(cluster, observations, *id) != Some(false);
    let askers = match observations.asked.or(cluster.local_id()) {
        Some(asked) => vec![asked],
        None => cluster.voters().map(|member| member.id).filter(may_answer).collect(),
    };
    let mut verdict = Verdict::unknown();
    verdict.weigh(&[World { cluster: cluster.clone(), askers }], observations, &Unfit::default(), &subject, false);
    Ok(verdict.concluded(question, is_etcd))
}

fn subject(question: &Question, directory: &impl Directory) -> Result<Subject> {
    Ok(Subject::Change(match question {
        Question::Add { peer_urls, is_learner } => {
            Change::Add { member: Member { is_learner: *is_learner, ..Member::new(directory.unused_id(), peer_urls) } }
        }
        Question::Remove { member } => Change::Remove { id: directory.resolve(member)? },
        Question::Promote { member } => Change::Promote { id: directory.resolve(member)? },
        Question::Update { member, peer_urls } => {
            Change::UpdatePeerUrls { id: directory.resolve(member)?, peer_urls: peer_urls.clone() }
        }
        Question::Stop { members } if members.is_empty() => {
            return Err(Error::InvalidArgument { reason: "no member to stop was given".into() });
        }
        Question::Stop { members } => {
            return members.iter().map(|member| directory.resolve(member)).collect::<Result<_>>().map(Subject::Stop);
        }
        Question::Downgrade { version } => {
            let lenient = Spelled::read(version).map(|spelled| spelled.version.line());
            Change::EnableDowngrade { target: lenient.or_else(|_| Version::parse_downgrade_target(version))? }
        }
        Question::Propose { change } => change.clone(),
    }))
}

impl Verdict {
    fn unknown() -> Self {
        Self {
            answer: Answer::Unknown,
            summary: String::new(),
            etcd_accepts: None,
            etcd_error: None,
            refusal: None,
            retryable: false,
            safe: None,
            before: None,
            after: None,
            reasons: Vec::new(),
            instead: Vec::new(),
            assumptions: Vec::new(),
        }
    }

    fn refused(refusal: Error, question: &Question, is_etcd: bool) -> Self {
        let etcd_error = refusal.code().etcd_text().filter(|_| is_etcd).map(String::from);
        let (reasons, refusal, no) = (vec![sentence(&refusal)], Some(refusal), Some(false));
        Self { etcd_accepts: no, etcd_error, refusal, safe: no, reasons, ..Self::unknown() }
            .concluded(question, is_etcd)
    }

    fn weigh(
        &mut self,
        worlds: &[World],
        observations: &Observations,
        unfit: &Unfit,
        subject: &Subject,
        seek_leader: bool,
    ) {
        if let Subject::Change(change) = subject {
            self.weigh_replies(worlds, observations, change, seek_leader);
        }
        let cases: Vec<Safety> =
            worlds.iter().map(|world| assess(&world.cluster, observations, unfit, subject)).collect();
        self.safe = unanimous(cases.iter().map(|case| case.safe)).flatten();
        self.before = unanimous(cases.iter().map(|case| case.before));
        self.after = unanimous(cases.iter().map(|case| case.after)).flatten();

        let rank = |case: &&Safety| (case.safe == Some(false), case.safe.is_none());
        let Some(worst) = cases.iter().max_by_key(rank) else { return };
        for reason in &worst.reasons {
            let is_certain = cases.iter().all(|case| case.reasons.contains(reason));
            self.reasons.push(if is_certain { reason.clone() } else { format!("In one possible case: {reason}") });
        }
        if cases.iter().any(|case| case.safe != worst.safe) {
            self.reasons.push("Whether it is safe depends on a role or a release that no source gives.".into());
        }
        for advice in &worst.instead {
            if !self.instead.contains(advice) {
                self.instead.push(advice.clone());
            }
        }
    }

    fn weigh_replies(&mut self, worlds: &[World], observations: &Observations, change: &Change, seek_leader: bool) {
        let ask =
            |world| replies(world, observations, change, seek_leader).into_iter().map(move |reply| (world, reply));
        let all: Vec<(&World, Reply)> = worlds.iter().flat_map(ask).collect();
        let Some(is_etcd) = worlds.first().map(|world| world.cluster.rules().is_etcd()) else { return };
        let refusal = |reply: &Reply| if let Reply::Refused(error) = reply { Some(error.clone()) } else { None };
        let is_undecided = all.iter().any(|(_, reply)| matches!(reply, Reply::Refused(Error::NotObserved { .. })));
        self.etcd_accepts = unanimous(all.iter().map(|(_, reply)| *reply == Reply::Accepted)).filter(|_| !is_undecided);
        let code = unanimous(all.iter().map(|(_, reply)| refusal(reply).map(|error| error.code()))).flatten();
        self.etcd_error = code.and_then(|code| code.etcd_text()).filter(|_| is_etcd).map(String::from);

        // A change that is invalid fails whatever the health, so that is the cause to name.
        let refusals = all.iter().filter_map(|(world, reply)| Some((&world.cluster, refusal(reply)?)));
        if let Some((cluster, error)) = refusals.max_by_key(|(cluster, e)| cluster.validate(change).as_ref() == Err(e))
        {
            let explanation = explain(&error, cluster, observations);
            let is_certain = self.etcd_accepts == Some(false);
            let hedge = if is_certain { "" } else { "It may be refused: " };
            self.reasons.push(format!("{hedge}{}", explanation.reason));
            self.instead.extend(explanation.instead.filter(|_| is_certain));
            self.retryable = is_certain && explanation.retryable;
            self.refusal = Some(error).filter(|_| is_certain && code.is_some());
        } else if all.iter().any(|(_, reply)| *reply == Reply::Silence) {
            self.reasons
                .push("The request would get no answer: there is no quorum, or the member asked is down.".into());
        }
        if self.etcd_accepts.is_none() {
            self.reasons.push("The reply depends on health, a role, the release or which member is asked.".into());
        }

        let is_guarded = matches!(change, Change::Add { .. } | Change::Remove { .. });
        if is_etcd && is_guarded && observations.members.iter().any(|seen| seen.connected_ms.is_none()) {
            self.assumptions.push("Members that are up have been connected to each other for over 5 seconds.".into());
        }
        let votes =
            |world: &World| Votes::count(world.cluster.configuration(), |id| health(&world.cluster, observations, id));
        if self.etcd_accepts == Some(true) && worlds.iter().any(|world| votes(world).has_quorum.is_none()) {
            self.assumptions.push("For etcd to accept it, the cluster has a quorum.".into());
        }
    }

    fn concluded(mut self, question: &Question, is_etcd: bool) -> Self {
        let is_request = !matches!(question, Question::Stop { .. });
        let passes = if is_request { self.etcd_accepts } else { Some(true) };
        self.answer = match (passes, self.safe) {
            (Some(false), _) | (_, Some(false)) => Answer::Blocked,
            (Some(true), Some(true)) => Answer::Fine,
            _ => Answer::Unknown,
        };
        let who = if is_etcd { "etcd" } else { "The cluster" };
        let reply = match self.etcd_accepts {
            Some(true) => format!("{who} accepts this"),
            Some(false) => format!("{who} refuses this"),
            None => format!("{who} may or may not accept this"),
        };
        self.summary = match self.safe {
            Some(true) if !is_request => "It is safe.".into(),
            Some(false) if !is_request => "It is unsafe.".into(),
            None if !is_request => "Too little is known to call it safe.".into(),
            Some(true) if self.etcd_accepts == Some(false) => format!("{reply}, though it would be safe."),
            Some(true) => format!("{reply}, and it is safe."),
            Some(false) if self.etcd_accepts == Some(false) && self.after.is_none() => format!("{reply}."),
            Some(false) => format!("{reply}, and it is unsafe."),
            None => format!("{reply}, and too little is known to call it safe."),
        };
        self
    }
}
