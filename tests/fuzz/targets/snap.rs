//! Runs [`roster_fuzz::snap`] under libFuzzer.
#![no_main]

roster_fuzz::target!(snap);
