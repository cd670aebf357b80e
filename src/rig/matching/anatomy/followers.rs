//! Bones that nothing drives, and that would be left behind or stand still unless they followed the body.

use sinew_core::model::{NodeId, Role};

use crate::matching::Rig;
use crate::matching::skeleton::Skeleton;

/// In rig sizes. Loose skin that is further from the body's than this is scenery, and stays where it is.
const MAX_GAP: f64 = 0.03;
/// In rig sizes. A bone above the hips that is this near to them is part of the trunk, and no root on the ground.
const MAX_TRUNK_ROOT_DISTANCE: f64 = 0.15;
/// Each loose bone is compared with each of the body's, and no character needs more comparisons.
const MAX_COMPARISONS: usize = 4_000_000;

impl Rig<'_> {
    /// Hangs control bones, parallel chains, copies of the armature and loose skin on the bones that they lie on.
    ///
    /// `hips` carries the body. A joint that `is_driven` has motion of its own, and is left alone.
    pub fn attach_followers(&mut self, hips: NodeId, is_driven: &[bool]) {
        let Rig { skeleton, humanoid } = self;
        if humanoid.get(Role::Hips) == Some(hips) {
            hang_skinned_roots_on_hips(skeleton, hips, is_driven);
        }
        let mut is_in_body = vec![false; skeleton.parent.len()];
        skeleton.subtree(hips).into_iter().for_each(|joint| is_in_body[joint] = true);
        let mut is_fixed = is_in_body.iter().map(|_| false).collect::<Vec<_>>();
        let roles = humanoid.roles().filter(|&(role, _)| role != Role::Root).map(|(_, joint)| joint);
        let mut leaders: Vec<_> = roles.chain(humanoid.joints()).collect();
        for joint in leaders.iter().copied().chain([hips]) {
            skeleton.ancestors(joint).chain([joint]).for_each(|above| is_fixed[above] = true);
        }
        let limb_count = leaders.len();
        leaders.extend(skeleton.bones().filter(|&bone| is_in_body[bone] && skeleton.is_body(bone)));

        let mut parents = skeleton.parent.clone();
        let mut is_carried = is_in_body.clone();
        for &joint in skeleton.joints.iter().take(MAX_COMPARISONS / leaders.len().max(1)) {
            is_carried[joint] |= skeleton.parent[joint].is_some_and(|parent| is_carried[parent]);
            if is_fixed[joint] || is_driven[joint] || !skeleton.is_bone(joint) {
                continue;
            }
            let leader = if is_in_body[joint] {
                parallel_bone(skeleton, joint, &leaders[..limb_count])
            } else {
                let touched = || touched_bone(skeleton, joint, &leaders).filter(|_| !is_carried[joint]);
                coincident_bone(skeleton, joint, &leaders).or_else(touched)
            };
            is_carried[joint] |= leader.is_some();
            parents[joint] = leader.or(parents[joint]);
        }
        skeleton.others.copies.iter().for_each(|&(copy, bone)| parents[copy] = Some(bone));
        skeleton.set_parents(parents);
    }
}

/// A bone that carries the hips may have some of the trunk's skin, which must go where they go.
fn hang_skinned_roots_on_hips(skeleton: &mut Skeleton, hips: NodeId, is_driven: &[bool]) {
    let is_in_trunk = |&above: &NodeId| {
        skeleton.is_bone(above)
            && !is_driven[above]
            && skeleton.distance(above, hips) < MAX_TRUNK_ROOT_DISTANCE * skeleton.size
    };
    if let Some(top) =
        skeleton.ancestors(hips).take_while(is_in_trunk).filter(|&above| skeleton.is_weighted(above)).last()
    {
        let mut parents = skeleton.parent.clone();
        (parents[hips], parents[top]) = (parents[top], Some(hips));
        skeleton.set_parents(parents);
    }
}

/// The bone of the same name and position, in a second chain beside the one that has the roles.
fn parallel_bone(skeleton: &Skeleton, joint: NodeId, leaders: &[NodeId]) -> Option<NodeId> {
    let name = &skeleton.names[joint];
    let is_twin = |&leader: &NodeId| {
        let other = &skeleton.names[leader];
        name.part.is_some() && (name.part, name.side) == (other.part, other.side) && skeleton.coincide(joint, leader)
    };
    leaders.iter().copied().find(is_twin).filter(|&leader| !skeleton.is_ancestor(leader, joint))
}

fn coincident_bone(skeleton: &Skeleton, joint: NodeId, leaders: &[NodeId]) -> Option<NodeId> {
    let is_alike = |leader: NodeId| skeleton.names[leader].side == skeleton.names[joint].side;
    let on_spot = || leaders.iter().copied().filter(|&leader| skeleton.coincide(joint, leader));
    on_spot().find(|&leader| is_alike(leader)).or_else(|| on_spot().next())
}

/// The bone whose skin is nearest to that of a loose one, such as a wig's on an armature of its own.
fn touched_bone(skeleton: &Skeleton, joint: NodeId, leaders: &[NodeId]) -> Option<NodeId> {
    let own = skeleton.patches[joint].filter(|own| own.size() < skeleton.size)?;
    let rests_on_floor =
        own.min.y - skeleton.floor < MAX_GAP * skeleton.size && own.max.y - skeleton.floor < MAX_GAP * skeleton.size;
    let touching = leaders.iter().filter_map(|&leader| {
        let patch = skeleton.patches[leader].filter(|patch| patch.gap(&own) < MAX_GAP * skeleton.size)?;
        Some((leader, patch.distance(skeleton.position(joint)) + patch.centre().distance(own.centre())))
    });
    touching.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(leader, _)| leader).filter(|_| !rests_on_floor)
}
