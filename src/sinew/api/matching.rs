//! Pairs the bones of two rigs, and says why each pair belongs together.
//!
//! ```no_run
//! use sinew::matching::{Purpose, match_joints};
//! let read = |path| sinew::import::read(path, &Default::default()).map(|read| read.value);
//! let (walk, hero) = (read("walk.fbx")?, read("hero.glb")?);
//! for pair in match_joints(&walk, &hero, Purpose::Retarget).matches {
//!     println!("{} -> {}: {}", walk.nodes[pair.from].name, hero.nodes[pair.to].name, pair.reason);
//! }
//! # Ok::<(), sinew::Error>(())
//! ```

pub use sinew_rig::matching::{
    Ambiguity, BoneMap, JointMap, JointMatch, MapDraft, MatchRule, Purpose, draft_map, find_roles, match_joints,
    match_joints_with,
};
