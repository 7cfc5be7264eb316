//! Runs [`roster_fuzz::text`] under libFuzzer.
#![no_main]

roster_fuzz::target!(text);
