//! Seeded mutations of a file of each format, and names that mean something to a file system or a terminal.

mod mutations;
mod names;
mod playback;
#[path = "../support/mod.rs"]
mod support;
mod targets;
