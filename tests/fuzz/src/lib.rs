//! Fuzz targets for every parser in the core, and for the command's unpacking of archives. See `docs/testing.md`.
//!
//! Each public module is a target. Its `run` panics on a fault, and says whether the input was accepted.
//! Its `seeds` are inputs made from the recordings of real clusters.

mod advice;
mod input;
mod recordings;
mod replica;

pub mod archive;
pub mod backend;
pub mod directory;
pub mod entries;
pub mod records;
pub mod settings;
pub mod snap;
pub mod snapshots;
pub mod text;
pub mod urls;
pub mod wal;

use std::alloc::System;
use std::fs;

use cap::Cap;

/// libFuzzer's own `-malloc_limit_mb` works only through a sanitizer.
#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, 128 << 20);

/// Makes a program of a target.
#[macro_export]
macro_rules! target {
    ($name:ident) => {
        libfuzzer_sys::fuzz_target!(init: $crate::sow(stringify!($name), $crate::$name::seeds()), |input: &[u8]| {
            $crate::$name::run(input);
        });
    };
}

/// Adds the seeds to a target's corpus.
pub fn sow(target: &str, seeds: Vec<Vec<u8>>) {
    let corpus = recordings::repository().join("target/fuzz/corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// A target whose seeds are refused, say for a checksum that is no longer repaired, would test next to nothing.
#[cfg(test)]
mod seeds_are_accepted {
    macro_rules! tests {
        ($($name:ident)*) => {$(
            #[test]
            fn $name() {
                let seeds = crate::$name::seeds();
                let accepted = seeds.iter().filter(|seed| crate::$name::run(seed)).count();
                assert!(accepted * 2 > seeds.len(), "only {accepted} of {}", seeds.len());
            }
        )*};
    }

    tests!(archive backend directory entries records settings snap snapshots text urls wal);
}
