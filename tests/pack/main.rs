//! `sinew pack`, the native files and the runtime that plays them.

mod bound;
mod command;
mod damage;
mod frame;
mod frozen;
mod options;
mod outfit;
#[path = "../hostile/playback.rs"]
mod playback;
mod round_trip;
mod runtime;
mod scenes;
mod skins;
#[path = "../support/mod.rs"]
mod support;
