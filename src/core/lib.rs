//! The neutral model of a character that sinew's importers fill, its passes change and its exporters write.
//!
//! The `sinew` crate re-exports all that is documented here. Hidden items are for sinew's other crates, and may change
//! in any release.

#[doc(hidden)]
pub mod color;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod geometry;
mod length;
pub mod model;
#[doc(hidden)]
pub mod numbering;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod sort;

#[doc(inline)]
pub use diagnostic::{Diagnostic, Error, Mention, Result, Setting, Warned};
pub use length::Length;
pub use model::Scene;
pub use sinew_formats::glam;
