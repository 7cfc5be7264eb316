//! The host of the core's observer and applier: it keeps their clock and sends their calls.

mod connection;
mod run;
pub(crate) mod srv;
mod tls;
mod transport;
mod validity;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fmt, io, process};

use raft_roster::inspect::{
    AdviceOptions, ApplierOptions, Drain, Ending, Evidence, Goal, Observer, ObserverOptions, Plan, Progress,
    StatusReport, Verdict, snapshot_piece,
};

use self::connection::Dialer;
use self::run::Run;
pub use self::tls::TlsOptions;
use self::transport::Transport;

/// Why a client cannot go on.
#[derive(Debug)]
pub enum Error {
    /// An option is malformed, or etcd has refused the password.
    Core(raft_roster::Error),
    /// A file cannot be read.
    File(PathBuf, io::Error),
    /// The system has no means left to wait for sockets.
    System(io::Error),
    /// No whole snapshot has come, for this reason.
    Snapshot(String),
}

impl From<raft_roster::Error> for Error {
    fn from(error: raft_roster::Error) -> Self {
        Self::Core(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Core(error) => error.fmt(f),
            Self::File(path, error) => write!(f, "cannot read '{}': {error}", path.display()),
            Self::System(error) => error.fmt(f),
            Self::Snapshot(why) => f.write_str(why),
        }
    }
}

impl std::error::Error for Error {}

/// Whoever has a plan carried out. An error from any method ends the run.
pub trait Operator {
    /// What its methods fail with.
    type Error: From<Error>;

    /// Is called ten times a second while the run waits.
    fn tick(&mut self) -> Result<(), Self::Error>;

    /// Says whether to carry out the plan.
    fn confirm(&mut self, plan: &Plan) -> Result<bool, Self::Error>;

    /// Hears a piece of news.
    fn hear(&mut self, progress: &Progress) -> Result<(), Self::Error>;

    /// Sees the cluster after each look.
    fn see(&mut self, _status: &StatusReport) {}
}

/// Asks an etcd cluster about itself, and changes it. It holds no connection between calls.
pub struct Client {
    observer: Mutex<Observer>,
    dialer: Dialer,
    tls: TlsOptions,
}

impl Client {
    /// A `dial_timeout` is for each connection, and comes on top of the time for each request, as in etcdctl.
    pub fn new(mut options: ObserverOptions, tls: &TlsOptions, dial_timeout: Option<Duration>) -> Result<Self, Error> {
        options.use_tls = tls.is_given();
        options.timeout_ms = options.timeout_ms.map(|ms| ms.saturating_add(dial_timeout.map_or(0, milliseconds)));
        let observer = Observer::new(&options)?;
        let is_encrypted = |url: &String| url.starts_with("https:") || url.starts_with("unixs:");
        let needs_tls = tls.key.is_some() || tls.is_given() || observer.endpoints().iter().any(is_encrypted);
        let loaded = needs_tls.then(|| tls.load()).transpose()?;
        let dialer = Dialer { tls: loaded, timeout: dial_timeout, shown: Default::default(), epoch: Instant::now() };
        Ok(Self { observer: Mutex::new(observer), dialer, tls: tls.clone() })
    }

    /// Reads the certificates' files again. If that fails, it goes on with those that it has.
    pub(crate) fn reload_tls(&mut self) -> Result<(), Error> {
        if let Some(loaded) = &mut self.dialer.tls {
            *loaded = self.tls.load()?;
        }
        Ok(())
    }

    /// The endpoints given, and then those that the members listed when they were last asked.
    pub fn endpoints(&self) -> Vec<String> {
        self.observer().endpoints()
    }

    /// Looks at the cluster once. `tick` is called ten times a second meanwhile, and an error from it ends the look.
    pub fn ask<E: From<Error>>(&self, mut tick: impl FnMut() -> Result<(), E>) -> Result<Evidence, E> {
        let mut observer = self.observer().clone();
        let mut transport = Transport::new(&self.dialer)?;
        let mut turn = observer.look(transport.now_ms());
        loop {
            if let Some(mut evidence) = turn.evidence {
                evidence.certificates = self.dialer.shown.take();
                evidence.certificates.extend(self.dialer.tls.iter().flat_map(|tls| tls.certificates()));
                *self.observer() = observer;
                return Ok(evidence);
            }
            let replies = transport.exchange(turn.calls, turn.wake_at_ms, &mut tick)?;
            turn = observer.advance(transport.now_ms(), replies).map_err(Error::Core)?;
        }
    }

    /// Takes the cluster to a goal. However the run ends, the operator hears of any order that no longer stands, and
    /// the lock is released. The lock is renewed however long the operator takes over a question or a piece of news.
    pub fn apply<O: Operator>(
        &self,
        goal: Goal,
        options: ApplierOptions,
        operator: &mut O,
    ) -> Result<Ending, O::Error> {
        let applier = self.observer().applier(goal, options).map_err(Error::Core)?;
        let mut run = Run { applier, transport: Transport::new(&self.dialer)? };
        let ending = run.drive(operator);
        if ending.is_err() {
            run.give_up(operator);
        }
        *self.observer() = run.applier.observer().clone();
        ending
    }

    /// Asks whether a drain is safe and, if it is, leaves the lock held for it for this long.
    pub fn reserve(&self, drain: Drain, options: AdviceOptions, holder: &str, lease_ms: u64) -> Result<Verdict, Error> {
        let mut reservation = self.observer().reservation(drain, holder, lease_ms, options)?;
        let (mut transport, mut replies) = (Transport::new(&self.dialer)?, Vec::new());
        loop {
            let turn = reservation.advance(transport.now_ms(), replies)?;
            if let Some(verdict) = turn.verdict {
                return Ok(verdict);
            }
            replies = transport.exchange_to_the_end(turn.calls, turn.wake_at_ms);
        }
    }

    /// Gives a snapshot to `keep`, piece by piece. A piece is empty when only time has passed.
    pub fn snapshot<E: From<Error>>(&self, mut keep: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        let evidence = self.ask(|| keep(&[]))?;
        let call = self.observer().snapshot_call(&evidence).map_err(Error::Core)?;
        let call = call.ok_or_else(|| Error::Snapshot("no voter with undamaged data answers".into()))?;
        Transport::new(&self.dialer)?.stream(&call, |message| keep(snapshot_piece(message).map_err(Error::Core)?))
    }

    fn observer(&self) -> MutexGuard<'_, Observer> {
        self.observer.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whole milliseconds, rounded up so that a short time does not become none.
pub fn milliseconds(duration: Duration) -> u64 {
    duration.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
}

/// A name under which to hold the lock. It tells others where to find this process, and no other run has it.
pub fn unique_holder(work: &str) -> String {
    // Containers may share a host name and a process ID.
    let run = RandomState::new().hash_one(()) as u32;
    format!("{work} ({}, process {}, run {run:08x})", user_at_host(), process::id())
}

pub(crate) fn user_at_host() -> String {
    let user = env::var("USER").unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string());
    format!("{user:.32}@{}", rustix::system::uname().nodename().to_string_lossy())
}
