//! Shared skeletons, root motion, mirroring, virtual bones, batches and retargeting at run time.

mod batch;
mod edits;
mod fits;
mod frozen;
mod mirror;
mod modes;
#[allow(dead_code)]
#[path = "../retarget/rigs.rs"]
mod rigs;
mod root;
mod runtime;
mod scenes;
#[path = "../support/mod.rs"]
mod support;
mod virtual_bones;
