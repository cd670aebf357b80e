//! Paired animation: the runtime's selection, warping and playback, and its file.

mod file;
mod playback;
mod select;
mod warp;
