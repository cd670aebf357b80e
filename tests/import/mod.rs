//! glTF, VRM and BVH, read from files that the tests spell out.

mod bad_input;
mod bvh;
mod compressed;
mod fbx;
mod gltf;
mod limits;
mod vrm;
