//! Plans for every small case, judged by models that share no code with the planner.
#![cfg(feature = "inspect")]

mod members;
mod versions;
