//! The importers and exporters, through their public interface.
//!
//! Run them with `--all-features` and without: some tests are of what happens when a feature is off.

mod bvh_export;
mod bvh_import;
mod clusters;
mod compressed;
mod export_options;
mod fbx;
mod fbx_export;
mod gltf_export;
mod gltf_import;
mod memory;
mod round_trip;
