//! The packer, and the runtime on what it packs, through their public interface.

mod bound;
mod damage;
mod frame;
mod frozen;
mod options;
mod outfit;
mod parts;
mod round_trip;
mod runtime;
#[cfg(feature = "meshopt")]
mod skins;
mod springs;
#[cfg(not(feature = "meshopt"))]
mod without_meshopt;
