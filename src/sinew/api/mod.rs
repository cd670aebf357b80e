//! The public paths of the other crates' items. Each list is explicit, so that nothing becomes a promise by accident.

pub mod check;
pub mod compress;
pub mod diff;
pub mod edit;
pub mod export;
pub mod fits;
pub mod fitting;
pub mod import;
pub mod inspect;
pub mod matching;
pub mod model;
pub mod motion;
pub mod pair;
#[cfg(feature = "preview")]
pub mod preview;
pub mod rebind;
pub mod retarget;
pub mod shape;
pub mod wardrobe;
