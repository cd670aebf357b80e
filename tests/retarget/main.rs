//! Bone matching and retargeting.

mod command;
mod creatures;
mod feet;
mod matching;
mod rigs;
mod roles;
#[path = "../support/mod.rs"]
mod support;
mod transfer;
