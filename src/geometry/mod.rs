//! Small algorithms over plain arrays, which know nothing of scenes.

pub(crate) mod euler;
pub(crate) mod fit;
pub(crate) mod normals;
pub(crate) mod triangulate;
pub(crate) mod two_bone;
