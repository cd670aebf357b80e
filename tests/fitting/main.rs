//! Outfits are made to fit, and the fit is measured. Most cases use tubes, whose right answers are plain geometry.

mod command;
mod hiding;
mod measures;
mod odd;
mod shaping;
#[path = "../support/mod.rs"]
mod support;
mod tubes;
mod weights;
