//! The fifth stage: from replies and the time to the next request to send, or step to take.
//!
//! [`observer`] looks at a running cluster, and [`applier`] takes it to a goal. Both send through a [`session`], which
//! knows of tokens, protocols and time limits. [`rpc`] has etcd's messages, and [`call`] what crosses to the host.
//! [`claim`] takes and keeps the lock, and [`tenure`] says what that means for a run. A [`reservation`] holds it
//! for a drain.

pub(crate) mod applier;
pub(crate) mod applier_options;
pub(crate) mod backup;
pub(crate) mod call;
mod claim;
mod endpoint;
mod lock_rpc;
mod mandate;
mod metrics;
pub(crate) mod observer;
pub(crate) mod premise;
pub(crate) mod progress;
mod requests;
pub(crate) mod reservation;
mod rpc;
mod session;
mod tenure;

/// How long a look may be acted on. An answer that has waited longer for a slow endpoint is asked for again.
const FRESH_MS: u64 = 2_000;
