//! Outfits are made to fit, and the fit is measured. Most cases use tubes, whose right answers are plain geometry.

mod hiding;
mod layers;
mod measures;
mod odd;
mod proportions;
mod shaping;
mod weights;
