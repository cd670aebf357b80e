//! Finds out whether the command can link the C++ runtime statically.
//!
//! meshoptimizer needs three of its symbols, and loading the shared library for them takes a tenth of a short
//! conversion. Some Linux distributions ship the static one apart from the compiler.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src/sinew/build.rs");
    println!("cargo::rustc-check-cfg=cfg(static_cxx_runtime)");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_native_linux = variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("-linux-gnu");
    if is_native_linux && env::var_os("CARGO_FEATURE_MESHOPT").is_some() && has_static_runtime() {
        println!("cargo::rustc-cfg=static_cxx_runtime");
    }
}

/// The linker's driver prints a whole path only for a file that it finds.
fn has_static_runtime() -> bool {
    let linker = env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    let found = Command::new(linker).arg("-print-file-name=libstdc++.a").output();
    found.is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_absolute())
}
