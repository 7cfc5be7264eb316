//! Runs [`roster_fuzz::records`] under libFuzzer.
#![no_main]

roster_fuzz::target!(records);
