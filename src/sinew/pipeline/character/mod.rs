//! Assembles a manifest's character in memory: dresses its body, retargets its clips, and edits and shapes the result.
//!
//! A build runs these steps apart, so that its jobs can share them. Nothing here writes a file.

mod assemble;
mod clip_files;
mod dress;
mod layers;
mod look;
mod owners;
mod reader;
mod springs;
#[cfg(feature = "preview")]
mod whole;

pub(super) use assemble::{Assembled, Assembler, ClipSourceReport, names_after};
pub(super) use clip_files::{retarget_file, retarget_files};
pub(super) use dress::{DressSpec, DressedBody};
pub(super) use look::{FinishedLook, LookFinisher, soles_without_parts};
pub(super) use owners::NodeOwners;
pub(super) use reader::Reader;
#[cfg(feature = "preview")]
pub(super) use whole::assemble;
