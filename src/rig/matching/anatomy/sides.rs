//! Which way a humanoid faces, and so whether its left and right are where its names put them.

use glam::DVec3;
use sinew_core::model::{Role, Side};

use crate::matching::MatchRule;
use crate::matching::humanoid::Humanoid;
use crate::matching::skeleton::Skeleton;

/// In leg lengths. A foot that reaches less far ahead of its ankle than behind it, by this, shows no direction.
const MIN_FOOT_REACH: f64 = 0.04;
/// The sine of 20°. A foot that is closer than that to the vertical is on tiptoe, and shows no direction either.
const MIN_FOOT_FLATNESS: f64 = 0.34;
/// The cosine of 45°. Feet that point within this of straight back are not just splayed.
const BACKWARDS_COSINE: f64 = -0.7;

/// The horizontal direction in which the feet point, if their skin or their toes show it.
pub fn feet_direction(skeleton: &Skeleton, humanoid: &Humanoid) -> Option<DVec3> {
    let reach = |side: Side| {
        let (thigh, foot) = (humanoid.get(Role::UpperLeg(side))?, humanoid.get(Role::Foot(side))?);
        let joints = skeleton.subtree(foot);
        let skin = joints.iter().filter_map(|&joint| skeleton.patches[joint]).reduce(|a, b| a.union(b));
        let toes = humanoid.get(Role::Toes(side)).or(joints.get(1).copied().filter(|_| !skeleton.has_skin()));
        let ahead = toes.map(|toes| skeleton.position(toes)).or(skin.map(|skin| skin.centre()))?;
        let reach = (ahead - skeleton.position(foot)).with_y(0.0);
        let least = (MIN_FOOT_REACH * skeleton.distance(thigh, foot))
            .max(MIN_FOOT_FLATNESS * ahead.distance(skeleton.position(foot)));
        (reach.length() > least).then(|| reach.normalize())
    };
    Some((reach(Side::Left)? + reach(Side::Right)?) / 2.0)
}

/// Whether the bones that are named as the left ones lie on the right: in a mirrored armature, or one that was named
/// as seen from the front. Roles that a file or a user declares are taken at their word, unless they are mirrored.
pub(super) fn are_swapped(skeleton: &Skeleton, humanoid: &Humanoid) -> bool {
    let Some([left, right]) = humanoid.both(Role::UpperLeg) else { return false };
    let is_mirrored = [left, right].iter().all(|&thigh| skeleton.reference_to_world[thigh].matrix3.determinant() < 0.0);
    let forward = (skeleton.position(left) - skeleton.position(right)).cross(DVec3::Y).normalize_or_zero();
    let by_feet = feet_direction(skeleton, humanoid).map(|feet| feet.dot(forward) < BACKWARDS_COSINE);
    match humanoid.rule_of(Role::UpperLeg(Side::Left)) {
        Some(MatchRule::RoleFromShape) => by_feet == Some(true),
        Some(MatchRule::DeclaredRole) => is_mirrored && by_feet != Some(false),
        _ => by_feet.unwrap_or(is_mirrored),
    }
}
