//! BVH and baked cluster matrices, as the command writes them.

mod bvh;
mod clusters;
