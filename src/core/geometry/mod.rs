//! Small algorithms over plain arrays, which know nothing of scenes.

pub mod arrays;
pub mod bvh;
mod cholesky;
pub mod depth;
pub mod euler;
pub mod fields;
pub mod fit;
pub mod graph;
pub mod lists;
pub mod nearest;
pub mod normals;
pub mod numbers;
pub mod scale;
pub mod sphere;
pub mod triangle_mesh;
pub mod triangulate;
pub mod two_bone;
pub mod weights;
