//! The C interface of [`sinew_formats`]. `include/sinew.h` is generated from it.
//!
//! # Safety
//! Every function has one contract. A pointer is null, or is valid for what its type and its count say. A handle
//! comes from this library and has not been freed. One that is not `const` is not in use on another thread, and is
//! not passed twice in one call.
// Exporting a symbol and taking C's word for a pointer are both unsafe, and are all that this crate does.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod boundary;
mod clip;
mod interaction;
mod locomotion;
mod matrices;
mod outfit;
mod playback;
mod pose;
mod posing;
mod retarget;
mod rig;
mod shape;
mod skin;
mod subset;
mod values;
mod warp;
