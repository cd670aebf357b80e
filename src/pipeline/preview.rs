//! Previews, from files to files.
