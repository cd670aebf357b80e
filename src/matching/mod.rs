//! Pairs the bones of two rigs, and says why each pair belongs together.
//!
//! The layers are a user's bone map, names, humanoid roles and the shape of the tree. A joint is used once, and a
//! later layer fills only what the earlier ones left.

mod by_name;
mod by_role;
mod by_tree;
pub(crate) mod chains;
mod correspondence;
mod file;
pub(crate) mod humanoid;
mod map;
mod name;
mod reference;
pub(crate) mod skeleton;
pub(crate) mod vocabulary;

use std::collections::BTreeMap;

pub(crate) use correspondence::Correspondence;
pub(crate) use file::End;
pub use file::{BoneMap, MapDraft, draft_map};
use humanoid::Humanoid;
pub use map::{Ambiguity, JointMap, JointMatch, MatchRule};
use skeleton::Skeleton;

use crate::diagnostic::Result;
use crate::model::{NodeId, Role, Scene};

/// What a map is for, which decides what counts as evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// Putting an outfit, which may have only part of a skeleton, on a body. Names come first if both use one scheme.
    Rebind,
    /// Moving clips. Roles overrule names, and every match keeps its place in the hierarchy.
    Retarget,
    /// Adding clips that were made for the same skeleton. Only names count, and any node may match.
    SameSkeleton,
}

/// Finds, for the joints of `from`, their counterparts in `to`.
///
/// ```no_run
/// use sinew::matching::{Purpose, match_joints};
/// let read = |path| sinew::import::read(path, &Default::default()).map(|read| read.value);
/// let (walk, hero) = (read("walk.fbx")?, read("hero.glb")?);
/// for pair in match_joints(&walk, &hero, Purpose::Retarget).matches {
///     println!("{} -> {}: {}", walk.nodes[pair.from].name, hero.nodes[pair.to].name, pair.reason);
/// }
/// # Ok::<(), sinew::Error>(())
/// ```
pub fn match_joints(from: &Scene, to: &Scene, purpose: Purpose) -> JointMap {
    Correspondence::find(from, to, purpose).map
}

/// The same, with a user's corrections. Fails if they name a bone that the rigs do not have.
pub fn match_joints_with(from: &Scene, to: &Scene, purpose: Purpose, corrections: &BoneMap) -> Result<JointMap> {
    Ok(Correspondence::corrected(from, to, purpose, Some(corrections))?.map)
}

/// The humanoid roles in a scene: those that it declares, and those that its names or its shape show.
///
/// Part of a humanoid has some of the roles, and an animal has none.
pub fn find_roles(scene: &Scene) -> BTreeMap<Role, NodeId> {
    Rig::of(scene).humanoid.roles().collect()
}

/// A skeleton, and what it has of a humanoid.
pub(crate) struct Rig<'a> {
    pub(crate) skeleton: Skeleton<'a>,
    pub(crate) humanoid: Humanoid,
}

impl<'a> Rig<'a> {
    pub(crate) fn of(scene: &'a Scene) -> Self {
        Self::on(Skeleton::of(scene), &[], false)
    }

    fn on(skeleton: Skeleton<'a>, given: &[(Role, NodeId)], is_outfit: bool) -> Self {
        Self { humanoid: Humanoid::find(&skeleton, given, is_outfit), skeleton }
    }
}
