//! The work that meshoptimizer does on a primitive. `unoptimised.rs` takes its place without the `meshopt` feature.

mod lods;
mod tangents;

pub(super) use lods::simplified;
use sinew_core::diagnostic::Result;
use sinew_core::model::Primitive;
pub(super) use tangents::generate_tangents;

/// The same triangles, in an order that suits the GPU's post-transform vertex cache.
pub(super) fn vertex_cache_order(primitive: &Primitive) -> Vec<u32> {
    meshopt::optimize_vertex_cache(&primitive.indices, primitive.positions.len())
}

/// Fails if this build cannot make that many levels of detail.
pub(crate) fn check_lods(_levels: u8) -> Result<()> {
    Ok(())
}
