//! What the evidence shows, and whether a change is safe.
#![allow(dead_code, reason = "the reports that use the picture come next")]

pub(crate) mod finding;
pub(crate) mod health;
pub(crate) mod lists;
pub(crate) mod options;
pub(crate) mod picture;
pub(crate) mod resolve;
pub(crate) mod spelling;
pub(crate) mod words;
