//! What a reader's evidence goes on to.

use raft_roster::inspect::{
    AdviceOptions, Answer, Evidence, Goal, JoinOptions, JoinSettings, PlanOptions, Question, check, check_join, plan,
    status,
};

const NEW_URL: &str = "http://newcomer:2380";

/// Asks for one piece of advice. Any may be refused, and none may contradict itself.
pub fn ask(evidence: &Evidence, choice: u8) {
    let members = evidence.lists.first().map_or(&[][..], |list| &list.members);
    let subject = members.get(usize::from(choice >> 5) % members.len().max(1));
    let member = subject.map_or("m1".into(), |member| member.id.to_string());
    let (peer_urls, newcomer) = (vec![NEW_URL.into()], format!("new={NEW_URL}"));
    let mut options = PlanOptions::default();
    options.advice.assume_up = choice & 16 != 0;

    let question = |question| ask_whether(evidence, &question, &options.advice);
    let goal = |goal| drop(plan(evidence, &goal, &options));
    match choice % 16 {
        0 => question(Question::Add { peer_urls, is_learner: false }),
        1 => question(Question::Add { peer_urls, is_learner: true }),
        2 => question(Question::Remove { member }),
        3 => question(Question::Promote { member }),
        4 => question(Question::Update { member, peer_urls }),
        5 => question(Question::Stop { members: vec![member] }),
        6 => question(Question::Downgrade { version: "3.5".into() }),
        7 => goal(Goal::Replace { member, newcomer }),
        8 => goal(Goal::Remove { member }),
        9 => goal(Goal::Version { version: "3.7".into() }),
        10 => goal(Goal::Version { version: "3.5.21".into() }),
        11 => {
            let urls = subject.map_or(NEW_URL.into(), |member| member.peer_urls.join(","));
            let args = ["--initial-cluster-state=existing".into(), format!("--initial-advertise-peer-urls={urls}")];
            drop(check_join(evidence, &JoinSettings::from_args(args), &JoinOptions::default()));
        }
        // The bindings hold evidence as JSON.
        12 => {
            assert_eq!(serde_json::from_slice::<Evidence>(&serde_json::to_vec(evidence).unwrap()).unwrap(), *evidence)
        }
        _ => drop(status(evidence, &options.advice)),
    }
}

fn ask_whether(evidence: &Evidence, question: &Question, options: &AdviceOptions) {
    let Ok(verdict) = check(evidence, question, options) else { return };
    if verdict.answer == Answer::Fine {
        assert!(verdict.safe == Some(true) && verdict.etcd_accepts != Some(false), "{verdict:?}");
    }
    if verdict.safe == Some(true) {
        assert!(verdict.after.iter().all(|votes| votes.has_quorum == Some(true)), "{verdict:?}");
    }
}
