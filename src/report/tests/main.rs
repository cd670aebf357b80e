//! `check` and `diff`, on faults that are planted in sound scenes.

mod check;
mod diff;
