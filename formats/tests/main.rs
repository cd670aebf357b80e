//! The parts of the runtime that need no packer, through their public interface.

mod blending;
mod figures;
mod frozen_bone_map;
mod names;
mod pair;
mod posing;
mod springs;
