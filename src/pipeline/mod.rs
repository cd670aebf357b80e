//! The operations of the `sinew` command, from input files to output files.

mod batch;
mod bone_map;
mod build;
mod convert;
mod fits;
mod manifest;
mod map;
mod pack;
mod rebind;
mod retarget;
mod written;

pub use batch::{BatchOptions, BatchReport, PairReport, Replacement, retarget};
pub use bone_map::pack_bone_map;
pub use build::{BuildReport, CharacterReport, ClipSourceReport, LookReport, build};
pub use convert::convert;
pub use fits::{FileFit, FitsReport, fits};
pub use map::map;
pub use pack::pack;
pub use rebind::rebind;
pub use retarget::MotionReport;
pub use written::Written;
