//! Bone matching, roles and edits, through their public interface.

mod bone_maps;
mod edits;
mod fits;
mod matching;
mod roles;
