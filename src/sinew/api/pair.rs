//! Makes the clips of characters that act together fit each other, whatever bodies play them.

pub use sinew_anim::pair::{ContactReport, InteractionReport, PairOptions, RoleReport, SetReport};
