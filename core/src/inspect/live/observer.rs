//! One look at a running cluster: whom to ask, what to ask, and which answers are evidence.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::call::{Call, CallReply};
use super::lock_rpc::LockRpc;
use super::metrics::{Hearing, Page};
use super::rpc::Rpc;
use super::session::{AUTH_IS_OFF, Ended, LOGIN_REFUSED, Session};
use super::{FRESH_MS, endpoint};
use crate::inspect::assess::assess;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::read::errors::Failure;
use crate::inspect::read::evidence::{EndpointReport, Evidence, MemberList, Note};
use crate::inspect::read::lock::LOCK_KEY;
use crate::inspect::read::text::{Reply, Response, read_reply};
use crate::value::release::Behaviour;
use crate::{ClusterId, Error, MemberId, Result, Version};

const MOST_ENDPOINTS: usize = 48;
const DEFAULT_TIMEOUT_MS: u64 = 5_000;
const LONGEST_TIMEOUT_MS: u64 = 3_600_000;
/// Not `/health`: on 3.4, and on 3.5 with `--enable-v2`, it writes an entry to the log on which 3.6 would later panic.
const SURVEY: [Rpc; 3] = [Rpc::MemberList, Rpc::Status, Rpc::Version];
/// Without a quorum, any other read would hold up the look.
const READ_LOCK: Rpc = Rpc::Lock(LockRpc::Read { serializable: true });
/// From this release on, a status takes a user while authentication is on.
const STATUS_TAKES_USER: Version = Version::new(3, 6, 0);

/// Which cluster to look at, and as whom.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ObserverOptions {
    /// From 1 to 48 endpoints, as etcdctl takes them. They say which cluster is meant.
    pub endpoints: Vec<String>,
    /// Whether a Unix socket, and an endpoint without a scheme, are reached over TLS.
    pub use_tls: bool,
    /// The user to log in as. Without one, etcd takes the common name of the host's certificate.
    pub user: Option<String>,
    /// That user's password.
    pub password: Option<String>,
    /// How long each request may take. It is 5 seconds by default, and at most an hour.
    pub timeout_ms: Option<u64>,
    /// Whether to ask only the endpoints given, and not the client URLs that their cluster lists.
    pub no_discovery: bool,
    /// Whether to read `/metrics` for what no status says: the quota before 3.6, and whether the leader hears from a
    /// learner or from a member that does not answer us. Repair needs that.
    pub read_metrics: bool,
    /// Whether to read every member's `/metrics`, for the time at which it started and for its quota. An applier does
    /// so by itself if its goal needs that.
    pub read_start_times: bool,
}

impl fmt::Debug for ObserverOptions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("ObserverOptions").field("endpoints", &self.endpoints).finish_non_exhaustive()
    }
}

/// What an observer wants of its host now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ObserverTurn {
    /// The calls to send, side by side.
    pub calls: Vec<Call>,
    /// When to advance again if no reply has come by then.
    pub wake_at_ms: u64,
    /// What the look found, once it is over. An endpoint that did not answer is part of it.
    pub evidence: Option<Evidence>,
}

/// Looks at a running etcd cluster through a host that sends its calls.
///
/// Begin with `look`, and send the calls of each turn. Call `advance` whenever replies have come or the turn's
/// `wake_at_ms` has, until a turn holds the evidence. Times are milliseconds on any clock that never goes back.
///
/// It asks the endpoints given, and the client URLs that their cluster lists for one member alone, with the same scheme.
/// Between looks it keeps its token and those URLs, so it outlives the members that it was first given.
#[derive(Clone)]
pub struct Observer {
    pub(super) session: Session,
    named: Vec<String>,
    discovers: bool,
    /// The URLs that the last lists gave.
    listed: BTreeSet<String>,
    /// Those of them at which another cluster answered.
    foreign: BTreeSet<String>,
    /// The clusters that the named endpoints last answered for.
    meant: BTreeSet<ClusterId>,
    /// It is there if metrics are read.
    hearing: Option<Hearing>,
    pub(super) reads_start_times: bool,
    look: Look,
}

