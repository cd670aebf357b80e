//! Files as they really come: mutated, oddly named or saved on another system. And outputs that cannot be written.

mod mutations;
mod names;
mod outputs;
mod playback;
mod saved;
#[path = "../support/mod.rs"]
mod support;
mod targets;
