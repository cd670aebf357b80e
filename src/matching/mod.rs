//! Pairs the bones of two rigs.
