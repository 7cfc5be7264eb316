//! The C library. Each module uses only those before it, and `include/roster.h` is generated from them in this order.
#![allow(non_camel_case_types, reason = "types are spelled as in the header")]

#[cfg(all(panic = "abort", not(roster_guest)))]
compile_error!("the C library turns a panic into an error, so panics must unwind");

mod pointer;

mod layout;

mod convert;

mod numbers;

mod values;

mod host;

mod error;

mod handles;

mod rules;

mod operations;

mod advice;

#[cfg(roster_guest)]
mod guest;

#[test]
fn modules_use_only_those_before_them() {
    let modules = include_str!("lib.rs").lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'));
    let mut earlier = Vec::new();
    for module in modules {
        let source = std::fs::read_to_string(format!("{}/src/{module}.rs", env!("CARGO_MANIFEST_DIR"))).unwrap();
        for path in source.split("crate::").skip(1) {
            assert!(earlier.iter().any(|name| path.starts_with(name)), "{module} uses {:?}", path.lines().next());
        }
        earlier.push(module);
    }
}
