//! The operations of the `sinew` command, from input files to output files.

mod batch;
mod bone_map;
mod build;
mod check;
mod convert;
mod diff;
mod fits;
mod init;
mod manifest;
mod map;
mod pack;
mod pair;
mod preview;
mod rebind;
mod retarget;
mod written;

pub use batch::{BatchOptions, BatchReport, PairReport, Replacement, retarget};
pub use bone_map::pack_bone_map;
pub use build::*;
#[allow(unused_imports)]
pub use check::*;
pub use convert::convert;
#[allow(unused_imports)]
pub use diff::*;
pub use fits::{FileFit, FitsReport, fits};
#[allow(unused_imports)]
pub use init::*;
pub use map::map;
pub use pack::pack;
#[allow(unused_imports)]
pub use pair::*;
#[allow(unused_imports)]
pub use preview::*;
pub use rebind::rebind;
pub use retarget::MotionReport;
pub use written::Written;
