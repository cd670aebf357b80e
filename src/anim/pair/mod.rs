//! Makes the clips of characters that act together fit each other, whatever bodies play them.
//!
//! `sinew::pipeline::pair` runs it on an interaction file. The roles of a set are retargeted at one
//! scale, spaced so that their hands can meet, warped into place by the runtime's own code, and solved so that they
//! touch where the source does. Feet are planted again wherever a body is moved.

mod body_info;
mod contacts;
mod feet;

mod merge;
mod options;
mod posed_clip;
mod reaching;
#[doc(hidden)]
pub mod reference;
mod report;
mod solo;
mod solver;
mod spacing;

pub use contacts::ExplicitContact;
pub use merge::{FinishedRole, merge};
pub use options::PairOptions;
pub use report::{ContactReport, InteractionReport, RoleReport, SetReport};
pub use solo::RoleInput;
pub use solver::{RoleClip, SetSolver};
