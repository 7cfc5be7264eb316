//! What the evidence shows, and whether a change is safe.
//!
//! A [`picture`] reconciles the evidence. [`status`] describes it, and [`check`] tries a question
//! on each of the [`worlds`] that it allows.

pub(crate) mod acceptance;
pub(crate) mod check;
pub(crate) mod finding;
pub(crate) mod fitness;
pub(crate) mod health;
pub(crate) mod lists;
pub(crate) mod options;
pub(crate) mod picture;
mod releases;
pub(crate) mod resolve;
pub(crate) mod rivals;
pub(crate) mod safety;
pub(crate) mod spelling;
pub(crate) mod status;
mod stores;
pub(crate) mod votes;
pub(crate) mod words;
pub(crate) mod worlds;
