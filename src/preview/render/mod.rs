//! The CPU renderer, and the two ways of laying its frames out.

mod animation;
mod batches;
mod bones;
mod camera;
mod canvas;
mod floor;
mod palette;
mod raster;
mod shading;
mod sheet;
mod viewport;

pub(super) use animation::gif;
pub(super) use sheet::sheet;
