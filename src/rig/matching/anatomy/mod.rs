//! Works out how a rig's body hangs together, which its parent links may not show.
//!
//! Each reading of a rig is a hierarchy and a pose in which to look for roles. The file's own comes first, and
//! another replaces it only if it explains more of the body. The skeleton is left with the winner's hierarchy, so that
//! later passes see arms on the chest and feet on the shins whatever the file says.

pub mod armatures;
mod followers;
mod neutral_pose;
pub mod sides;
mod skin_tree;
mod stand_ins;
pub mod up_axis;

use glam::DAffine3;
use sinew_core::model::{NodeId, Role, Scene};

use super::Rig;
use super::humanoid::Humanoid;
use super::skeleton::Skeleton;

/// As a fraction of the surface. With this much under the hips, the rest is props and not part of the body.
const MIN_CARRIED_AREA: f64 = 0.85;

/// What a rig is read as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// Something that moves. Its sides are where they lie, and its reference pose is made to stand.
    Character,
    /// Something to dress, which keeps the sides that its names give.
    Body,
    /// Any part of a body, with bones of its own where the rest would be.
    Outfit,
}

pub(super) fn read<'a>(mut skeleton: Skeleton<'a>, given: &[(Role, NodeId)], used_as: Use) -> Rig<'a> {
    let is_outfit = used_as == Use::Outfit;
    let mut humanoid = best_hierarchy(&mut skeleton, given, is_outfit);
    if used_as == Use::Character {
        if !humanoid.has_limb_roots() {
            humanoid = neutral_pose::find_in_other_poses(&mut skeleton, given).unwrap_or(humanoid);
        }
        neutral_pose::settle(&mut skeleton, &humanoid);
    }
    if humanoid.is_animal() || humanoid.has_animal_posture(&skeleton) {
        humanoid = Humanoid::default();
        skeleton.restore_parents();
        skin_tree::parents(&skeleton).into_iter().for_each(|parents| skeleton.set_parents(parents));
    }
    if used_as == Use::Character && sides::are_swapped(&skeleton, &humanoid) {
        skeleton.swap_sides();
        humanoid.swap_sides();
    }
    Rig { skeleton, humanoid }
}

fn best_hierarchy(skeleton: &mut Skeleton, given: &[(Role, NodeId)], is_outfit: bool) -> Humanoid {
    skeleton.restore_parents();
    let inferred = skin_tree::parents(skeleton);
    let as_filed = Humanoid::find(skeleton, given, is_outfit);
    let Some(inferred) = inferred else { return as_filed };
    let (score_as_filed, parents_as_filed) = (score(skeleton, &as_filed), skeleton.parent.clone());
    skeleton.set_parents(inferred);
    let by_skin = Humanoid::find(skeleton, given, is_outfit);
    if score(skeleton, &by_skin) > score_as_filed {
        return by_skin;
    }
    skeleton.set_parents(parents_as_filed);
    as_filed
}

/// Each node's world matrix in some frames that are spread over the clips, if there are any.
fn sample_clips(scene: &Scene, count: usize) -> impl Iterator<Item = Vec<DAffine3>> {
    scene.clips.iter().cycle().zip(0..count).map(move |(clip, index)| {
        scene.node_to_world(&scene.pose_at(clip, clip.start + clip.duration * (index as f64 + 0.5) / count as f64))
    })
}

/// How much of the body a reading explains. The first entry that differs decides.
fn score(skeleton: &Skeleton, humanoid: &Humanoid) -> (usize, bool, usize) {
    let is_carried =
        |joint: NodeId| humanoid.get(Role::Hips).is_some_and(|hips| hips == joint || skeleton.is_ancestor(hips, joint));
    let area = |joint: NodeId| skeleton.patches[joint].map_or(0.0, |patch| patch.area);
    let body = || skeleton.joints.iter().copied().filter(|&joint| skeleton.is_body(joint));
    let carried: f64 = body().filter(|&joint| is_carried(joint)).map(area).sum();
    // A bone that carries part of the body counts, whatever its own name and weights.
    let is_real =
        |joint: NodeId| skeleton.is_bone(joint) && skeleton.subtree(joint).into_iter().any(|it| skeleton.is_body(it));
    (
        Humanoid::required().filter(|&role| humanoid.get(role).is_some_and(is_real)).count(),
        carried >= MIN_CARRIED_AREA * body().map(area).sum::<f64>(),
        body().filter(|&joint| skeleton.names[joint].part.is_some() && is_carried(joint)).count(),
    )
}
