//! Bone matching and retargeting.

mod command;
mod creatures;
mod feet;
mod maps;
mod matching;
mod options;
mod rigs;
mod roles;
#[path = "../support/mod.rs"]
mod support;
mod transfer;
