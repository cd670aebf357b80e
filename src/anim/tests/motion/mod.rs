//! Shared skeletons, root motion, mirroring, virtual bones, batches and retargeting at run time.

mod captures;
mod mirror;
mod modes;
mod root;
mod virtual_bones;
