//! The operations of the `sinew` command, from input files to output files.

mod build;
mod convert;
mod manifest;
mod pack;
mod rebind;
mod retarget;
mod written;

pub use build::{BuildReport, CharacterReport, ClipSourceReport, build};
pub use convert::convert;
pub use pack::pack;
pub use rebind::rebind;
pub use retarget::*;
pub use written::Written;
