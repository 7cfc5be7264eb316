//! A simulated cluster behind a bad network, and an operator who does as told.

use raft_roster::inspect::{
    self, Applier, ApplierOptions, ApplierTurn, Call, CallReply, CallResult, Drain, Ending, Evidence, Goal, Observer,
    ObserverOptions, Plan, Progress, Stage, Step, Verdict,
};
use raft_roster::sim::{Action, Setup, Simulation};
use raft_roster::{MemberId, Rules};

use crate::etcd::{PASSWORD, Port, Serves, client_url};
use crate::store::Store;

const STEP_MS: u32 = 50;
const TIMEOUT_MS: u32 = 1_000;

enum Event {
    Call(usize, Call),
    Reply(usize, CallReply),
    /// The operator gets round to this.
    Work(Box<Step>),
}

pub struct World {
    pub sim: Simulation,
    pub port: Port,
    pub store: Store,
    /// How many messages in a hundred are lost, and as many are late, doubled or garbled.
    pub fault_percent: u32,
    /// How long the operator takes to begin.
    pub delay_ms: u32,
    state: u64,
    events: Vec<(u32, Event)>,
}

/// One applier, and what it has told its operator.
pub struct Run {
    pub applier: Applier,
    turn: ApplierTurn,
    pub asked: Vec<Plan>,
    pub news: Vec<Progress>,
    pub ending: Option<Ending>,
}

impl Run {
    pub fn told(&self, stage: Stage) -> Vec<(inspect::Action, Option<MemberId>)> {
        let steps = self.news.iter().filter(|news| news.stage == stage).filter_map(|news| news.step.as_ref());
        steps.map(|step| (step.action, step.member_id)).collect()
    }
}

/// SplitMix64.
pub fn below(state: &mut u64, bound: u32) -> u32 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((mixed ^ mixed >> 31) % u64::from(bound)) as u32
}

impl World {
    /// The members are n1, n2 and so on, with those numbers as their IDs.
    pub fn new(release: &str, voters: u32, seed: u32) -> Self {
        let rules = Rules::etcd(release.parse().unwrap()).unwrap().with_max_learners(2);
        let sim = Simulation::new(Setup::new(rules, voters).with_seed(seed)).unwrap();
        let (port, state) = (Port { serves: Serves::Both, has_auth: false, token_lag_ms: 0 }, u64::from(seed));
        Self { sim, port, store: Store::default(), fault_percent: 0, delay_ms: 1_000, state, events: Vec::new() }
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        below(&mut self.state, bound)
    }

    fn strikes(&mut self) -> bool {
        self.below(100) < self.fault_percent
    }

    pub fn observer(&self) -> Observer {
        let mut options = ObserverOptions::default();
        options.endpoints = vec![client_url(self.sim.cluster().voters().next().unwrap().id.0)];
        options.timeout_ms = Some(TIMEOUT_MS.into());
        if self.port.has_auth {
            (options.user, options.password) = (Some("root".into()), Some(PASSWORD.into()));
        }
        Observer::new(&options).unwrap()
    }

    pub fn begin(&self, goal: &Goal, adjust: impl FnOnce(&mut ApplierOptions)) -> Run {
        let mut options = ApplierOptions::default();
        options.timeout_ms = Some(60_000);
        adjust(&mut options);
        let applier = self.observer().applier(goal.clone(), options).unwrap();
        Run { applier, turn: ApplierTurn::default(), asked: Vec::new(), news: Vec::new(), ending: None }
    }

    pub fn look(&mut self, observer: &mut Observer) -> Evidence {
        let mut turn = observer.look(self.sim.now_ms().into());
        loop {
            if let Some(evidence) = turn.evidence {
                return evidence;
            }
            self.send(0, turn.calls);
            let replies = self.tick().into_iter().map(|(_, reply)| reply).collect();
            turn = observer.advance(self.sim.now_ms().into(), replies).unwrap();
        }
    }

    /// Lets drains ask side by side, each for one member and all under one name.
    pub fn reserve(&mut self, members: &[&str], lease_ms: u64) -> Vec<Verdict> {
        let begin = |member: &&str| {
            let mut drain = Drain::default();
            drain.members = vec![member.to_string()];
            self.observer().reservation(drain, "a drain", lease_ms, Default::default()).unwrap()
        };
        let mut reservations: Vec<_> = members.iter().map(begin).collect();
        let mut verdicts = vec![None; members.len()];
        while verdicts.contains(&None) {
            let replies = self.tick();
            for (at, reservation) in reservations.iter_mut().enumerate() {
                let own = replies.iter().filter(|(to, _)| *to == at).map(|(_, reply)| reply.clone()).collect();
                let turn = reservation.advance(self.sim.now_ms().into(), own).unwrap();
                self.send(at, turn.calls);
                verdicts[at] = turn.verdict;
            }
        }
        verdicts.into_iter().flatten().collect()
    }

