//! Walking and running: what a clip's feet do, blend spaces that keep clips in step, and transitions.
//!
//! Only the `new` calls allocate. Nothing here borrows a clip: pass the ones that were measured to each call.

mod blend_space;
mod gait;
mod transition;

pub use blend_space::{BlendSpace, Playhead, Stride};
pub use gait::Gait;
pub use transition::{Crossfade, Inertializer};
