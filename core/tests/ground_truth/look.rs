//! What etcdctl or the gateway would show of a simulated cluster, in the layout of real recordings.

use raft_roster::inspect::{Evidence, Reply, Request, Response, read_reply, read_text};
use raft_roster::sim::{NodeState, NodeView, Simulation};
use raft_roster::{Member, MemberId};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde_json::{Value, json};

const CLUSTER_ID: u64 = 0xc1;
/// The age past which a live reply must count for nothing.
const MAX_AGE_MS: u32 = 10_000;

/// What each running node would answer at one time.
pub struct Moment {
    at_ms: u32,
    running: Vec<MemberId>,
    accounts: Vec<Account>,
}

struct Account {
    node: NodeView,
    members: Vec<Member>,
    /// etcd reports the term of the last entry that it has applied, and not Raft's own.
    applied_term: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    /// Every member was asked, just now.
    None,
    /// Some members were not asked, or could not be reached from where the operator is.
    Partial,
    /// All of it is from an earlier moment.
    Stale,
    /// Some of it is from an earlier moment.
    Mixed,
}

pub struct Look {
    pub flaw: Flaw,
    pub evidence: Evidence,
    /// The paste or the replies, to show beside a wrong answer.
    pub text: String,
    /// Whether a member would now answer otherwise than it did, and the answer does not show itself to be too old.
    pub is_outdated: bool,
    /// Whether the list is not that of the members that have applied the most.
    pub has_old_list: bool,
    /// Whether every member was asked just now, and the list is from one that has all that was committed.
    pub is_whole: bool,
    /// Whether a member that runs gave no answer.
    pub misses_a_runner: bool,
}

/// An endpoint that was asked, how long ago, and who answered.
type Visit<'a> = (String, u32, Option<&'a Account>);

impl Moment {
    pub fn of(sim: &Simulation) -> Self {
        let mut nodes = sim.view().nodes;
        nodes.retain(|node| node.state == NodeState::Running);
        let running = nodes.iter().map(|node| node.id).collect();
        let accounts = nodes.into_iter().filter_map(|node| {
            let own = sim.node(node.id).unwrap();
            let applied = own.log.iter().find(|entry| entry.index >= node.commit_index);
            // etcd serves clients only once it has published its client URLs.
            own.members.iter().find(|member| member.id == node.id && !member.client_urls.is_empty())?;
            Some(Account { applied_term: applied.map_or(node.term, |entry| entry.term), members: own.members, node })
        });
        Self { at_ms: sim.now_ms(), running, accounts: accounts.collect() }
    }

    fn account(&self, id: MemberId) -> Option<&Account> {
        self.accounts.iter().find(|account| account.node.id == id)
    }

    fn newest<T: Ord>(&self, of: impl Fn(&NodeView) -> T) -> Option<T> {
        self.accounts.iter().map(|account| of(&account.node)).max()
    }

    /// What a member says, but for how far its log has come.
    fn gist(&self, id: MemberId) -> Option<(Option<MemberId>, u64, &[Member])> {
        self.account(id).map(|account| (account.node.leader, account.applied_term, account.members.as_slice()))
    }
}

impl Look {
    /// There is none if no member answers.
    pub fn take(moments: &[Moment], flaw: Flaw, dice: &mut StdRng) -> Option<Self> {
        let (now, then) = (moments.last()?, moments.choose(dice)?);
        let when = |dice: &mut StdRng| match flaw {
            Flaw::Stale => then,
            Flaw::Mixed if dice.r#gen() => then,
            _ => now,
        };
        let listed_at = when(dice);
        let lister = listed_at.accounts.choose(dice)?;
        let mut visits: Vec<Visit> = Vec::new();
        let mut misses_a_runner = false;
        let mut has_changed = listed_at.gist(lister.node.id) != now.gist(lister.node.id);
        for member in &lister.members {
            let moment = when(dice);
            let is_missed = flaw == Flaw::Partial && dice.gen_ratio(1, 3);
            let is_skipped = is_missed && (member.id == lister.node.id || dice.r#gen());
            let account = moment.account(member.id).filter(|_| !is_missed);
            misses_a_runner |= account.is_none() && now.running.contains(&member.id);
            has_changed |= moment.gist(member.id) != now.gist(member.id);
            if let Some(url) = member.client_urls.first().filter(|_| !is_skipped) {
                visits.push((url.clone(), now.at_ms - moment.at_ms, account));
            }
        }

        let is_live = dice.gen_ratio(1, 3);
        let (evidence, text) = match is_live {
            true => live(&visits),
            false => pasted(&visits, [simple, json].choose(dice)?(lister, &visits)),
        };
        let is_outdated = has_changed && !(is_live && now.at_ms - then.at_ms > MAX_AGE_MS);
        let has_old_list = lister.node.membership_index < now.newest(|node| node.membership_index).flatten();
        let is_whole = flaw == Flaw::None && Some(lister.node.commit_index) == now.newest(|node| node.commit_index);
        Some(Self { flaw, evidence, text, is_outdated, has_old_list, is_whole, misses_a_runner })
    }
}

impl Account {
    fn is_learner(&self) -> bool {
        self.members.iter().any(|member| member.id == self.node.id && member.is_learner)
    }

