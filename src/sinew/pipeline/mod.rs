//! The operations of the `sinew` command, from input files to output files.

mod bone_map;
mod build;
mod character;
mod check;
mod clips;
mod convert;
mod dependencies;
mod diff;
mod fits;
#[cfg(feature = "preview")]
#[doc(hidden)]
pub mod in_memory;
mod init;
#[doc(hidden)]
pub mod json;
mod manifest;
mod map;
mod output_tag;
mod pack;
mod packed_set;
mod pair;
#[cfg(feature = "preview")]
mod preview;
#[doc(hidden)]
pub mod program;
mod rebind;
mod retarget;
mod written;

pub use bone_map::pack_bone_map;
pub use build::{
    BuildOptions, BuildProgress, BuildReport, BuildSystem, JobList, JobReport, JobStatus, ListedJob, build, build_job,
    list_jobs, watch, write_build_file,
};
pub use check::{CheckReport, FileCheck, check};
pub use clips::MotionReport;
pub use convert::{convert, convert_with_options};
pub use diff::diff;
pub use fits::{FileFit, FitsReport, fits};
pub use init::{DraftedCharacter, InitReport, init};
#[cfg(feature = "schema")]
pub use manifest::manifest_schema;
pub use map::{MapOptions, map};
pub use pack::pack;
pub use pair::pair;
#[cfg(feature = "preview")]
pub use preview::preview;
pub use rebind::{RebindOptions, rebind};
pub use retarget::{BatchOptions, BatchPair, BatchReport, Replacement, retarget};
pub use written::Written;
