//! Gets one answer to each request, whatever the network does: it logs in, finds the protocol, and keeps the time.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::FRESH_MS;
use super::call::{Call, CallMethod, CallReply, CallResult};
use super::rpc::{Answer, Protocol, Rpc, is_served_by_grpc};
use crate::inspect::read::errors::Failure;
use crate::inspect::read::evidence::Note;
use crate::{Error, Result};

pub(super) const AUTH_IS_OFF: &str = "authentication is not enabled";
pub(super) const LOGIN_REFUSED: &str = "authentication failed";
/// The token has expired or was forgotten in a restart, the users have changed, or authentication has been turned on.
const NEEDS_LOGIN: [&str; 3] = [UNKNOWN_TOKEN, "revision of auth store is old", "user name is empty"];
const UNKNOWN_TOKEN: &str = "invalid auth token";
/// A member knows a simple token only once it has applied the login, and may be asked before that. Another login would
/// run the same race, so for this long a new token is sent again, after each pause.
const NEW_TOKEN_MS: u64 = 1_000;
const TOKEN_PAUSE_MS: u64 = 50;

/// A request that has ended.
#[derive(Clone)]
pub(super) struct Ended {
    pub(super) endpoint: String,
    pub(super) rpc: Rpc,
    pub(super) sent_ms: u64,
    pub(super) ended_ms: u64,
    pub(super) answer: Answer,
}

/// A request that is under way, or waits for a token.
#[derive(Clone)]
struct Exchange {
    endpoint: String,
    rpc: Rpc,
    sent_ms: u64,
    protocol: Protocol,
    token: Option<String>,
    /// How etcd turned it away for want of a good token. It gets one more try.
    turned_away: Option<Answer>,
}

#[derive(Clone, Default)]
pub(super) struct Session {
    /// The request that logs in, if there is a user.
    login: Option<Rpc>,
    timeout_ms: u64,
    token: Option<String>,
    token_since_ms: u64,
    /// The endpoints that may be given the password.
    pub(super) trusted: Vec<String>,
    /// What logging in has shown.
    pub(super) auth_enabled: Option<bool>,
    /// The endpoints at which gRPC has failed in this round.
    gateways: Vec<String>,
    /// Those at which it has been served. A later failure there is the request's own, as when it waits for a quorum.
    grpc_servers: BTreeSet<String>,
    /// Where the present attempt to log in has failed, and whether for the password.
    failed_logins: BTreeMap<String, bool>,
    last_id: u32,
    under_way: BTreeMap<u32, Exchange>,
    awaiting_token: Vec<Exchange>,
    /// The requests whose member did not know the new token yet, and when each is sent again.
    paused: Vec<(u64, Exchange)>,
    calls: Vec<Call>,
    ended: Vec<Ended>,
}

impl Session {
    pub(super) fn new(login: Option<Rpc>, timeout_ms: u64) -> Self {
        Self { login, timeout_ms, ..Self::default() }
    }

    /// Forgets what is under way, and logs in if there is no token.
    ///
    /// gRPC is tried afresh in each round, since it also fails at a member that is restarting.
    pub(super) fn begin_round(&mut self, now_ms: u64) {
        self.under_way.clear();
        self.awaiting_token.clear();
        self.paused.clear();
        self.calls.clear();
        self.forget_failures();
        if self.token.is_none() {
            self.log_in(now_ms);
        }
    }

    pub(super) fn forget_failures(&mut self) {
        self.gateways.clear();
        self.grpc_servers.clear();
        self.failed_logins.clear();
    }

    /// A second session as the same user. Its calls are numbered far from those of this one.
    pub(super) fn fork(&self) -> Self {
        let (token, last_id) = (self.token.clone(), self.last_id.wrapping_add(1 << 30));
        Self { token, token_since_ms: self.token_since_ms, last_id, ..Self::new(self.login.clone(), self.timeout_ms) }
    }

    pub(super) fn ask(&mut self, now_ms: u64, endpoint: &str, rpc: Rpc) {
        let (endpoint, protocol) = (endpoint.into(), Protocol::Grpc);
        self.dispatch(now_ms, Exchange { endpoint, rpc, sent_ms: now_ms, protocol, token: None, turned_away: None });
    }

