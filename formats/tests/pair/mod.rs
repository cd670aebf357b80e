//! Paired animation: the runtime's selection, warping and playback, its file, and `sinew pair`.

mod file;
mod playback;
mod select;
mod warp;
