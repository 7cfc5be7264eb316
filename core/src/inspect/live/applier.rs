//! Carrying out a plan on a running cluster: look, take the one step that is due, and look again.

use std::{fmt, mem};

use super::applier_options::ApplierOptions;
use super::call::CallReply;
use super::mandate::{Drift, Mandate, find, is_same};
use super::observer::{Observer, ObserverTurn};
use super::premise::Premise;
use super::progress::{ApplierTurn, Ending, EndingCode, Progress, Stage};
use super::requests::requests;
use super::rpc::Rpc;
use super::session::{Ended, needs_login};
use super::tenure::{Clearance, Tenure};
use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::findings::lock::held_by;
use crate::inspect::advise::status::{StatusReport, status};
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::plan::{Action, Condition, Goal, Plan, Step, plan, should_wait_out};
use crate::inspect::read::evidence::Evidence;
use crate::{ClusterId, MemberId, Result};

const PAUSE_MS: u64 = 500;
/// Long enough for an election. Before the first step nobody wants to wait longer to hear that nothing is known.
const FIRST_PLAN_MS: u64 = 10_000;
/// What blocks a goal seldom passes by itself, so a reconciler need not hurry back.
const BLOCKED_PAUSE_MS: u64 = 5_000;
const DEFAULT_TIMEOUT_MS: u64 = 600_000;

/// Takes a running etcd cluster to a goal, through a host that sends its calls and starts and stops its processes.
///
/// Call `advance` to begin, and again whenever replies have come or the last turn's `wake_at_ms` has. Of each turn, send
/// the calls, see to the progress, and answer `to_confirm` with `confirm`, until one has an ending. A host that stops
/// before that, even for an error, must pass on the `withdrawals`, or `give_up` and go on to the ending.
///
/// Nothing is saved, so a run may be killed at any point and begun again with the goal of any of its plans.
pub struct Applier {
    observer: Observer,
    goal: Goal,
    options: ApplierOptions,
    state: State,
    cluster_id: Option<ClusterId>,
    /// It is there once a plan has been put to the host.
    mandate: Option<Mandate>,
    /// The last step that was announced.
    announced: Option<Step>,
    /// If that step is an order to stop a member and may yet be carried out, the member as it was then.
    to_be_stopped: Option<MemberStatus>,
    /// The plan of the last look.
    plan: Option<Plan>,
    /// The last reason that was given for waiting.
    detail: String,
    deadline_ms: Option<u64>,
    /// Each step that has been due, with the length of its plan. A cluster that flaps between two gains no time.
    reached: Vec<(Step, usize)>,
    /// It is there if the run is to hold the lock.
    tenure: Option<Tenure>,
    turn: ApplierTurn,
}

enum State {
    /// Until this time, or before the first look until the first call.
    Resting(Option<u64>),
    Looking,
    /// The step's requests are sent one after the other. These are yet to go.
    Sending(Box<Step>, Vec<Rpc>),
    Confirming {
        since_ms: u64,
    },
    Ended(Box<Ending>),
}

impl Observer {
    /// A run towards a goal, which has yet to begin. It looks through a copy of this observer.
    pub fn applier(&self, goal: Goal, options: ApplierOptions) -> Result<Applier> {
        options.check()?;
        Ok(Applier {
            tenure: options.holder.as_deref().map(Tenure::new).transpose()?,
            observer: self.clone(),
            goal,
            options,
            state: State::Resting(None),
            cluster_id: None,
            mandate: None,
            announced: None,
            to_be_stopped: None,
            plan: None,
            detail: String::new(),
            deadline_ms: None,
            reached: Vec::new(),
            turn: ApplierTurn::default(),
        })
    }
}

impl Applier {
    /// The run's observer, which knows the members that have joined.
    pub fn observer(&self) -> &Observer {
        &self.observer
    }

