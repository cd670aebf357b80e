//! Whether data that a scene carries without interpreting it refers to the scene's meshes.
//!
//! A pass asks here before it replaces meshes or renumbers their morph targets. Only part of that data is
//! understood, so the answers assume that it may refer to any mesh.

use super::Scene;
use crate::diagnostic::{Error, Result};

impl Scene {
    /// Whether carried data refers to morph targets by index, so that a target may be emptied but not removed.
    #[doc(hidden)]
    pub fn has_fixed_morph_slots(&self) -> bool {
        self.avatar.is_some()
    }

    /// Fails if carried data refers to materials, and would break if they were baked into a new one.
    #[doc(hidden)]
    pub fn require_replaceable_materials(&self) -> Result<()> {
        if self.avatar.is_none() {
            return Ok(());
        }
        Err(Error::new(
            "cannot-merge-vrm",
            "an atlas would break the VRM's shading and expressions, which name its materials",
        )
        .help("convert it to `.glb` first, or merge it with no atlas"))
    }
}
