//! BVH and baked cluster matrices, read back by readers of the tests' own.

mod bvh;
mod clusters;
