//! Runs [`roster_fuzz::backend`] under libFuzzer.
#![no_main]

roster_fuzz::target!(backend);
