//! What the other passes share: bone matching, humanoid roles, clip and skin edits, and the error metric.

pub mod edit;
pub mod fits;
pub mod matching;
#[doc(hidden)]
pub mod measure;
#[doc(hidden)]
pub mod verdict;
