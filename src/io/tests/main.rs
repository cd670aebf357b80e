//! The importers and exporters, through their public interface.

mod fbx;
mod fbx_export;
mod round_trip;
