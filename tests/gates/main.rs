//! `diff` and `check`, on faults that are planted in sound scenes.

mod check;
mod diff;
#[path = "../fbx_export/scenes.rs"]
mod scenes;
#[path = "../support/mod.rs"]
mod support;
