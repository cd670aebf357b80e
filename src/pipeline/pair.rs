//! Interactions, from files to files.
