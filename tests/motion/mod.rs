//! Shared skeletons, root motion, mirroring, virtual bones, batches and retargeting at run time.

mod batch;
mod edits;
mod fits;
mod root;
mod runtime;
mod virtual_bones;
