//! Runs [`roster_fuzz::snapshots`] under libFuzzer.
#![no_main]

roster_fuzz::target!(snapshots);
