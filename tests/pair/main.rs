//! Paired animation: the runtime's selection, warping and playback, its file, and `sinew pair`.

mod bad_input;
mod command;
mod file;
mod frozen;
#[path = "../hostile/playback.rs"]
mod hostile;
mod playback;
mod scenes;
mod select;
#[path = "../support/mod.rs"]
mod support;
mod warp;
