//! The choices that FBX leaves to its writer, which programs make differently.

use glam::{DMat3, DVec3};
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::Scene;

use crate::export::{Engine, ExportOptions};

const CENTIMETRES_PER_METRE: f64 = 100.0;
/// From Z up, with the front towards −Y.
const Z_UP_TO_SCENE: DMat3 = DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y);

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) units_per_metre: f64,
    /// A rotation that only swaps axes.
    pub(super) file_to_scene_axes: DMat3,
    /// Whether vertex colours are sRGB, and metalness and roughness maps take Phong's slots, as Blender has it.
    pub(super) has_blender_shading: bool,
    /// Whether a texture's transform says where the image is put, with its angle in radians.
    pub(super) has_blender_placement: bool,
    pub(super) needs_one_root: bool,
    /// Whether each bone and each face is to be of the kind that the source had.
    pub(super) is_like_source: bool,
}

impl Dialect {
    pub(super) fn of(scene: &Scene, options: &ExportOptions, warnings: &mut Vec<Diagnostic>) -> Self {
        let (units_per_metre, file_to_scene_axes) = match options.engine {
            None => (CENTIMETRES_PER_METRE, DMat3::IDENTITY),
            Some(Engine::Unreal) => (CENTIMETRES_PER_METRE, Z_UP_TO_SCENE),
            Some(Engine::Unity | Engine::Godot) => (1.0, DMat3::IDENTITY),
            Some(Engine::Blender) => (1.0, Z_UP_TO_SCENE),
        };
        let mut dialect = Self {
            units_per_metre,
            file_to_scene_axes,
            has_blender_shading: true,
            has_blender_placement: options.engine == Some(Engine::Blender),
            needs_one_root: options.engine == Some(Engine::Unreal) && !options.like_source,
            is_like_source: options.like_source,
        };
        if options.like_source {
            let space = &scene.source_space;
            let axes = DMat3::from_cols_array(&space.source_to_scene_axes.to_cols_array().map(f64::round));
            (dialect.units_per_metre, dialect.has_blender_shading) =
                (space.metres_per_unit.recip(), !space.has_raw_colors);
            dialect.has_blender_placement &= dialect.has_blender_shading;
            if axes.determinant() == 1.0 && axes.abs_diff_eq(space.source_to_scene_axes, 1e-6) {
                dialect.file_to_scene_axes = axes;
            } else {
                warnings.push(Diagnostic::new(
                    "fbx-axes-changed",
                    "the source's axes are left-handed or askew, and are not kept",
                ));
            }
        }
        dialect
    }

    /// The importer tells the dialects apart by this.
    pub(super) fn creator(&self) -> &'static str {
        match (self.has_blender_shading, self.has_blender_placement) {
            (true, true) => "sinew for Blender",
            (true, false) => "sinew for games",
            (false, _) => "sinew",
        }
    }

    pub(super) fn unit_scale_factor(&self) -> f64 {
        CENTIMETRES_PER_METRE / self.units_per_metre
    }
}
