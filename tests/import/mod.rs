//! Import through the command. The importers' own tests are in `src/io/tests`.

mod bad_input;
mod fbx;
mod gltf;
mod limits;
mod packed;
mod vrm;
