//! glTF, VRM and BVH, read from files that the tests spell out.

mod bad_input;
mod bvh;
mod compressed;
mod document;
mod gltf;
mod limits;
mod round_trip;
#[path = "../support/mod.rs"]
mod support;
mod vrm;
