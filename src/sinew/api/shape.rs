//! Shapes a character with sliders that drive morph targets and bones.
//!
//! ```no_run
//! use sinew::shape::{ShapeOptions, Sliders};
//!
//! # fn main() -> sinew::Result<()> {
//! let mut hero = sinew::import::read("body.glb", &Default::default())?.value;
//! let mut options = ShapeOptions::default();
//! options.values.insert("stout".into(), 0.8);
//! Sliders::new(&hero, &options)?.bake(&mut hero);
//! # Ok(()) }
//! ```

pub use sinew_dress::shape::{BoneChange, ShapeOptions, SliderOptions, Sliders};
