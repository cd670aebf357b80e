//! The operations of the `sinew` command, from input files to output files.

mod convert;
mod pack;
mod retarget;

pub use convert::*;
pub use pack::*;
pub use retarget::*;
