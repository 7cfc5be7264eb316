//! Runs [`roster_fuzz::archive`] under libFuzzer.
#![no_main]

roster_fuzz::target!(archive);
