//! The C library. `include/roster.h` is generated from these modules, in this order.
//!
//! Only `ffi` touches a pointer. The others convert values and call the core.
#![allow(non_camel_case_types, reason = "types are spelled as in the header")]

#[cfg(panic = "abort")]
compile_error!("the C library turns a panic into an error, so panics must unwind");

mod ffi;

mod convert;

mod error;

mod rules;

mod member;

mod change;

mod entry;

mod storage;

mod cluster;

mod guard;

mod outcome;

mod machine;

mod replay;

mod files;

mod evidence;

mod advice;

mod join;

mod plan;
