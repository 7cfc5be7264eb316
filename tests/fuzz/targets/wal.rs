//! Runs [`roster_fuzz::wal`] under libFuzzer.
#![no_main]

roster_fuzz::target!(wal);
