//! Characters that act together: choosing a set of clips, lining them up, warping them into place and keeping
//! them on one clock. `pair.md` specifies the `.pair` file.
//!
//! Four spaces meet here. A *clip* is sampled in its own. The *root* is the spot on the ground under the character,
//! facing as it does, and moves through the clip's space. The *scene* is where the clips of a set fit together. An
//! *actor* is what the game moves, such as a capsule, and carries the root at a fixed offset.
//!
//! ```no_run
//! use sinew_formats::pair::{Interaction, Placement, Playback};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let actors = [Placement::IDENTITY; 2];
//! let mut playback = Playback::new(Interaction::parse(&std::fs::read("handshake.pair")?)?);
//! if let Some(set) = playback.interaction().select(&actors, 7, |_, _| true, |_| ()) {
//!     playback.start(set, &actors);
//! }
//! // Every frame.
//! for signal in playback.advance(1.0 / 60.0) {
//!     println!("{signal:?}");
//! }
//! let guest = playback.role(1); // sample its clip at `guest.seconds`, and draw it at `guest.clip_to_world`
//! # Ok(()) }
//! ```

mod align;
mod file;
mod interaction;
mod placement;
mod playback;
mod select;
mod warp;

pub use interaction::{Interaction, Movement, Role, Set, Track, WarpPoint, Window};
pub use placement::{Placement, RootPath};
pub use playback::{Playback, RoleState, Signal};
pub use select::{Criterion, Refusal};
pub use warp::{Warp, WarpParts};
