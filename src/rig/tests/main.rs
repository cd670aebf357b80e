//! Bone matching, roles and edits, through their public interface.

mod edits;
mod fits;
mod matching;
mod roles;