#[derive(Clone, Default)]
struct Look {
    phase: Phase,
    /// In the order in which they were first asked.
    visits: Vec<Visit>,
    listed: BTreeSet<String>,
    meant: BTreeSet<ClusterId>,
    /// The listed URLs that are not asked, each with the reason.
    unasked: BTreeMap<String, String>,
    /// The endpoint of the leader, if its metrics have been read.
    listener: Option<String>,
}

/// Each phase begins when every request of the one before has ended.
#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    Survey,
    FollowUp,
    Refresh,
    #[default]
    Over,
}

/// What one endpoint has answered.
#[derive(Clone)]
struct Visit {
    endpoint: String,
    answers: Vec<(Ended, Evidence)>,
}

impl Visit {
    fn answer(&self, rpc: &Rpc) -> Option<&(Ended, Evidence)> {
        self.answers.iter().find(|(ended, _)| ended.rpc == *rpc)
    }

    fn reports(&self) -> impl Iterator<Item = &EndpointReport> {
        self.answers.iter().flat_map(|(_, evidence)| &evidence.endpoints)
    }

    fn status(&self) -> Option<&EndpointReport> {
        self.reports().find(|report| report.is_status())
    }

    /// etcd checks the target of a downgrade before it checks for one in progress.
    fn probed_version(&self) -> Option<Version> {
        self.answers.iter().find_map(|(Ended { rpc, answer, .. }, _)| match rpc {
            Rpc::VersionProbe(line) if answer.is_success() || answer.is_refused_with("downgrade job in progress") => {
                Some(line.clone())
            }
            _ => None,
        })
    }

    /// The members that it lists.
    fn listed(&self) -> Vec<MemberId> {
        self.answers.iter().flat_map(|(_, evidence)| &evidence.lists).flat_map(|list| list.select(|_| true)).collect()
    }

    fn metrics(&self) -> Option<(&Ended, Page<'_>)> {
        let (ended, _) = self.answer(&Rpc::Metrics)?;
        Some((ended, Page::of(self.status()?.member_id?, &ended.answer)?))
    }

    fn cluster_id(&self) -> Option<ClusterId> {
        self.reports().find_map(|report| report.cluster_id)
    }
}

