//! Makes FBX files, in ASCII and binary, with the traits that a test wants.

pub mod builder;
pub mod encoding;
