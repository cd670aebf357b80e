//! Finds what breaks characters in engines.
//!
//! ```
//! use sinew::{check, import};
//!
//! # fn main() -> sinew::Result<()> {
//! let mut body = import::read("samples/body.glb", &Default::default())?.value;
//! assert!(check::check(&body, &Default::default())?.passed);
//! body.scale_lengths(100.0);
//! assert_eq!(check::check(&body, &Default::default())?.findings[0].code, "implausible-size");
//! # Ok(()) }
//! ```

pub use sinew_report::check::{CheckOptions, Findings, check};
