//! What the other passes know of skeletons: which bones belong together, and edits and measures that they share.

pub mod edit;
pub mod fits;
pub mod matching;
#[doc(hidden)]
pub mod measure;
