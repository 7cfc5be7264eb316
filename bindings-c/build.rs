//! Names the shared library as it is installed, so that programs record the ABI version and not a build path.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("macos") => println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libroster.0.dylib"),
        // WebAssembly's is "unknown".
        Ok("windows" | "unknown") => {}
        _ => println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libroster.so.0"),
    }
    println!("cargo::rerun-if-changed=build.rs");
}
