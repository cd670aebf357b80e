//! Bone matching and retargeting.

mod creatures;
mod feet;
mod options;
mod transfer;
