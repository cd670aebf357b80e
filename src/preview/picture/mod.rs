//! The CPU renderer, and the two ways of laying its frames out.

mod animation;
mod bones;
mod camera;
mod canvas;
mod floor;
mod paint;
mod palette;
mod raster;
mod sheet;
mod shot;
mod studio;

pub(super) use animation::gif;
pub(super) use sheet::sheet;
