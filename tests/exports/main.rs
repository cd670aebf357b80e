//! BVH and baked cluster matrices, read back by readers of the tests' own.

mod bvh;
mod clusters;
#[path = "../fbx_export/scenes.rs"]
mod scenes;
#[path = "../support/mod.rs"]
mod support;
