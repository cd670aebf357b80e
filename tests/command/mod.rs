//! `skeleton`, `inspect`, `convert` and `build`, run as users run them.

mod build;
mod convert;
mod describe;
mod diagnostics;
mod manual;
