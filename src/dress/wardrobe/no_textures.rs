//! Refuses the work of `textures/`, in a build without the `textures` feature.

use glam::Vec3;
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::{Primitive, Scene, Texture};

pub(super) fn require_atlas_support() -> Result<()> {
    Err(Error::missing_feature("a texture atlas", "textures"))
}

pub(super) fn build_atlas(_: &mut Scene, _: &mut [Primitive], _: u32) -> Result<Vec<Diagnostic>> {
    require_atlas_support().map(|()| Vec::new())
}

pub(super) fn median_color(scene: &Scene, material: usize, _: Texture) -> Result<Vec3> {
    let what = format!("a skin tone on the textured material `{}`", scene.materials[material].name);
    Err(Error::missing_feature(&what, "textures"))
}

pub(super) fn brightened(_: &mut Scene, _: Texture, _: Vec3) -> Result<Texture> {
    Err(Error::missing_feature("brightening a texture", "textures"))
}
