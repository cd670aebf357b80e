//! Reads FBX, glTF, VRM and BVH into a [`Scene`], and writes them.

pub mod export;
pub mod import;

pub use sinew_core::{Diagnostic, Error, Mention, Result, Scene, Setting, Warned, glam, model};
