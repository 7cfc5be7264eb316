//! Runs [`roster_fuzz::urls`] under libFuzzer.
#![no_main]

roster_fuzz::target!(urls);
