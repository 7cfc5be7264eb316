//! Asks about one scene in every way, and holds each answer to what then happens.

use raft_roster::inspect::{
    AdviceOptions, Answer, Cause, FindingCode, Goal, PlanOptions, Question, check, plan, status,
};
use raft_roster::sim::{Action, Outlook, due_action};
use raft_roster::{Change, Member, MemberId, Observations};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde::Serialize;

use crate::look::{Flaw, Look};
use crate::scene::{Scene, trouble};
use crate::tally::Tally;

const LOOKS: [(Flaw, usize); 4] = [(Flaw::None, 3), (Flaw::Partial, 5), (Flaw::Stale, 2), (Flaw::Mixed, 5)];

struct Trial<'a> {
    seed: u64,
    scene: Scene,
    tally: &'a mut Tally,
}

pub fn run(seed: u64, tally: &mut Tally) {
    let dice = &mut StdRng::seed_from_u64(seed);
    let mut trial = Trial { seed, scene: Scene::new(dice), tally };
    let questions = questions(&trial.scene, dice);
    let others: Vec<Action> = (0..6).map(|_| trouble(&trial.scene.sim, dice)).collect();
    questions.iter().map(|(_, action)| action).chain(&others).for_each(|action| trial.judge(action));
    if !trial.scene.is_etcd() {
        return;
    }
    let goals = goals(&trial.scene, dice);
    for flaw in LOOKS.into_iter().flat_map(|(flaw, times)| std::iter::repeat_n(flaw, times)) {
        let Some(look) = Look::take(&trial.scene.moments, flaw, dice) else { continue };
        trial.status(&look);
        questions.iter().for_each(|(question, action)| trial.check(&look, question, action));
        goals.iter().for_each(|goal| trial.plan(&look, goal));
    }
}

fn named(member: &Member) -> String {
    format!("0x{}", member.id)
}

/// Each with the action that carries it out.
fn questions(scene: &Scene, dice: &mut StdRng) -> Vec<(Question, Action)> {
    let add = |member: Member| {
        let question = Question::Add { peer_urls: member.peer_urls.clone(), is_learner: member.is_learner };
        (question, Change::Add { member }.into())
    };
    let mut questions = vec![add(scene.sim.next_member()), add(scene.sim.next_member().learner())];
    for member in scene.sim.cluster().members().choose_multiple(dice, 4) {
        let id = member.id;
        questions.push((Question::Stop { members: vec![named(member)] }, Action::Crash { id }));
        questions.push((Question::Remove { member: named(member) }, Change::Remove { id }.into()));
        if member.is_learner {
            questions.push((Question::Promote { member: named(member) }, Change::Promote { id }.into()));
        }
    }
    questions
}

fn goals(scene: &Scene, dice: &mut StdRng) -> [Goal; 2] {
    let [member, other] = [(); 2].map(|()| named(scene.sim.cluster().members().choose(dice).unwrap()));
    [Goal::Remove { member }, Goal::Replace { member: other, newcomer: "new=http://new.example.test:2380".into() }]
}

