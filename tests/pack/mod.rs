//! `sinew pack`, the native files and the runtime that plays them.

mod command;
mod damage;
mod options;
