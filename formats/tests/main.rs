//! The parts of the runtime that need no packer, through their public interface.

mod frozen_bone_map;
mod names;
mod pair;
mod springs;
