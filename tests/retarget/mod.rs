//! `sinew retarget` and `sinew map`.

mod anatomy;
mod command;
mod maps;
