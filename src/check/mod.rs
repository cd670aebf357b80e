//! Finds what breaks characters in engines.
