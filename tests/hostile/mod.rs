//! Files as they really come: mutated, oddly named or saved on another system. And outputs that cannot be written.

mod mutations;
mod names;
mod outputs;
mod saved;
mod targets;

// The fuzzer takes `targets` too, and puts its own `playback` beside it.
use support::playback;
