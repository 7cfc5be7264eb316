//! A `Cluster` with no Raft and no storage. The recorded answers of real etcd are in the shared scenarios.

#[allow(dead_code, reason = "each test binary uses a part")]
#[path = "../common/demo.rs"]
mod demo;

mod etcd_guards;
mod guards;
mod joining;
mod rules;
mod state;
mod validation;
mod version_numbers;
mod versions;
