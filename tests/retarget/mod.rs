//! Bone matching and retargeting.

mod command;
mod maps;