    /// Lets the runs go on side by side until all have ended, or `stop` holds. Every plan is confirmed.
    pub fn drive(&mut self, runs: &mut [Run], stop: impl Fn(&[Run]) -> bool) {
        while runs.iter().any(|run| run.ending.is_none()) && !stop(runs) {
            let (replies, now) = (self.tick(), u64::from(self.sim.now_ms()));
            for (at, run) in runs.iter_mut().enumerate().filter(|(_, run)| run.ending.is_none()) {
                let own: Vec<_> = replies.iter().filter(|(to, _)| *to == at).map(|(_, reply)| reply.clone()).collect();
                run.turn = match run.turn.to_confirm.take() {
                    Some(plan) => {
                        run.asked.push(plan);
                        run.applier.confirm(now, true)
                    }
                    None if own.is_empty() && now < run.turn.wake_at_ms => continue,
                    None => run.applier.advance(now, own).unwrap(),
                };
                assert!(run.turn.calls.is_empty() || run.turn.progress.is_empty(), "a call would wait behind news");
                self.send(at, run.turn.calls.clone());
                run.turn.progress.iter().for_each(|news| self.hear(news));
                run.news.append(&mut run.turn.progress);
                run.ending = run.turn.ending.take();
            }
        }
    }

    pub fn finish(&mut self, run: Run) -> (Ending, Run) {
        let mut runs = [run];
        self.drive(&mut runs, |_| false);
        let [run] = runs;
        (run.ending.clone().unwrap(), run)
    }

    /// The members that the operator has been told to stop, and has yet to.
    pub fn due_stops(&self) -> Vec<MemberId> {
        let due = |(_, event): &(u32, Event)| match event {
            Event::Work(step) if matches!(step.action, inspect::Action::SwapBinary | inspect::Action::Restart) => {
                step.member_id
            }
            _ => None,
        };
        self.events.iter().filter_map(due).collect()
    }

    /// Holds each piece of news to the simulator's truth.
    fn hear(&mut self, news: &Progress) {
        let Some(step) = &news.step else { return };
        match (news.stage, step.action) {
            (Stage::Yours, _) => {
                self.events.push((self.sim.now_ms() + self.delay_ms, Event::Work(Box::new(step.clone()))));
                assert!(self.due_stops().len() <= 1, "two members are to be stopped at once");
            }
            (Stage::Withdrawn, _) => {
                self.events.retain(|(_, event)| !matches!(event, Event::Work(due) if due.member_id == step.member_id));
            }
            (Stage::Accepted, inspect::Action::Remove) => {
                assert!(self.sim.cluster().is_removed(step.member_id.unwrap()))
            }
            (Stage::Accepted, inspect::Action::Promote) => {
                assert!(self.sim.cluster().configuration().is_voter(step.member_id.unwrap()));
            }
            (Stage::Accepted, inspect::Action::AddLearner) => {
                let url = format!("http://{}.example.test:2380", step.member.as_ref().unwrap());
                assert!(self.sim.cluster().peer_urls().contains(&url.as_str()));
            }
            _ => {}
        }
    }

    fn send(&mut self, run: usize, calls: Vec<Call>) {
        calls.into_iter().for_each(|call| self.post(Event::Call(run, call)));
    }

    fn post(&mut self, event: Event) {
        let delay = if self.strikes() { self.below(3 * TIMEOUT_MS) } else { 0 };
        if !self.strikes() {
            self.events.push((self.sim.now_ms() + delay, event));
        }
    }

    fn tick(&mut self) -> Vec<(usize, CallReply)> {
        let now = self.sim.now_ms() + STEP_MS;
        self.sim.advance_to(now).unwrap();
        let mut replies = Vec::new();
        while let Some(at) = self.events.iter().position(|(due_ms, _)| *due_ms <= now) {
            match self.events.remove(at).1 {
                Event::Reply(run, reply) => replies.push((run, reply)),
                Event::Work(step) => self.work(&step),
                Event::Call(run, call) => {
                    let result = self.port.serve(&mut self.sim, &mut self.store, &call);
                    for _ in 0..1 + usize::from(self.strikes()) {
                        let result = if self.strikes() { self.garble(result.clone()) } else { result.clone() };
                        self.post(Event::Reply(run, CallReply::new(call.id, result)));
                    }
                }
            }
        }
        replies
    }

    fn garble(&mut self, result: CallResult) -> CallResult {
        let page = |status| CallResult::Http { status, body: "<html>It works</html>".into() };
        match (self.below(5), result) {
            (0, _) => page(200),
            (1, _) => page(504),
            (2, _) => CallResult::Grpc { code: 14, message: "error reading from server: EOF".into(), body: Vec::new() },
            (3, CallResult::Grpc { code, message, mut body }) => {
                body.pop();
                CallResult::Grpc { code, message, body }
            }
            (3, CallResult::Http { status, body }) => CallResult::Http { status, body: body[..body.len() / 2].into() },
            _ => {
                let body = (0..self.below(40)).map(|_| self.below(256) as u8).collect();
                CallResult::Grpc { code: 0, message: String::new(), body }
            }
        }
    }

    /// A member that only seemed to be down runs already, and a removed one may have ended by itself.
    fn work(&mut self, step: &Step) {
        let id = step.member_id.unwrap();
        let _ = self.sim.act(match step.action {
            inspect::Action::Start => Action::Start { id },
            inspect::Action::Stop => Action::Crash { id },
            inspect::Action::Restart => Action::Restart { id },
            _ => Action::SwapBinary { id, version: step.version.clone().unwrap() },
        });
    }
}
