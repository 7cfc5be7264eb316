//! The loop around one applier.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::thread;
use std::time::Duration;

use raft_roster::inspect::{Applier, ApplierTurn, Ending};

use super::transport::Transport;
use super::{Error, Operator};

/// Most news is heard sooner than this, and the lock needs no attention meanwhile.
const PATIENCE: Duration = Duration::from_millis(500);
const POLL_MS: u64 = 50;

pub(super) struct Run<'a> {
    pub(super) applier: Applier,
    pub(super) transport: Transport<'a>,
}

impl Run<'_> {
    pub(super) fn drive<O: Operator>(&mut self, operator: &mut O) -> Result<Ending, O::Error> {
        let mut turn = ApplierTurn::default();
        loop {
            turn.status.iter().for_each(|status| operator.see(status));
            turn.progress.iter().try_for_each(|progress| self.keeping_lock(|| operator.hear(progress)))?;
            turn = match (turn.ending, turn.to_confirm) {
                (Some(ending), _) => return Ok(ending),
                (_, Some(plan)) => {
                    let is_confirmed = self.keeping_lock(|| operator.confirm(&plan))?;
                    self.applier.confirm(self.transport.now_ms(), is_confirmed)
                }
                _ => {
                    let replies = self.transport.exchange(turn.calls, turn.wake_at_ms, &mut || operator.tick())?;
                    self.applier.advance(self.transport.now_ms(), replies).map_err(Error::Core)?
                }
            };
        }
    }

    /// The run has failed already, and that first error is the one to report.
    pub(super) fn give_up(&mut self, operator: &mut impl Operator) {
        let mut next = self.applier.give_up(self.transport.now_ms());
        while let Some(turn) = next {
            turn.progress.iter().for_each(|withdrawal| _ = operator.hear(withdrawal));
            if turn.ending.is_some() {
                return;
            }
            let replies = self.transport.exchange_to_the_end(turn.calls, turn.wake_at_ms);
            next = self.applier.advance(self.transport.now_ms(), replies).ok();
        }
    }

    /// Lets the operator work on this thread, while another renews the lock.
    fn keeping_lock<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let (working, is_working) = mpsc::channel();
        thread::scope(|scope| {
            // Without the thread the lock may lapse, and the run then says so.
            let _ = thread::Builder::new().spawn_scoped(scope, move || self.keep_lock(&is_working));
            let _working = working;
            work()
        })
    }

    fn keep_lock(&mut self, is_working: &Receiver<()>) {
        if is_working.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        let mut replies = Vec::new();
        while let Ok(turn) = self.applier.keep_lock(self.transport.now_ms(), replies) {
            replies = self.transport.exchange_to_the_end(turn.calls, self.transport.now_ms() + POLL_MS);
            if replies.is_empty() && is_working.try_recv() == Err(TryRecvError::Disconnected) {
                return;
            }
        }
    }
}
