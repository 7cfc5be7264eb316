//! The `roster` command, and the etcd client under it. They move bytes and print; every judgement is the core's.
//!
//! This library exists so that the Python package can share the code. It is no promised API.
#![forbid(unsafe_code)]

pub mod client;
mod command;

pub use command::{definition, exit, run};