impl Trial<'_> {
    /// The simulator knows its own state, so no assumption excuses it.
    fn judge(&mut self, action: &Action) {
        // These are safe in that they take nothing away, with a quorum or without.
        if matches!(action, Action::Start { .. } | Action::Heal {}) {
            return;
        }
        let judgement = self.scene.sim.judge(action);
        self.tally.count("judgements");
        let restarts = matches!(action, Action::Restart { id } if !self.is_running(*id));
        if judgement.outlook == Outlook::Safe && !restarts {
            self.tally.count("judged safe");
            if !self.scene.commits_after(Some(action)) {
                self.fail("judged safe", format!("{action:?}\n{judgement:?}"));
            }
        }
    }

    fn is_running(&self, id: MemberId) -> bool {
        self.scene.sim.view().nodes.iter().any(|node| node.id == id && node.role.is_some())
    }

    fn status(&mut self, look: &Look) {
        let report = status(&look.evidence, &AdviceOptions::default()).unwrap();
        self.count(look, report.answer, &report.causes);
        let finds = |code| report.findings.iter().any(|finding| finding.code == code);
        // A status tells of the present, and promises nothing about a change that has yet to commit.
        if report.answer == Answer::Fine && !self.scene.has_change_in_flight() {
            self.hold(look, "said fine", None, true, &report);
        }
        if finds(FindingCode::QuorumLost) {
            self.hold(look, "said lost", None, false, &report);
        }
    }

    fn check(&mut self, look: &Look, question: &Question, action: &Action) {
        let verdict = match check(&look.evidence, question, &AdviceOptions::default()) {
            // An earlier moment may not list the member.
            Err(error) if error.code() == raft_roster::ErrorCode::NoSuchMember => return,
            verdict => verdict.unwrap(),
        };
        self.count(look, verdict.answer, &verdict.causes);
        if verdict.safe == Some(true) {
            self.hold(look, "said safe", Some(action), true, &verdict);
        }
    }

    fn plan(&mut self, look: &Look, goal: &Goal) {
        let plan = match plan(&look.evidence, goal, &PlanOptions::default()) {
            Err(error) if error.code() == raft_roster::ErrorCode::NoSuchMember => return,
            plan => plan.unwrap(),
        };
        self.count(look, plan.answer, &plan.causes);
        let action = due_action(&plan, &Observations::default().with_leader(MemberId(1)));
        // A start is a cure, and promises nothing.
        if let Some(action) = action.filter(|action| !matches!(action, Action::Start { .. })) {
            self.hold(look, "planned a step", Some(&action), true, &plan);
        }
        if plan.recovery.is_some() {
            self.hold(look, "said lost", None, false, &plan);
        }
    }

    fn count(&mut self, look: &Look, answer: Answer, causes: &[Cause]) {
        self.tally.count("verdicts");
        let is_clear = look.is_whole && self.scene.is_steady;
        if is_clear {
            self.tally.count("verdicts, steady and whole");
        }
        assert_eq!(causes.is_empty(), answer == Answer::Fine, "seed {}: {causes:?}", self.seed);
        if answer == Answer::Unknown {
            self.tally.count("unknown");
            if is_clear {
                self.tally.count("unknown, steady and whole");
                self.tally.count(format!("unknown, steady and whole, for {:?}", causes[0].code));
            }
        }
    }

    /// A wrong answer is excused only by an assumption that it lists, and that is known here to be broken.
    fn hold(&mut self, look: &Look, claim: &str, action: Option<&Action>, commits: bool, answer: &impl Serialize) {
        self.tally.count(claim);
        if self.scene.commits_after(action) == commits {
            return;
        }
        let answer = serde_json::to_value(answer).unwrap();
        let listed = answer["assumed"].as_array().into_iter().flatten().filter_map(|it| it["code"].as_str());
        match listed.into_iter().find(|code| self.is_broken(code, look)) {
            Some(code) => self.tally.count(format!("{claim}, wrongly, having assumed {code}")),
            None => {
                self.fail(claim, format!("{action:?}\n{:?} evidence: {}\n{}", look.flaw, look.text, answer["assumed"]))
            }
        }
    }

    fn is_broken(&self, assumption: &str, look: &Look) -> bool {
        match assumption {
            "health-is-current" => look.is_outdated || !self.scene.has_settled(),
            "peers-connected" => self.scene.has_cut_between_followers(),
            "followers-are-heard" => self.scene.has_unheard_follower(),
            "no-change-pending" => self.scene.has_change_in_flight(),
            "list-is-current" => look.has_old_list,
            "learner-in-touch" => self.scene.has_cut_off_learner(),
            "members-down" => look.misses_a_runner,
            _ => false,
        }
    }

    fn fail(&mut self, claim: &str, detail: String) {
        self.tally.count(format!("{claim}, WRONGLY"));
        let (sim, seed) = (&self.scene.sim, self.seed);
        let run = serde_json::to_string(sim.run()).unwrap();
        self.tally.wrong.push(format!("Seed {seed} {claim}, wrongly, at {} ms of {run}\n{detail}", sim.now_ms()));
    }
}
