//! Pairs the bones of two rigs, and says why each pair belongs together.
//!
//! The layers are names, humanoid roles and the shape of the tree. A joint is used once, and a
//! later layer fills only what the earlier ones left.

mod by_name;
mod by_role;
mod by_tree;
pub(crate) mod humanoid;
mod map;
mod name;
mod reference;
pub(crate) mod skeleton;
pub(crate) mod vocabulary;

use std::collections::BTreeMap;

use humanoid::Humanoid;
use map::Pairing;
pub use map::{Ambiguity, JointMap, JointMatch, MatchRule};
use skeleton::Skeleton;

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
pub fn match_joints(from: &Scene, to: &Scene, purpose: Purpose) -> JointMap {
    if purpose == Purpose::SameSkeleton {
        let (from, to) = (Skeleton::of_all_nodes(from), Skeleton::of_all_nodes(to));
        return by_name::pair(&from, &to).finish();
    }
    match_rigs(&Rig::on(Skeleton::of(from), purpose == Purpose::Rebind), &Rig::of(to), purpose)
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
        Self::on(Skeleton::of(scene), false)
    }

    fn on(skeleton: Skeleton<'a>, is_outfit: bool) -> Self {
        Self { humanoid: Humanoid::find(&skeleton, is_outfit), skeleton }
    }
}

pub(crate) fn match_rigs(from: &Rig, to: &Rig, purpose: Purpose) -> JointMap {
    let namesakes = by_name::pair(&from.skeleton, &to.skeleton);
    let mut pairing = Pairing::new(&from.skeleton, &to.skeleton);

    // Equal names mean different bones in different schemes: `Spine1`, `LeftLeg`, `LeftShoulder`.
    let one_scheme = from.humanoid.joints().all(|joint| namesakes.target_of(joint).is_some());
    if purpose == Purpose::Rebind && one_scheme {
        pairing.adopt(&namesakes, |_, _, _| true);
    }
    let named = from.skeleton.bones().filter(|&bone| namesakes.target_of(bone).is_some()).count();
    let both_have_roles = from.humanoid.is_labelled() && to.humanoid.is_labelled();
    let is_named_outfit = purpose == Purpose::Rebind && one_scheme && from.humanoid.has_named_role();
    if 2 * named < from.skeleton.bones().count() && !both_have_roles && !is_named_outfit {
        by_tree::pair_equal_trees(&mut pairing);
    }
    by_role::pair(&mut pairing, &from.humanoid, &to.humanoid);
    pairing.adopt(&namesakes, |pairing, from, to| purpose == Purpose::Rebind || pairing.keeps_ancestry(from, to));
    by_tree::pair_leftovers(&mut pairing);
    pairing.credit(&namesakes);

    let mut map = pairing.finish();
    map.matches.retain(|pair| !(from.skeleton.is_container(pair.from) && to.skeleton.is_container(pair.to)));
    map
}
