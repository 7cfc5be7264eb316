//! Plans for incidents from the field, as `docs/planning.md` describes them.
#![cfg(feature = "inspect")]

#[path = "../notation/mod.rs"]
mod notation;
mod outline;

mod assumptions;
mod commands;
mod declared;
mod goals;
mod kubernetes;
mod members;
mod obstacles;
mod recover;
mod recovery;
mod routine;
mod settings;
mod versions;
