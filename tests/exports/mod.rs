//! What is written for other programs.

mod avatars;
mod bvh;
mod clusters;
mod compressed;
mod engines;
mod kept;
mod textures;
