//! Runs [`roster_fuzz::entries`] under libFuzzer.
#![no_main]

roster_fuzz::target!(entries);
