//! Takes the place of `optimise/` in a build without the `meshopt` feature.

use glam::Vec3;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::Primitive;

/// The source's own order, which draws the same and only costs the GPU more.
pub(super) fn vertex_cache_order(primitive: &Primitive) -> Vec<u32> {
    primitive.indices.clone()
}

/// Fails if any level of detail is asked for.
pub(crate) fn check_lods(levels: u8) -> Result<()> {
    if levels == 0 { Ok(()) } else { Err(Error::missing_feature("making levels of detail", "meshopt").about("lods")) }
}

/// No levels, since [`check_lods`] lets no request for them through.
pub(super) fn simplified(_primitive: &Primitive, _joint_positions: &[Vec3], _levels: u8) -> Vec<(Vec<u32>, f32)> {
    Vec::new()
}

pub(super) fn generate_tangents(_primitive: &mut Primitive, _uv_set: usize) -> Result<()> {
    Err(Error::missing_feature("generating tangents for a normal map", "meshopt"))
}
