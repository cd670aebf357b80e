//! Packs a [`Scene`] into the `.rig`, `.skin` and `.clip` files that [`sinew_formats`] plays.
//!
//! ```no_run
//! use sinew::compress::{self, PackOptions};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let hero = sinew::import::read("hero.glb", &Default::default())?.value;
//! let mut options = PackOptions::default();
//! options.error = "0.2mm".parse()?;
//! for file in compress::pack(&hero, "hero", &options)?.value.files {
//!     std::fs::write(file.name, file.bytes)?;
//! }
//! # Ok(()) }
//! ```

pub use sinew_pack::{
    ClipEvent, ClipReport, FileReport, JointLength, PackOptions, PackReport, Packed, PackedFile, PlotPoint, SkinReport,
    Socket, pack, pack_for_rig,
};
