//! `sinew retarget` and `sinew map`.

mod command;
mod maps;
