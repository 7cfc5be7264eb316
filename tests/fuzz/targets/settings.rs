//! Runs [`roster_fuzz::settings`] under libFuzzer.
#![no_main]

roster_fuzz::target!(settings);
