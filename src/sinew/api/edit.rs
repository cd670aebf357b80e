//! The optional edits of `sinew convert`: choosing and cutting clips, and slimming skeletons and skins.
//!
//! ```no_run
//! let mut walk = sinew::import::read("walk.fbx", &Default::default())?.value;
//! let mut options = sinew::edit::EditOptions::default();
//! (options.trim, options.reduce_keys) = ("10f..40f".parse().ok(), "0.5mm".parse().ok());
//! print!("{}", sinew::edit::edit(&mut walk, &options)?.value);
//! # Ok::<(), sinew::Error>(())
//! ```

pub use sinew_rig::edit::{EditOptions, EditReport, InfluenceLoss, KeyLoss, Moment, Rename, TimeRange, edit};
