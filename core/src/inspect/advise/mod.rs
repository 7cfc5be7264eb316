//! The third stage: from an assessment to findings, verdicts and join checks.
//!
//! Every reason is a value with a code, and the sentences that reports carry are made from those values.

pub(crate) mod acceptance;
pub(crate) mod assumptions;
pub(crate) mod check;
pub(crate) mod codes;
mod declare;
pub(crate) mod drain;
pub(crate) mod expectations;
pub(crate) mod finding;
pub(crate) mod findings;
pub(crate) mod join;
mod loopback;
pub(crate) mod obstacles;
pub(crate) mod question;
pub(crate) mod reasons;
pub(crate) mod refusals;
pub(crate) mod safety;
pub(crate) mod shell;
pub(crate) mod status;
