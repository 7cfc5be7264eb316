//! Runs [`roster_fuzz::directory`] under libFuzzer.
#![no_main]

roster_fuzz::target!(directory);
