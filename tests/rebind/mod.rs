//! An outfit that was made for a body belongs where it was modelled, however it was exported.

mod command;
mod vrm;
