//! Moves clips from one rig to another.
