//! The `roster` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_resolvers();
    ExitCode::from(roster_cli::run(std::env::args_os().skip(1)))
}

/// A static glibc would load the modules that `nsswitch.conf` names, which may be of another glibc, and crash in them.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
fn use_built_in_resolvers() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    // SAFETY: both strings are static and end in a zero, and no other thread has been started.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}
