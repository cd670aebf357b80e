//! Makes the clips of characters that act together fit each other, whatever bodies play them.
//!
//! `sinew::pipeline::pair` runs it on an interaction file. The roles of a set are retargeted at one
//! scale, spaced so that their hands can meet, warped into place by the runtime's own code, and solved so that they
//! touch where the source does. Feet are planted again wherever a body is moved.

mod feet;
mod hands;
mod holds;
mod merge;
mod options;
mod performer;
mod physique;
#[doc(hidden)]
pub mod reference;
mod report;
mod resize;
mod spacing;
mod stage;

pub use holds::Grip;
pub use merge::{Cast, merge};
pub use options::PairOptions;
pub use report::{ContactReport, InteractionReport, RoleReport, SetReport};
pub use resize::Part;
pub use stage::{Stage, Take};
