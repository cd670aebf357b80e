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

pub use batch::{BatchOptions, BatchPair, BatchReport, Replacement, retarget};
pub use bone_map::pack_bone_map;
pub use build::{
    BuildOptions, BuildProgress, BuildReport, BuildSystem, JobList, JobReport, JobStatus, ListedJob, build, build_job,
    list_jobs, watch, write_build_file,
};
pub use check::{CheckReport, FileCheck, check};
pub use convert::convert;
pub use diff::diff;
pub use fits::{FileFit, FitsReport, fits};
pub use init::{DraftedCharacter, InitReport, init};
pub use manifest::manifest_schema;
pub use map::{MapOptions, map};
pub use pack::pack;
pub use pair::pair;
pub use preview::preview;
pub use rebind::{RebindOptions, rebind};
pub use retarget::MotionReport;
pub use written::Written;

/// A value with some of its fields changed. The other crates' options and reports may gain fields, so they cannot be
/// written as literals here.
fn amended<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}
