//! `sinew pack`, the native files and the runtime that plays them.

mod bound;
mod command;
mod damage;
mod frozen;
mod outfit;
mod round_trip;
mod runtime;
mod scenes;
#[path = "../support/mod.rs"]
mod support;
