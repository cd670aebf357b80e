//! The `sinew` command and the pipeline, from outside. The tests of each pass are beside its crate.

mod build;
mod command;
mod exports;
mod fitting;
mod game;
mod gates;
mod hostile;
mod import;
mod motion;
mod pack;
mod pair;
mod preview;
mod rebind;
mod retarget;
mod wardrobe;
