//! Reports that change nothing: what a scene holds, what is wrong with it, and how it differs from another.

pub mod check;
pub mod diff;
pub mod inspect;
