//! What a dress-up system does with parts that are on one skeleton: pick, recolour, hide and merge them.
//!
//! ```no_run
//! use sinew::wardrobe::{self, MergeOptions};
//!
//! # fn main() -> sinew::Result<()> {
//! let mut hero = sinew::import::read("dressed.glb", &Default::default())?.value;
//! let mut options = MergeOptions::default();
//! options.atlas = true;
//! wardrobe::merge(&mut hero, &options)?.warnings.iter().for_each(|warning| eprintln!("{warning}"));
//! # Ok(()) }
//! ```

pub use sinew_dress::wardrobe::{MergeOptions, merge, remove_covered};
