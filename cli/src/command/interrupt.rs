//! Ctrl-C and SIGTERM. They end the process at once, unless a run has orders to withdraw or a lock to release first.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::time::Duration;
use std::{panic, process, thread};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{Failure, Result, complain};

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static PENDING: AtomicI32 = AtomicI32::new(0);

/// Without a listener the signals still end the process, so a failure to start one is no error.
pub(super) fn listen() {
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
    thread::spawn(move || {
        for signal in &mut signals {
            let is_second = PENDING.swap(signal, SeqCst) != 0;
            if is_second || !IS_DEFERRED.load(SeqCst) {
                process::exit(report(signal).into());
            }
        }
    });
}

/// Says whether a first signal is to wait for [`check`], which must then be called often.
pub(super) fn defer(is_deferred: bool) {
    IS_DEFERRED.store(is_deferred, SeqCst);
}

/// Gives the result of work that cannot be interrupted, such as a read, unless a signal comes first.
pub(super) fn wait_for<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let worker = thread::spawn(work);
    while !worker.is_finished() {
        check()?;
        thread::sleep(Duration::from_millis(20));
    }
    Ok(worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
}

pub(super) fn check() -> Result<()> {
    match PENDING.load(SeqCst) {
        0 => Ok(()),
        signal => Err(Failure::Signal(signal)),
    }
}

/// Says that the signal has ended the command, and gives the exit code that a shell would.
pub(super) fn report(signal: i32) -> u8 {
    complain(if signal == SIGINT { "interrupted" } else { "terminated" });
    128 + signal as u8
}
