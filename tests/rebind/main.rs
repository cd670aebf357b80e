//! An outfit that was made for a body belongs where it was modelled, however it was exported.

mod command;
mod exports;
mod extra_bones;
mod outfit;
#[path = "../support/mod.rs"]
mod support;