    fn errors(&self) -> Vec<&str> {
        self.node.leader.map_or(vec!["etcdserver: no leader"], |_| Vec::new())
    }

    fn header(&self) -> Value {
        let revision = 1 + self.node.writes.unwrap();
        json!({"cluster_id": CLUSTER_ID, "member_id": self.node.id.0, "revision": revision, "raft_term": self.applied_term})
    }

    fn member_list(&self) -> Value {
        let members = self.members.iter().map(|member| {
            json!({
                "ID": member.id.0, "name": member.name, "peerURLs": member.peer_urls,
                "clientURLs": member.client_urls, "isLearner": member.is_learner,
            })
        });
        json!({"header": self.header(), "members": members.collect::<Value>()})
    }

    fn status(&self) -> Value {
        let NodeView { binary_version, leader, commit_index, .. } = &self.node;
        let mut status = json!({
            "header": self.header(), "version": binary_version, "dbSize": 20480, "raftTerm": self.applied_term,
            "raftIndex": commit_index, "raftAppliedIndex": commit_index, "isLearner": self.is_learner(),
        });
        match leader {
            Some(id) => status["leader"] = id.0.into(),
            None => status["errors"] = self.errors().into(),
        }
        status
    }
}

fn answers<'a>(visits: &'a [Visit]) -> impl Iterator<Item = (&'a String, &'a Account)> {
    visits.iter().filter_map(|(url, _, account)| Some((url, (*account)?)))
}

/// The table has the same columns.
fn simple(lister: &Account, visits: &[Visit]) -> String {
    let members = lister.members.iter().map(|Member { id, name, peer_urls, client_urls, is_learner, .. }| {
        let state = if name.is_empty() { "unstarted" } else { "started" };
        format!("{id}, {state}, {name}, {}, {}, {is_learner}\n", peer_urls.join(","), client_urls.join(","))
    });
    let statuses = answers(visits).map(|(url, account)| {
        let NodeView { id, binary_version, leader, commit_index: index, .. } = &account.node;
        let (leads, learns, term) = (*leader == Some(*id), account.is_learner(), account.applied_term);
        let errors = account.errors().concat();
        format!("{url}, {id}, {binary_version}, 20 kB, {leads}, {learns}, {term}, {index}, {index}, {errors}\n")
    });
    members.chain(statuses).collect()
}

fn json(lister: &Account, visits: &[Visit]) -> String {
    let statuses: Vec<Value> =
        answers(visits).map(|(url, own)| json!({"Endpoint": url, "Status": own.status()})).collect();
    let statuses = if statuses.is_empty() { String::new() } else { Value::from(statuses).to_string() };
    format!("{}\n{statuses}\n", lister.member_list())
}

fn pasted(visits: &[Visit], mut text: String) -> (Evidence, String) {
    for (url, ..) in visits.iter().filter(|(.., account)| account.is_none()) {
        text += &format!("Failed to get the status of endpoint {url} (context deadline exceeded)\n");
    }
    (read_text("paste", text.as_bytes()).unwrap(), text)
}

fn live(visits: &[Visit]) -> (Evidence, String) {
    let (mut evidence, mut text) = (Evidence::default(), String::new());
    for (url, age_ms, account) in visits {
        let versions =
            |node: &NodeView| json!({"etcdserver": node.binary_version, "etcdcluster": node.cluster_version});
        text += &format!("\n{url}, {age_ms} ms ago: {}", account.map(Account::status).unwrap_or_default());
        for (request, body) in [
            (Request::MemberList, account.map(Account::member_list)),
            (Request::Status, account.map(Account::status)),
            (Request::Version, account.map(|account| versions(&account.node))),
        ] {
            let response = match body {
                Some(body) => Response::Http { status: 200, body: body.to_string(), cluster_id_header: None },
                None => Response::Failed { error: "Connection refused".into() },
            };
            evidence.merge(read_reply(&Reply::new(url, request, (*age_ms).into(), response)));
        }
    }
    (evidence, text)
}
