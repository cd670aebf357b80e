//! Paired animation: the runtime's selection, warping and playback, its file, and `sinew pair`.

mod bad_input;
mod command;
mod frozen;
