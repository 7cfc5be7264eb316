//! What the watcher has last seen, as the pages that it serves.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use raft_roster::inspect::{Answer, Cause, Certificate, StatusReport};

use crate::command::metrics::{Labels, Metrics};
use crate::command::page::harmless;
use crate::command::parts::name_of;

/// A look has three phases and a login, each of which may wait out a request. This leaves room for two looks.
const REQUESTS_IN_TWO_LOOKS: u32 = 8;

/// Its clones share their state.
#[derive(Clone)]
pub(super) struct Board {
    /// The age at which a look no longer says anything about now.
    stale_after: Duration,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    last: Option<(StatusReport, Instant)>,
    certificates: Vec<Certificate>,
    holds: BTreeMap<Labels, u64>,
    repairs: BTreeMap<Labels, u64>,
    looks: u64,
    errors: u64,
}

impl Board {
    pub(super) fn new(interval: Duration, request: Duration, hook: Option<Duration>) -> Self {
        let waits = [interval, interval, request.saturating_mul(REQUESTS_IN_TWO_LOOKS), hook.unwrap_or_default()];
        Self { stale_after: waits.into_iter().fold(Duration::ZERO, Duration::saturating_add), state: Arc::default() }
    }

    pub(super) fn note_status(&self, report: &StatusReport) {
        let mut state = self.state();
        state.last = Some((report.clone(), Instant::now()));
        state.looks += 1;
    }

    pub(super) fn note_certificates(&self, certificates: &[Certificate]) {
        self.state().certificates = certificates.into();
    }

    pub(super) fn note_holds(&self, causes: &[Cause]) {
        let mut state = self.state();
        state.holds.clear();
        causes.iter().for_each(|cause| *state.holds.entry(vec![("code", name_of(cause.code))]).or_default() += 1);
    }

    pub(super) fn count_repair(&self, kind: String, result: &str) {
        *self.state().repairs.entry(vec![("kind", kind), ("result", result.into())]).or_default() += 1;
    }

    pub(super) fn count_error(&self) {
        self.state().errors += 1;
    }

    /// The cluster's own metrics are left out once they are stale, so that old news cannot pass for good news.
    pub(super) fn metrics(&self) -> String {
        let state = self.state();
        let mut metrics = self.fresh(&state).map(|report| Metrics::of(report, &state.certificates)).unwrap_or_default();
        let age = state.last.as_ref().map(|(_, at)| (Vec::new(), at.elapsed().as_secs_f64()));
        metrics.add("watch_look_age_seconds", "The time since the watcher last polled the cluster.", age);
        metrics.add("watch_looks_total", "How often the watcher has polled.", [(Vec::new(), state.looks)]);
        metrics.add(
            "watch_errors_total",
            "How often reading a file or logging in failed.",
            [(Vec::new(), state.errors)],
        );
        metrics.add("repair_holds", "How many repairs are held back for this reason.", state.holds.clone());
        let failed = state.repairs.iter().filter(|(labels, _)| labels.iter().any(|(_, value)| value == "failed"));
        // This one is there from the start, so that the first failure shows as a rise.
        metrics.add(
            "repair_failures_total",
            "How many repairs have failed.",
            [(Vec::new(), failed.map(|it| it.1).sum::<u64>())],
        );
        metrics.add("repairs_total", "How many repairs have ended with this result.", state.repairs.clone());
        metrics.0
    }

    /// Whether the cluster is known to be fine, and the page that says why.
    pub(super) fn health(&self) -> (bool, String) {
        let state = self.state();
        let Some(report) = self.fresh(&state) else {
            return (false, "unknown: The watcher has not polled the cluster recently.\n".into());
        };
        let findings =
            report.findings.iter().map(|it| format!("{} {}: {}", name_of(it.severity), name_of(it.code), it.message));
        let lines = [format!("{}: {}", name_of(report.answer), report.summary)].into_iter().chain(findings);
        (report.answer == Answer::Fine, lines.map(|line| harmless(&line) + "\n").collect())
    }

    fn fresh<'a>(&self, state: &'a State) -> Option<&'a StatusReport> {
        state.last.as_ref().filter(|(_, at)| at.elapsed() < self.stale_after).map(|(report, _)| report)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
