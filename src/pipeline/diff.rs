//! Comparisons of files.
