//! Small algorithms over plain arrays, which know nothing of scenes.

pub(crate) mod bvh;
mod cholesky;
pub(crate) mod depth;
pub(crate) mod euler;
pub(crate) mod fields;
pub(crate) mod fit;
pub(crate) mod graph;
pub(crate) mod lists;
pub(crate) mod nearest;
pub(crate) mod normals;
pub(crate) mod numbers;
pub(crate) mod scale;
pub(crate) mod shell;
pub(crate) mod sphere;
pub(crate) mod triangulate;
pub(crate) mod two_bone;
pub(crate) mod weights;