impl Observer {
    /// An observer that has yet to look. It fails if an option is malformed.
    pub fn new(options: &ObserverOptions) -> Result<Self> {
        let invalid = |reason: &str| Err(Error::InvalidArgument { reason: reason.into() });
        let mut named = Vec::new();
        for text in &options.endpoints {
            let endpoint = endpoint::spell(text, options.use_tls)?;
            if !named.contains(&endpoint) && named.len() <= MOST_ENDPOINTS {
                named.push(endpoint);
            }
        }
        if !(1..=MOST_ENDPOINTS).contains(&named.len()) {
            return invalid(&format!("there must be from 1 to {MOST_ENDPOINTS} endpoints"));
        }
        let timeout_ms = options.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS);
        if !(1..=LONGEST_TIMEOUT_MS).contains(&timeout_ms) {
            return invalid("the time limit of a request must be more than 0 and at most an hour");
        }
        let login = match (options.user.clone(), options.password.clone()) {
            (Some(name), Some(password)) => Some(Rpc::Authenticate { name, password }),
            (None, None) => None,
            _ => return invalid("a user and a password must be given together"),
        };
        let mut session = Session::new(login, timeout_ms);
        session.trusted.clone_from(&named);
        let (listed, foreign, meant, look) = Default::default();
        let hearing = options.read_metrics.then(Hearing::default);
        let (discovers, reads_start_times) = (!options.no_discovery, options.read_start_times);
        Ok(Self { session, named, discovers, listed, foreign, meant, hearing, reads_start_times, look })
    }

    /// The endpoints given, and then those that the members listed when they were last asked.
    pub fn endpoints(&self) -> Vec<String> {
        self.to_ask().filter(|&url| !self.foreign.contains(url)).cloned().collect()
    }

    /// Begins a look, and gives up any that is under way.
    pub fn look(&mut self, now_ms: u64) -> ObserverTurn {
        self.look = Look { phase: Phase::Survey, ..Look::default() };
        self.session.begin_round(now_ms);
        for endpoint in self.to_ask().cloned().collect::<Vec<_>>() {
            self.visit(now_ms, endpoint);
        }
        self.turn(now_ms)
    }

    /// Takes the replies that have come, if any. It fails if etcd refuses the password.
    pub fn advance(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<ObserverTurn> {
        for ended in self.session.advance(now_ms, replies)? {
            self.record(now_ms, ended);
        }
        while self.session.wake_at_ms().is_none() && self.look.phase != Phase::Over {
            self.look.phase = match self.look.phase {
                Phase::Survey => self.follow_up(now_ms),
                Phase::FollowUp => self.refresh(now_ms),
                Phase::Refresh | Phase::Over => self.conclude(),
            };
        }
        Ok(self.turn(now_ms))
    }

    /// Where the member answered in the last look. A URL of its own is better than one that may be a balancer's.
    pub(super) fn endpoint_of(&self, id: MemberId) -> Option<String> {
        let its = self.our_visits().filter(|visit| visit.reports().any(|report| report.member_id == Some(id)));
        its.min_by_key(|visit| !self.listed.contains(&visit.endpoint)).map(|visit| visit.endpoint.clone())
    }

    fn to_ask(&self) -> impl Iterator<Item = &String> {
        let found = self.listed.iter().filter(|url| !self.named.contains(url));
        self.named.iter().chain(found).take(MOST_ENDPOINTS)
    }

    fn turn(&mut self, now_ms: u64) -> ObserverTurn {
        ObserverTurn {
            calls: self.session.take_calls(),
            wake_at_ms: self.session.wake_at_ms().unwrap_or(now_ms),
            evidence: (self.look.phase == Phase::Over).then(|| self.evidence(now_ms)),
        }
    }

    fn visit(&mut self, now_ms: u64, endpoint: String) {
        SURVEY.into_iter().for_each(|rpc| self.session.ask(now_ms, &endpoint, rpc));
        self.look.visits.push(Visit { endpoint, answers: Vec::new() });
    }

    fn is_visited(&self, endpoint: &str) -> bool {
        self.look.visits.iter().any(|visit| visit.endpoint == endpoint)
    }

    fn is_meant(&self, id: Option<ClusterId>) -> bool {
        id.is_some_and(|id| if self.look.meant.is_empty() { &self.meant } else { &self.look.meant }.contains(&id))
    }

    /// Whether a listed URL has led into another cluster.
    fn is_foreign(&self, visit: &Visit) -> bool {
        !self.named.contains(&visit.endpoint) && visit.cluster_id().is_some() && !self.is_meant(visit.cluster_id())
    }

    fn our_visits(&self) -> impl Iterator<Item = &Visit> {
        self.look.visits.iter().filter(|visit| !self.is_foreign(visit))
    }

    fn record(&mut self, now_ms: u64, ended: Ended) {
        let evidence = read(&ended);
        let is_named = self.named.contains(&ended.endpoint);
        if is_named {
            self.look.meant.extend(evidence.endpoints.iter().filter_map(|report| report.cluster_id));
        }
        for list in &evidence.lists {
            if self.discovers && self.look.phase == Phase::Survey && (is_named || self.is_meant(list.cluster_id)) {
                self.discover(now_ms, list, endpoint::scheme(&ended.endpoint));
            }
        }
        if let Some(visit) = self.look.visits.iter_mut().find(|visit| visit.endpoint == ended.endpoint) {
            visit.answers.retain(|(earlier, _)| earlier.rpc != ended.rpc);
            visit.answers.push((ended, evidence));
        }
    }

    /// A listed member is asked as soon as it is known, so that one slow endpoint delays no other.
    fn discover(&mut self, now_ms: u64, list: &MemberList, scheme: &str) {
        let mut owners: BTreeMap<&String, BTreeSet<MemberId>> = BTreeMap::new();
        for member in &list.members {
            member.client_urls.iter().for_each(|url| _ = owners.entry(url).or_default().insert(member.id));
        }
        for (url, owners) in owners {
            let obstacle = if owners.len() > 1 {
                "several members share it, and any of them might answer".into()
            } else if endpoint::scheme(url) != scheme {
                format!("it does not use {scheme} as your endpoint does. To have it asked, give it as an endpoint")
            } else if endpoint::spell(url, false).ok().as_ref() != Some(url) {
                "it is not a plain host and port".into()
            } else if self.look.visits.len() >= MOST_ENDPOINTS && !self.is_visited(url) {
                format!("the limit is {MOST_ENDPOINTS} endpoints")
            } else {
                self.look.listed.insert(url.clone());
                if !self.is_visited(url) {
                    self.visit(now_ms, url.clone());
                }
                continue;
            };
            self.look.unasked.insert(url.clone(), obstacle);
        }
    }

    /// Asks what the survey has left open: whether authentication is on, who holds the lock, the cluster version, and
    /// whether the members' keys differ.
    fn follow_up(&mut self, now_ms: u64) -> Phase {
        let evidence = self.evidence(now_ms);
        let statuses: Vec<(String, EndpointReport)> =
            self.our_visits().filter_map(|visit| Some((visit.endpoint.clone(), visit.status()?.clone()))).collect();

        // A login takes a quorum, so it would hang at a member that has no leader.
        let leader = statuses.iter().find(|(_, status)| status.leader == status.member_id);
        if let Some((endpoint, _)) = leader.filter(|_| self.auth_enabled().is_none()) {
            self.session.ask(now_ms, endpoint, Rpc::AuthProbe);
        }

        let led =
            statuses.iter().filter(|(_, it)| it.leader.is_some_and(|id| id.0 != 0) && it.is_learner != Some(true));
        if let Some((endpoint, _)) = led.max_by_key(|(_, it)| (it.raft_term, it.leader == it.member_id)) {
            self.session.ask(now_ms, endpoint, READ_LOCK);
        }

        // The cluster version is that of the oldest binary, or one less until it has risen and during a downgrade.
        let has_downgrades = |status: &EndpointReport| {
            status.binary_version.as_ref().is_some_and(|release| Behaviour::DowngradeApi.is_in(release))
        };
        let is_led = |status: &EndpointReport| leader.is_some_and(|(_, leader)| leader.member_id == status.leader);
        let able = statuses.iter().filter(|(_, it)| has_downgrades(it) && is_led(it) && it.is_learner == Some(false));
        if evidence.endpoints.iter().all(|report| report.cluster_version.is_none())
            && let Some((endpoint, _)) = able.min_by_key(|(_, status)| status.leader != status.member_id)
            && let Some(oldest) = statuses.iter().filter_map(|(_, status)| status.binary_version.as_ref()).min()
        {
            for line in [oldest.line()].into_iter().chain(oldest.line_below()) {
                self.session.ask(now_ms, endpoint, Rpc::VersionProbe(line));
            }
        }

        // Hashing reads every key, so it is asked for only on suspicion, and at a revision that all have reached.
        let options = AdviceOptions { max_age_ms: Some(u64::MAX), ..AdviceOptions::default() };
        if assess(&evidence, &options).is_ok_and(|assessment| assessment.divergence.is_some_and(|it| !it.is_proven))
            && let Some(revision) = statuses.iter().filter_map(|(_, status)| status.revision.filter(|&r| r > 0)).min()
        {
            statuses.iter().for_each(|(endpoint, _)| self.session.ask(now_ms, endpoint, Rpc::HashKv { revision }));
        }
        Phase::FollowUp
    }

    fn refresh(&mut self, now_ms: u64) -> Phase {
        for visit in &self.look.visits {
            let surveyed = SURVEY.iter().filter_map(|rpc| visit.answer(rpc)).map(|(ended, _)| ended.ended_ms).max();
            if surveyed.is_some_and(|ended_ms| now_ms.saturating_sub(ended_ms) > FRESH_MS) {
                SURVEY.into_iter().for_each(|rpc| self.session.ask(now_ms, &visit.endpoint, rpc));
            }
        }
        if self.hearing.is_some() || self.reads_start_times {
            self.ask_for_metrics(now_ms);
        }
        Phase::Refresh
    }

    /// A page is large, so it is asked for only if it would say something new.
    fn ask_for_metrics(&mut self, now_ms: u64) {
        let statuses = || self.our_visits().filter_map(|visit| Some((visit, visit.status()?)));
        let follows = |id| statuses().any(|(_, it)| it.member_id == Some(id) && it.is_learner == Some(false));
        let is_wanted = |(visit, status): &(&Visit, &EndpointReport)| {
            self.reads_start_times
                || status.db_quota.is_none()
                || (status.leader == status.member_id && !visit.listed().into_iter().all(follows))
        };
        let endpoints: Vec<String> = statuses().filter(is_wanted).map(|(visit, _)| visit.endpoint.clone()).collect();
        endpoints.iter().for_each(|endpoint| self.session.ask(now_ms, endpoint, Rpc::Metrics));
    }

    fn listen_to_leader(&mut self) -> Option<String> {
        let leads = |visit: &&Visit| visit.status().is_some_and(|status| status.leader == status.member_id);
        let leaders = self.our_visits().filter(leads);
        let visit = leaders.max_by_key(|visit| (visit.status().map(|it| it.raft_term), visit.metrics().is_some()))?;
        if visit.answer(&Rpc::Metrics).is_none() {
            // Against old counts, a member that has just died would seem to be heard.
            self.hearing = self.hearing.as_ref().map(|_| Hearing::default());
            return None;
        }
        let ((ended, page), leader) = (visit.metrics()?, visit.status()?);
        let peers = Vec::from_iter(visit.listed().into_iter().filter(|&id| Some(id) != leader.member_id));
        let mut hearing = self.hearing.clone()?;
        hearing.note(leader, &page, &peers, (ended.sent_ms, ended.ended_ms));
        let endpoint = visit.endpoint.clone();
        self.hearing = Some(hearing);
        Some(endpoint)
    }

    fn conclude(&mut self) -> Phase {
        self.look.listener = self.listen_to_leader();
        if !self.look.meant.is_empty() {
            self.meant.clone_from(&self.look.meant);
        }
        if self.our_visits().any(|visit| visit.answers.iter().any(|(_, evidence)| !evidence.lists.is_empty())) {
            self.listed.clone_from(&self.look.listed);
        }
        let foreign = self.look.visits.iter().filter(|visit| self.is_foreign(visit));
        self.foreign = foreign.map(|visit| visit.endpoint.clone()).collect();
        // The password goes only where the caller sent it, and where this cluster has been seen to answer.
        let is_ours = |endpoint: &String| {
            self.session.trusted.contains(endpoint)
                || self.our_visits().any(|visit| visit.endpoint == *endpoint && visit.cluster_id().is_some())
        };
        self.session.trusted = self.endpoints().into_iter().filter(is_ours).collect();
        if self.auth_enabled() == Some(true) {
            // etcd logs a warning at each probe while authentication is on, so one is enough.
            self.session.auth_enabled = Some(true);
        }
        Phase::Over
    }

    fn auth_enabled(&self) -> Option<bool> {
        let shown_by = |visit: &Visit| {
            let probe = visit.answer(&Rpc::AuthProbe).map(|(ended, _)| &ended.answer);
            let is_denied = visit.reports().any(|report| report.failure() == Some(Failure::AccessDenied));
            if is_denied || probe.is_some_and(|answer| answer.is_refused_with(LOGIN_REFUSED)) {
                return Some(true);
            }
            // Through the gateway a certificate is no user, so that status was given to nobody.
            let release = visit.status().and_then(|status| status.binary_version.as_ref());
            let is_open = self.session.uses_gateway(&visit.endpoint) && release >= Some(&STATUS_TAKES_USER);
            (is_open || probe.is_some_and(|answer| answer.is_refused_with(AUTH_IS_OFF))).then_some(false)
        };
        self.session.auth_enabled.or_else(|| self.our_visits().filter_map(shown_by).max())
    }

    fn evidence(&self, now_ms: u64) -> Evidence {
        let mut all = Evidence::default();
        for visit in &self.look.visits {
            let hashes = visit.answers.iter().filter(|(ended, _)| matches!(ended.rpc, Rpc::HashKv { .. }));
            for (ended, evidence) in SURVEY.iter().filter_map(|rpc| visit.answer(rpc)).chain(hashes) {
                let error =
                    evidence.endpoints.iter().find(|report| report.answered != Some(true) || is_refusal(report));
                match (&ended.rpc, error) {
                    // Its status shows who has taken the address. Its list would outvote the cluster that is meant.
                    (rpc, _) if self.is_foreign(visit) && *rpc != Rpc::Status => {}
                    // A port that serves only gRPC has no such page.
                    (Rpc::Version, Some(_)) => {}
                    (Rpc::HashKv { .. }, Some(report)) => all.notes.push(Note {
                        source: visit.endpoint.clone(),
                        message: format!("This member's keys could not be hashed: {}.", report.errors.join("; ")),
                    }),
                    _ => all.merge(aged(evidence.clone(), ended, now_ms)),
                }
            }
        }
        let is_ours = |report: &&mut EndpointReport| report.is_status() && self.is_meant(report.cluster_id);
        for status in all.endpoints.iter_mut().filter(is_ours) {
            let visit = self.look.visits.iter().find(|visit| visit.endpoint == status.source);
            status.cluster_version = visit.and_then(Visit::probed_version);
            status.auth_enabled = self.auth_enabled();
            status.db_quota = status.db_quota.or_else(|| visit?.metrics()?.1.quota());
            status.started_at_ms = visit.and_then(|visit| visit.metrics()?.1.started_at_ms());
            status.defrag_count = visit.and_then(|visit| visit.metrics()?.1.defrag_count());
            if let Some(hearing) = self.hearing.as_ref().filter(|_| self.look.listener.as_ref() == Some(&status.source))
            {
                (status.heard_peers, status.silent_peers) = (hearing.peers(true), hearing.peers(false));
            }
        }

        for (Ended { endpoint, answer, .. }, _) in self.our_visits().filter_map(|visit| visit.answer(&READ_LOCK)) {
            all.lock = answer.reading().and_then(|reading| reading.lock);
            let message = answer.error().map(|error| format!("The lock could not be read at {endpoint}: {error}."));
            all.notes.extend(message.map(|message| Note { source: LOCK_KEY.into(), message }));
        }

        let unasked = self.look.unasked.iter().filter(|(url, _)| !self.is_visited(url));
        let note = |(url, why): (&String, _)| Note {
            source: url.clone(),
            message: format!("This URL was not asked, since {why}."),
        };
        all.notes.extend(self.session.notes().chain(unasked.map(note)));
        all
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Observer").field("endpoints", &self.endpoints()).finish_non_exhaustive()
    }
}

fn is_refusal(report: &EndpointReport) -> bool {
    !report.errors.is_empty() && !report.is_status()
}

fn read(ended: &Ended) -> Evidence {
    let Some(request) = ended.rpc.reader() else { return Evidence::default() };
    let mut response = ended.answer.0.clone();
    // Before 3.6 the reply does not say which revision was hashed.
    if let (Rpc::HashKv { revision }, Response::Http { body, .. }) = (&ended.rpc, &mut response)
        && let Ok(Value::Object(mut reply)) = serde_json::from_str(body)
    {
        reply.insert("hash_revision".into(), (*revision).into());
        *body = Value::Object(reply).to_string();
    }
    read_reply(&Reply::new(&ended.endpoint, request, 0, response))
}

/// Silence was observed until the end. An answer may date from the start.
fn aged(mut evidence: Evidence, ended: &Ended, now_ms: u64) -> Evidence {
    let as_of = if matches!(ended.answer.0, Response::Failed { .. }) { ended.ended_ms } else { ended.sent_ms };
    evidence.endpoints.iter_mut().for_each(|report| report.age_ms = Some(now_ms.saturating_sub(as_of)));
    evidence
}
