//! What a document needs from its buffer, whether that holds plain floats or compressed streams.

use glam::{Vec2, Vec3, Vec4};
use sinew_core::diagnostic::Result;
use sinew_core::model::{Influence, Track};

use super::buffer::Buffer;

#[derive(Clone, Copy)]
pub(super) enum Attribute<'a> {
    Positions(&'a [Vec3]),
    Normals(&'a [Vec3]),
    Tangents(&'a [Vec4]),
    Uvs(&'a [Vec2]),
    Colors(&'a [Vec4]),
}

/// Each method stores some data and returns its accessor. `mesh` and `clip` are indices into the scene.
pub(super) trait Store {
    fn attribute(&mut self, mesh: usize, attribute: Attribute) -> usize;
    /// Four for each vertex.
    fn joints(&mut self, joints: &[u16]) -> usize;
    /// One set of four weights out of each vertex's row.
    fn weights(&mut self, mesh: usize, rows: &[&[Influence]], set: usize) -> usize;
    fn indices(&mut self, indices: &[u32], vertex_count: usize, are_triangles: bool) -> usize;
    /// Morph deltas for some of `count` vertices.
    fn deltas(&mut self, mesh: usize, count: usize, vertices: &[u32], deltas: &[Vec3], are_positions: bool) -> usize;
    fn matrices(&mut self, numbers: &[f32]) -> usize;
    /// Key times, of which there is at least one.
    fn times(&mut self, times: &[f32]) -> usize;
    fn keys(&mut self, clip: usize, track: &Track, width: usize) -> usize;
    fn finish(self: Box<Self>) -> Result<Buffer>;
}