    /// Takes the host's replies, and gives the requests that have ended. It fails if the password is refused.
    pub(super) fn advance(&mut self, now_ms: u64, replies: Vec<CallReply>) -> Result<Vec<Ended>> {
        for CallReply { id, result } in replies {
            match self.under_way.remove(&id) {
                Some(exchange)
                    if wants_gateway(&exchange, &result) && !self.grpc_servers.contains(&exchange.endpoint) =>
                {
                    self.gateways.push(exchange.endpoint.clone());
                    self.send(now_ms, exchange);
                }
                Some(exchange) => {
                    self.grpc_servers.extend(is_served_by_grpc(&result).then(|| exchange.endpoint.clone()));
                    self.settle(now_ms, exchange, result)?;
                }
                None => {}
            }
        }
        while let Some((&id, _)) = self.under_way.iter().find(|(_, exchange)| self.deadline(exchange) <= now_ms)
            && let Some(exchange) = self.under_way.remove(&id)
        {
            let error = format!("no answer within {} s", self.timeout_ms as f64 / 1000.0);
            self.settle(now_ms, exchange, CallResult::Failed { error })?;
        }
        for (_, exchange) in Vec::from_iter(self.paused.extract_if(.., |(until_ms, _)| *until_ms <= now_ms)) {
            self.dispatch(now_ms, exchange);
        }
        Ok(mem::take(&mut self.ended))
    }

    /// A gRPC call with an empty message, whose replies the host reads itself.
    pub(super) fn stream(&self, endpoint: String, path: &str) -> Call {
        let (token, timeout_ms) = (self.token.clone(), self.timeout_ms);
        Call { id: 0, endpoint, method: CallMethod::Grpc, path: path.into(), body: Vec::new(), token, timeout_ms }
    }

    pub(super) fn take_calls(&mut self) -> Vec<Call> {
        mem::take(&mut self.calls)
    }

    /// When the next request runs out of time or is sent again, or `None` if none is under way.
    pub(super) fn wake_at_ms(&self) -> Option<u64> {
        self.under_way.values().map(|exchange| self.deadline(exchange)).chain(self.paused.iter().map(|it| it.0)).min()
    }

    pub(super) fn can_log_in(&self) -> bool {
        self.login.is_some()
    }

    pub(super) fn uses_gateway(&self, endpoint: &str) -> bool {
        self.gateways.iter().any(|gateway| gateway == endpoint)
    }

    /// The server's own words are left out, since they could repeat the request.
    pub(super) fn notes(&self) -> impl Iterator<Item = Note> {
        let message = "Logging in failed at this endpoint. Only a voter that has a quorum accepts a login.";
        self.failed_logins.keys().map(|endpoint| Note { source: endpoint.clone(), message: message.into() })
    }

    fn deadline(&self, exchange: &Exchange) -> u64 {
        exchange.sent_ms.saturating_add(self.timeout_ms)
    }

    fn is_logging_in(&self) -> bool {
        self.under_way.values().any(|exchange| matches!(exchange.rpc, Rpc::Authenticate { .. }))
    }

    /// A token from any voter is good on every member, even on a learner, which gives none itself.
    fn log_in(&mut self, now_ms: u64) {
        let Some(login) = self.login.clone() else { return };
        self.token = None;
        self.failed_logins.clear();
        for endpoint in self.trusted.clone() {
            self.ask(now_ms, &endpoint, login.clone());
        }
    }

    fn dispatch(&mut self, now_ms: u64, exchange: Exchange) {
        if self.is_logging_in() && !exchange.rpc.is_login() {
            return self.awaiting_token.push(exchange);
        }
        match exchange.turned_away.clone() {
            Some(answer) if exchange.rpc.is_step() && now_ms.saturating_sub(exchange.sent_ms) > FRESH_MS => {
                self.end(now_ms, exchange, answer);
            }
            _ => self.send(now_ms, Exchange { sent_ms: now_ms, ..exchange }),
        }
    }

