//! `diff` and `check` as gates: files in, exit codes out.

mod check;
mod diff;
