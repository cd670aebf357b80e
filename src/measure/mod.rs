//! How far a packed clip strays from its source.
