//! The operations of the `sinew` command, from input files to output files.

mod convert;
mod pack;
mod rebind;
mod retarget;
mod written;

pub use convert::convert;
pub use pack::*;
pub use rebind::rebind;
pub use retarget::*;
pub use written::Written;
