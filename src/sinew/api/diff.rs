//! Compares two scenes by what they look like, whatever their formats.
//!
//! ```
//! use sinew::{diff, import};
//!
//! # fn main() -> sinew::Result<()> {
//! let old = import::read("samples/body.glb", &Default::default())?.value;
//! let mut new = old.clone();
//! new.scale_lengths(1.01);
//! assert!(diff::diff(&old, &old, &Default::default())?.same);
//! assert!(!diff::diff(&old, &new, &Default::default())?.same);
//! # Ok(()) }
//! ```

pub use sinew_report::diff::{Change, DiffOptions, Difference, Gap, GapKind, diff};
