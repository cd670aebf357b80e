//! Pairs the bones of two rigs, and says why each pair belongs together.
//!
//! The layers are a user's bone map, names, humanoid roles and the shape of the tree. A joint is used once, and a
//! later layer fills only what the earlier ones left.

#[doc(hidden)]
pub mod anatomy;
mod bone_map;
mod by_hierarchy;
mod by_name;
mod by_role;
#[doc(hidden)]
pub mod chains;
mod correspondence;
#[doc(hidden)]
pub mod humanoid;
mod map;
mod name;
#[doc(hidden)]
pub mod patch;
mod reference;
#[doc(hidden)]
pub mod skeleton;
#[doc(hidden)]
pub mod vocabulary;

use std::collections::BTreeMap;

pub use bone_map::{BoneMap, MapDraft, WhichRig, draft_map};
pub use correspondence::Correspondence;
use humanoid::Humanoid;
pub use map::{Ambiguity, JointMap, JointMatch, MatchRule};
use sinew_core::diagnostic::Result;
use sinew_core::model::{NodeId, Role, Scene};
use skeleton::Skeleton;

/// What a map is for, which decides what counts as evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// Putting an outfit, which may have only part of a skeleton, on a body. Names come first if both use one scheme.
    Rebind,
    /// Moving clips. Roles overrule names, and every match must agree with the hierarchy.
    Retarget,
    /// Adding clips that were made for the same skeleton. Only names count, and any node may match.
    SameSkeleton,
}

/// Finds, for the joints of `from`, their counterparts in `to`.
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

/// A skeleton in its anatomical hierarchy, with its humanoid roles.
#[doc(hidden)]
pub struct Rig<'a> {
    pub skeleton: Skeleton<'a>,
    pub humanoid: Humanoid,
}

impl<'a> Rig<'a> {
    pub fn of(scene: &'a Scene) -> Self {
        anatomy::read(Skeleton::of_character(scene), &[], anatomy::Use::Character)
    }
}
