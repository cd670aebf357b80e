//! A character's skin, reduced to shapes that are quick to test against the floor and each other.

pub(crate) mod figure;
pub(crate) mod hull;
pub(crate) mod part;
pub(crate) mod plain;
mod shape;
pub(crate) mod skin;
