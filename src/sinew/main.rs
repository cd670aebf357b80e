//! The `sinew` command.

// A foreign interface, which declares nothing: it only picks the library to link. `build.rs` says why.
#[cfg(static_cxx_runtime)]
#[allow(unsafe_code)]
#[link(name = "stdc++", kind = "static")]
unsafe extern "C" {}

#[global_allocator]
static ALLOCATOR: sinew::cli::Allocator = sinew::cli::Allocator;

fn main() -> std::process::ExitCode {
    sinew::cli::run(std::env::args_os().collect(), None)
}
