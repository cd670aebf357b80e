//! Loads and plays sinew's `.rig`, `.skin` and `.clip` files.

mod transform;

pub use glam;
pub use transform::Transform;