    /// Takes the replies that have come, if any. It fails if the goal is malformed, or etcd refuses the password.
    pub fn advance(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<ApplierTurn> {
        self.tenure.iter_mut().try_for_each(|tenure| tenure.claim.advance(now_ms, &replies))?;
        match self.state {
            State::Resting(until_ms) if until_ms.is_none_or(|until_ms| until_ms <= now_ms) => {
                // The time that the host has spent on the news is not the cluster's.
                self.postpone(now_ms - until_ms.unwrap_or(now_ms));
                self.deadline_ms.get_or_insert(now_ms.saturating_add(self.timeout_ms().min(FIRST_PLAN_MS)));
                self.state = State::Looking;
                self.tenure.iter_mut().for_each(|tenure| tenure.look_began_ms = now_ms);
                self.turn.calls = self.observer.look(now_ms).calls;
            }
            State::Looking => match self.observer.advance(now_ms, replies)? {
                ObserverTurn { evidence: Some(live), .. } => self.decide(now_ms, &live)?,
                ObserverTurn { calls, .. } => self.turn.calls = calls,
            },
            State::Sending(..) => {
                if let Some(ended) = self.observer.session.advance(now_ms, replies)?.pop() {
                    self.hear(now_ms, &ended);
                }
            }
            _ => {}
        }
        Ok(self.take_turn(now_ms))
    }

    /// Answers a turn's `to_confirm`. The run looks again before it acts, however long the answer took.
    pub fn confirm(&mut self, now_ms: u64, is_confirmed: bool) -> ApplierTurn {
        if let (&State::Confirming { since_ms }, Some(mandate), Some(plan)) =
            (&self.state, &mut self.mandate, &self.plan)
        {
            if is_confirmed {
                mandate.confirm(plan);
                self.postpone(now_ms.saturating_sub(since_ms));
                self.state = State::Resting(Some(now_ms));
            } else if self.reached.is_empty() {
                self.end(EndingCode::NotConfirmed, "The plan was not confirmed, and nothing was changed.".into());
            } else {
                self.end(
                    EndingCode::NotConfirmed,
                    "The new plan was not confirmed, and nothing more was changed.".into(),
                );
            }
        }
        self.take_turn(now_ms)
    }

    /// Like `advance`, but it only renews the lock, which lapses after 15 seconds without that.
    ///
    /// A host that holds the lock calls this in place of `advance` while it works on news or waits for a confirmation.
    pub fn keep_lock(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<ApplierTurn> {
        let mut turn = ApplierTurn { wake_at_ms: now_ms.saturating_add(PAUSE_MS), ..ApplierTurn::default() };
        if let Some(Tenure { claim, .. }) = &mut self.tenure {
            claim.advance(now_ms, &replies)?;
            (turn.calls, turn.wake_at_ms) = claim.take_calls(now_ms);
        }
        Ok(turn)
    }

    /// Ends the run early. Go on to its ending as usual, so that any order is withdrawn and the lock is released.
    ///
    /// Before the first look has ended there is neither, and no plan to end with. It then gives no turn.
    pub fn give_up(&mut self, now_ms: u64) -> Option<ApplierTurn> {
        if !matches!(self.state, State::Ended(_)) {
            self.end(EndingCode::GivenUp, "The run was cancelled.".into());
        }
        self.plan.is_some().then(|| self.take_turn(now_ms))
    }

    /// What the operator must be told if the run goes no further: the order to stop a member that still stands.
    pub fn withdrawals(&self) -> Vec<Progress> {
        let standing = self.announced.as_ref().filter(|_| self.to_be_stopped.is_some());
        Vec::from_iter(standing.and_then(|step| self.news(Stage::Withdrawn, Some(step), "")))
    }

    fn take_turn(&mut self, now_ms: u64) -> ApplierTurn {
        if self.options.one_step && matches!(self.state, State::Resting(Some(_))) {
            let step = self.announced.as_ref().map_or("", |step| &step.description);
            self.end(EndingCode::Unfinished, format!("{step} {}", self.detail).trim().into());
        }
        if self.options.until_yours {
            self.hand_over();
        }
        let mut turn = mem::take(&mut self.turn);
        turn.calls.extend(self.observer.session.take_calls());
        turn.wake_at_ms = self.observer.session.wake_at_ms().unwrap_or(now_ms);
        match &self.state {
            State::Resting(until_ms) => turn.wake_at_ms = until_ms.unwrap_or(now_ms),
            State::Confirming { .. } => turn.to_confirm.clone_from(&self.plan),
            State::Ended(ending) => turn.ending = Some(Ending::clone(ending)),
            State::Looking | State::Sending(..) => {}
        }
        self.tenure.iter_mut().for_each(|tenure| tenure.see_to(now_ms, &mut turn));
        turn
    }

    /// Ends the run if it has just given the operator an order, which is to stand.
    fn hand_over(&mut self) {
        let order = self.turn.progress.iter().find(|news| news.stage == Stage::Yours);
        let (Some(step), Some(plan)) = (order.and_then(|news| news.step.clone()), &mut self.plan) else { return };
        // The stop of a removed member is in no later plan.
        if !plan.steps.first().is_some_and(|due| is_same(due, &step)) {
            plan.steps.insert(0, step.clone());
        }
        self.to_be_stopped = None;
        self.end(EndingCode::Yours, format!("You must do the next step yourself: {}", step.description));
    }

    /// Whether the lock lets the run act on this look. A step that stops a member is first written into the lock.
    fn is_cleared(&mut self, now_ms: u64, status: &StatusReport, step: Option<&Step>) -> bool {
        let limit_ms = self.timeout_ms();
        let Some(tenure) = &mut self.tenure else { return true };
        let stops = step.filter(|step| step.action.is_operators() && step.action != Action::Start);
        tenure.claim.stop(Vec::from_iter(stops.and_then(|step| step.member_id)));
        match tenure.clear(now_ms, &self.observer, status, limit_ms) {
            Clearance::Go => return true,
            Clearance::Unlocked(why) if self.options.premise.is_some() => self.end(EndingCode::Locked, why),
            Clearance::Unlocked(why) => {
                self.tell(Stage::Unlocked, None, &why);
                return true;
            }
            Clearance::Wait(why) => why.iter().for_each(|why| self.say_why(None, why)),
            Clearance::End(code, summary) => self.end(code, summary),
        }
        false
    }

    fn timeout_ms(&self) -> u64 {
        self.options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS)
    }

    fn postpone(&mut self, by_ms: u64) {
        self.deadline_ms = self.deadline_ms.map(|deadline_ms| deadline_ms.saturating_add(by_ms));
    }

    fn is_overdue(&self, now_ms: u64) -> bool {
        self.deadline_ms.is_some_and(|deadline_ms| now_ms > deadline_ms)
    }

    fn decide(&mut self, now_ms: u64, live: &Evidence) -> Result<()> {
        let mut evidence = self.options.stored.clone();
        evidence.merge(live.clone());
        let mut status = status(&evidence, &AdviceOptions::default())?;
        if live.lists.is_empty() {
            // A disk's list says nothing of what has changed since it was read.
            status.members_source = None;
        }
        self.state = State::Resting(Some(now_ms.saturating_add(PAUSE_MS)));
        match (self.cluster_id, status.cluster_id) {
            (Some(ours), Some(other)) if ours != other => {
                let summary = format!("The endpoints now belong to cluster {other}. The run began on cluster {ours}.");
                self.end(EndingCode::ClusterChanged, summary);
            }
            _ => {
                let plan = self.make_plan(&evidence, &status)?;
                // The pages are large, so they are read only from the first plan that needs them.
                if plan.needs_metrics() && !mem::replace(&mut self.observer.reads_start_times, true) {
                    self.state = State::Resting(None);
                    return Ok(());
                }
                let plan = plan.if_provable();
                self.cluster_id = self.cluster_id.or(status.cluster_id);
                self.goal.clone_from(&plan.goal);
                self.plan = Some(plan.clone());
                match self.mandate.as_ref().map(|mandate| mandate.compare(live, &status, &plan)) {
                    None | Some(Drift::None) if self.breaks_premise(&status, &plan) => {}
                    None => self.begin(now_ms, &status, &plan),
                    Some(Drift::None) => self.go_on(now_ms, &status, &plan),
                    Some(Drift::Stale) => self
                        .hold(now_ms, "The member list came from a member that has not applied the last change yet."),
                    Some(Drift::Foreign(summary)) => self.end(EndingCode::MembersChanged, summary),
                }
            }
        }
        self.turn.status = Some(status);
        Ok(())
    }

    /// Ends the run if it does.
    fn breaks_premise(&mut self, status: &StatusReport, plan: &Plan) -> bool {
        let Some((premise, due)) = self.options.premise.as_ref().zip(plan.steps.first()) else { return false };
        let objection = premise.against_beginning(status).filter(|_| self.mandate.is_none());
        let objection = objection.or_else(|| Premise::against_step(status, due, self.announced.as_ref()));
        objection.map(|summary| self.end(EndingCode::PlanChanged, summary)).is_some()
    }

    fn make_plan(&mut self, evidence: &Evidence, status: &StatusReport) -> Result<Plan> {
        self.options.plan.advice = self.options.plan.advice.pinned(evidence)?;
        let mut options = self.options.plan.clone();
        // A member that has left can be neither down nor asked.
        let is_listed =
            |id: &String| id.trim_start_matches("0x").parse::<MemberId>().is_ok_and(|id| find(status, id).is_some());
        options.advice.down.retain(is_listed);
        options.advice.via.take_if(|id| !is_listed(id));
        options.resume_args.insert(0, format!("--endpoints={}", self.observer.endpoints().join(",")));
        plan(evidence, &self.goal, &options)
    }

    fn begin(&mut self, now_ms: u64, status: &StatusReport, plan: &Plan) {
        let held = status.lock.as_ref().filter(|_| self.options.one_step && !plan.steps.is_empty());
        if let Some(lock) = held {
            return self.end(EndingCode::Locked, held_by(&lock.holder));
        }
        match plan.answer {
            Answer::Unknown if !self.is_overdue(now_ms) && !self.options.one_step => {}
            Answer::Fine if plan.steps.is_empty() => self.end(EndingCode::GoalMet, plan.summary.clone()),
            Answer::Fine if plan.outage && !self.options.allow_downtime => self.refuse_outage(),
            Answer::Fine if self.options.one_step => self.take_one_step(now_ms, status, &plan.steps[0]),
            Answer::Fine if !self.is_cleared(now_ms, status, None) => {
                self.deadline_ms = Some(now_ms.saturating_add(FIRST_PLAN_MS));
            }
            Answer::Fine => {
                self.mandate = Some(Mandate::new(status));
                self.deadline_ms = Some(now_ms.saturating_add(self.timeout_ms()));
                self.state = State::Confirming { since_ms: now_ms };
            }
            _ => self.end(EndingCode::NoPlan, plan.summary.clone()),
        }
    }

    fn take_one_step(&mut self, now_ms: u64, status: &StatusReport, step: &Step) {
        self.deadline_ms = None;
        if requests(step).is_empty() {
            self.announce(step, status);
            // The order is what this run leaves behind, so its ending must not withdraw it.
            self.to_be_stopped = None;
        } else {
            // No request waits behind news, so the ending is the first to tell of this one.
            self.announced = Some(step.clone());
            self.send(now_ms, step);
        }
    }

    fn go_on(&mut self, now_ms: u64, status: &StatusReport, plan: &Plan) {
        self.report_done(status, plan);
        let has_work = plan.answer != Answer::Fine || !plan.steps.is_empty();
        if let Some(loss) = self.tenure.as_ref().and_then(|tenure| tenure.loss(now_ms)).filter(|_| has_work) {
            return self.end(EndingCode::LockLost, loss);
        }
        let is_swapping = self.review_stop(status, plan);
        let Some(step) = plan.steps.first() else {
            return match plan.answer {
                Answer::Fine => self.end(EndingCode::GoalMet, plan.summary.clone()),
                Answer::Blocked if plan.causes.iter().any(|cause| cause.code == CauseCode::NospaceAlarm) => {
                    self.end(
                        EndingCode::NoRoom,
                        "Defragmenting did not free enough space, so the NOSPACE alarm stays raised.".into(),
                    );
                }
                _ if plan.reasons.is_empty() => self.wait(now_ms, None, &plan.summary),
                _ => self.wait(now_ms, None, &plan.reasons.join(" ")),
            };
        };
        if !self.reached.iter().any(|(earlier, left)| is_same(earlier, step) && *left == plan.steps.len()) {
            self.reached.push((step.clone(), plan.steps.len()));
            self.deadline_ms = Some(now_ms.saturating_add(self.timeout_ms()));
        }

        if self.is_overdue(now_ms) {
            self.time_out();
        } else if plan.outage && !self.options.allow_downtime {
            self.refuse_outage();
        } else if step.ends_rollback && self.options.no_irreversible {
            let summary = format!(
                "The run has stopped, because the next step cannot easily be rolled back: {}",
                step.description
            );
            self.end(EndingCode::Irreversible, summary);
        } else if is_swapping {
            let who = self.announced.as_ref().and_then(|order| order.member.clone()).unwrap_or_default();
            self.wait(
                now_ms,
                self.announced.clone(),
                &format!("{who} is down for this step, and has not come back yet."),
            );
        } else if !self.mandate.as_ref().is_some_and(|mandate| mandate.covers(step)) {
            self.withdraw();
            self.state = State::Confirming { since_ms: now_ms };
            if !self.options.ask_again {
                let summary = format!("The next step was not in the plan that was confirmed: {}", step.description);
                self.end(EndingCode::PlanChanged, summary);
            }
        } else if !self.is_cleared(now_ms, status, Some(step)) {
            // The next look will show.
        } else if !self.announced.as_ref().is_some_and(|announced| is_same(announced, step)) {
            // An order goes only straight after a look, since the host may be slow over the news before it.
            if self.turn.progress.is_empty() || !step.action.is_operators() {
                self.announce(step, status);
            }
        } else if self.turn.progress.is_empty() {
            // A request goes only straight after a look, and never behind news that the host may be slow to hear.
            self.send(now_ms, step);
        }
    }

    fn report_done(&mut self, status: &StatusReport, plan: &Plan) {
        for done in self.mandate.as_mut().map(|mandate| mandate.take_done(status, plan)).unwrap_or_default() {
            self.tell(Stage::Accepted, Some(&done), "");
            // A removed member exits by itself, so no later plan has its stop. Its supervisor would start it again.
            if let Some(stop) = self.mandate.as_ref().and_then(|mandate| mandate.stop_after(&done)).cloned() {
                self.announce(&stop, status);
            }
        }
    }

    /// Withdraws an order to stop a member that is no longer due. It says whether that member is away for it now.
    fn review_stop(&mut self, status: &StatusReport, plan: &Plan) -> bool {
        let (Some(order), Some(before)) = (&self.announced, &self.to_be_stopped) else { return false };
        let now = find(status, before.id);
        let is_only_one_away = |member: &MemberStatus| (member.up == Some(true)) != (member.id == before.id);
        let is_swapped =
            |now: &MemberStatus| now.binary_version.is_some() && now.binary_version != before.binary_version;
        if (order.action == Action::SwapBinary && now.is_some_and(is_swapped)) || plan.proves(order) {
            self.to_be_stopped = None;
        } else if now
            .is_some_and(|now| now.up != Some(true) && (order.outage || status.members.iter().all(is_only_one_away)))
        {
            return true;
        } else if !plan.steps.first().is_some_and(|due| is_same(due, order) && due.outage == order.outage) {
            self.withdraw();
        }
        false
    }

    fn withdraw(&mut self) {
        self.turn.progress.extend(self.withdrawals());
        if self.to_be_stopped.take().is_some() {
            // If it comes due again, it must be announced again.
            self.announced = None;
        }
    }

    fn announce(&mut self, step: &Step, status: &StatusReport) {
        self.withdraw();
        self.announced = Some(step.clone());
        let stopped = step.member_id.filter(|_| step.action.is_operators() && step.during.is_some());
        self.to_be_stopped = stopped.and_then(|id| find(status, id)).cloned();
        self.detail.clear();
        self.tell(if step.action.is_operators() { Stage::Yours } else { Stage::Due }, Some(step), "");
        if step.action == Action::ForceNewCluster {
            self.mandate.iter_mut().for_each(|mandate| mandate.note_sent(step));
        }
        // A member that starts without a quorum may answer nothing until the others have started too.
        let is_joint = |step: &&Step| step.awaits == Some(Condition::QuorumRestored);
        let joint = Vec::from_iter(self.plan.iter().flat_map(|plan| &plan.steps).take_while(is_joint).skip(1).cloned());
        joint.iter().for_each(|step| self.tell(Stage::Yours, Some(step), ""));
    }

    fn send(&mut self, now_ms: u64, step: &Step) {
        let mut requests = requests(step).into_iter();
        let Some(first) = requests.next() else { return };
        let Some(endpoint) = step.via.and_then(|via| self.observer.endpoint_of(via)) else {
            return self.wait(
                now_ms,
                Some(step.clone()),
                "The member to which the request must be sent does not answer.",
            );
        };
        self.mandate.iter_mut().for_each(|mandate| mandate.note_sent(step));
        self.observer.session.ask(now_ms, &endpoint, first);
        self.state = State::Sending(Box::new(step.clone()), requests.collect());
    }

    /// Whatever came back, the request may or may not have taken effect. The next look shows which.
    fn hear(&mut self, now_ms: u64, ended: &Ended) {
        let resting = State::Resting(Some(now_ms.saturating_add(PAUSE_MS)));
        let State::Sending(step, mut rest) = mem::replace(&mut self.state, resting) else { return };
        let will_pass = |refusal: &String| {
            should_wait_out(refusal) || (needs_login(&ended.answer) && self.observer.session.can_log_in())
        };
        if let Some(refusal) = ended.answer.refusal().filter(|refusal| !will_pass(refusal)) {
            self.end(EndingCode::StepRefused, format!("etcd refused the step: {refusal}"));
        } else if let Some(error) = ended.answer.error() {
            self.say_why(Some(&step), &error);
        } else if !rest.is_empty() {
            self.observer.session.ask(now_ms, &ended.endpoint, rest.remove(0));
            self.state = State::Sending(step, rest);
        }
    }

    /// Does nothing on this look, which is not to be trusted.
    fn hold(&mut self, now_ms: u64, detail: &str) {
        self.withdraw();
        self.wait(now_ms, None, detail);
    }

    fn wait(&mut self, now_ms: u64, step: Option<Step>, detail: &str) {
        self.say_why(step.as_ref(), detail);
        if self.is_overdue(now_ms) {
            self.time_out();
        }
    }

    fn say_why(&mut self, step: Option<&Step>, detail: &str) {
        if self.detail != detail {
            self.detail = detail.into();
            self.tell(Stage::Waiting, step, detail);
        }
    }

    fn time_out(&mut self) {
        let step = self.announced.as_ref().map(|step| step.description.as_str());
        let awaited = Some(self.detail.as_str()).filter(|detail| !detail.is_empty()).or(step).unwrap_or_default();
        let summary = format!(
            "The run made no progress in {} s, and has stopped at this: {awaited}",
            self.timeout_ms() as f64 / 1000.0
        );
        self.end(EndingCode::TimedOut, summary.trim_end().into());
    }

    fn refuse_outage(&mut self) {
        self.end(
            EndingCode::OutageNotAllowed,
            "The cluster would have no quorum during one of the steps, and downtime is not allowed.".into(),
        );
    }

    fn end(&mut self, code: EndingCode, summary: String) {
        self.withdraw();
        let Some(plan) = self.plan.clone() else { return };
        let answer = match (code, plan.answer) {
            (EndingCode::GoalMet, _) => Answer::Fine,
            (EndingCode::NoPlan | EndingCode::TimedOut, Answer::Fine | Answer::Unknown) => Answer::Unknown,
            (EndingCode::Unfinished | EndingCode::Yours, _) => Answer::Unknown,
            _ => Answer::Blocked,
        };
        let pause_ms = if answer == Answer::Blocked { BLOCKED_PAUSE_MS } else { PAUSE_MS };
        let retry_after_ms = (self.options.one_step && answer != Answer::Fine).then_some(pause_ms);
        self.state = State::Ended(Box::new(Ending { code, answer, summary, plan, retry_after_ms }));
    }

    fn tell(&mut self, stage: Stage, step: Option<&Step>, detail: &str) {
        self.turn.progress.extend(self.news(stage, step, detail));
    }

    fn news(&self, stage: Stage, step: Option<&Step>, detail: &str) -> Option<Progress> {
        Some(Progress { stage, step: step.cloned(), plan: self.plan.clone()?, detail: detail.into() })
    }
}

impl fmt::Debug for Applier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Applier").field("goal", &self.goal).field("observer", &self.observer).finish_non_exhaustive()
    }
}
