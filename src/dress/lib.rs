//! The passes that dress a character: outfits onto its skeleton, fitted to its skin, shaped and merged.

pub mod fitting;
pub mod rebind;
pub mod shape;
mod soles;
#[doc(hidden)]
pub mod springs;
pub mod wardrobe;