    fn send(&mut self, now_ms: u64, mut exchange: Exchange) {
        exchange.protocol = if self.uses_gateway(&exchange.endpoint) { Protocol::Gateway } else { Protocol::Grpc };
        exchange.token = self.token.clone().filter(|_| !exchange.rpc.is_login());
        let (method, path, body) = exchange.rpc.encode(exchange.protocol);
        let (endpoint, token) = (exchange.endpoint.clone(), exchange.token.clone());
        let timeout_ms = self.deadline(&exchange).saturating_sub(now_ms);
        self.last_id = self.last_id.wrapping_add(1);
        self.calls.push(Call { id: self.last_id, endpoint, method, path, body, token, timeout_ms });
        self.under_way.insert(self.last_id, exchange);
    }

    fn settle(&mut self, now_ms: u64, mut exchange: Exchange, result: CallResult) -> Result<()> {
        let answer = exchange.rpc.decode(result);
        if matches!(exchange.rpc, Rpc::Authenticate { .. }) {
            return self.settle_login(now_ms, exchange.endpoint, &answer);
        }
        // Any request may be the first to show this: before 3.4.42 and 3.5.28, only a change checks the token.
        let may_get_token = self.can_log_in() && (self.failed_logins.is_empty() || self.is_logging_in());
        let has_new_token =
            exchange.token == self.token && exchange.sent_ms < self.token_since_ms.saturating_add(NEW_TOKEN_MS);
        if has_new_token && self.token.is_some() && answer.is_refused_with(UNKNOWN_TOKEN) && !exchange.rpc.is_step() {
            self.paused.push((now_ms.saturating_add(TOKEN_PAUSE_MS), exchange));
        } else if may_get_token && exchange.turned_away.is_none() && needs_login(&answer) {
            if !self.is_logging_in() && exchange.token == self.token {
                self.log_in(now_ms);
            }
            exchange.turned_away = Some(answer);
            self.dispatch(now_ms, exchange);
        } else {
            self.end(now_ms, exchange, answer);
        }
        Ok(())
    }

    fn settle_login(&mut self, now_ms: u64, endpoint: String, answer: &Answer) -> Result<()> {
        (self.token, self.token_since_ms) = (answer.token(), now_ms);
        if self.token.is_some() || answer.is_refused_with(AUTH_IS_OFF) {
            self.auth_enabled = Some(self.token.is_some());
            self.failed_logins.clear();
            self.under_way.retain(|_, exchange| !matches!(exchange.rpc, Rpc::Authenticate { .. }));
        } else {
            self.failed_logins.insert(endpoint, answer.is_refused_with(LOGIN_REFUSED));
        }
        if self.is_logging_in() {
            return Ok(());
        }
        if let Some((endpoint, _)) = self.failed_logins.iter().find(|&(_, &is_refused)| is_refused) {
            return Err(Error::LoginRefused { endpoint: endpoint.clone() });
        }
        for exchange in mem::take(&mut self.awaiting_token) {
            self.dispatch(now_ms, exchange);
        }
        Ok(())
    }

    fn end(&mut self, now_ms: u64, exchange: Exchange, answer: Answer) {
        let Exchange { endpoint, rpc, sent_ms, .. } = exchange;
        self.ended.push(Ended { endpoint, rpc, sent_ms, ended_ms: now_ms, answer });
    }
}

pub(super) fn needs_login(answer: &Answer) -> bool {
    NEEDS_LOGIN.iter().any(|words| answer.is_refused_with(words))
}

/// Whether something listens there that may speak only HTTP. A step is never sent a second way.
fn wants_gateway(exchange: &Exchange, result: &CallResult) -> bool {
    let cause = match result {
        CallResult::Failed { error } | CallResult::Grpc { message: error, .. } => Failure::named_in(error),
        CallResult::Http { .. } => None,
    };
    let was_grpc = exchange.protocol == Protocol::Grpc && !matches!(exchange.rpc, Rpc::Version | Rpc::Metrics);
    let would_fail_alike = matches!(cause, Some(Failure::Silence | Failure::Tls));
    was_grpc && !exchange.rpc.is_step() && !is_served_by_grpc(result) && !would_fail_alike
}
