//! Limbs from names. The words give candidates, and their order along the limb settles the vague ones.

use sinew_core::model::{NodeId, Role, Side};

use super::{Humanoid, segments};
use crate::matching::MatchRule;
use crate::matching::by_name::only;
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::BodyPart;

const ARM_PARTS: [BodyPart; 5] =
    [BodyPart::Collar, BodyPart::Shoulder, BodyPart::Arm, BodyPart::Forearm, BodyPart::Hand];
const LEG_PARTS: [BodyPart; 7] =
    [BodyPart::Hip, BodyPart::Thigh, BodyPart::Leg, BodyPart::Shin, BodyPart::Ankle, BodyPart::Foot, BodyPart::Toes];
/// In both lists, where the hand or the foot begins.
const FIRST_END_PART: usize = 4;

pub(super) fn find_limbs(skeleton: &Skeleton, is_outfit: bool, humanoid: &mut Humanoid) {
    for side in Side::BOTH {
        let (arm, leg) = (limb_path(skeleton, side, &ARM_PARTS), limb_path(skeleton, side, &LEG_PARTS));
        let roles = [
            (&arm, read_arm(&parts_of(skeleton, &arm)), [Role::Shoulder, Role::UpperArm, Role::LowerArm, Role::Hand]),
            (&leg, read_leg(&parts_of(skeleton, &leg)), [Role::UpperLeg, Role::LowerLeg, Role::Foot, Role::Toes]),
        ];
        for ((path, indices, roles), upper) in roles.into_iter().zip([1, 0]) {
            let mut joints = indices.map(|index| index.map(|index| path[index]));
            let limb = segments::complete(skeleton, path, [0, 1, 2].map(|bone| joints[upper + bone]));
            let limb = if is_outfit { limb } else { segments::whole_limb_named_as_end(skeleton, limb) };
            joints[upper..upper + 3].copy_from_slice(&limb);
            // The clavicle comes last, since its bone may have turned out to be the upper arm.
            for (joint, role) in joints.into_iter().zip(roles).rev().filter_map(|(joint, role)| Some((joint?, role))) {
                let is_named = skeleton.names[joint].part.is_some();
                humanoid.assign(
                    role(side),
                    joint,
                    if is_named { MatchRule::RoleFromName } else { MatchRule::RoleFromShape },
                );
            }
        }
    }
}

/// A control rig may parent a foot or a hand to the root, so that the limb is two separate paths.
fn limb_path(skeleton: &Skeleton, side: Side, parts: &[BodyPart]) -> Vec<NodeId> {
    let (limb_parts, end_parts) = parts.split_at(FIRST_END_PART);
    let whole = best_path(skeleton, side, parts);
    let has = |some: &[BodyPart]| parts_of(skeleton, &whole).iter().any(|part| some.contains(part));
    let (limb, end) = (best_path(skeleton, side, limb_parts), best_path(skeleton, side, end_parts));
    let deforms = |path: &[NodeId]| path.iter().any(|&joint| skeleton.deforms(joint));
    let has_better_end = deforms(&end)
        && !end.iter().any(|joint| whole.contains(joint))
        && !whole.last().is_some_and(|&it| skeleton.moves_skin(it));
    if has(limb_parts) && has(end_parts) && !has_better_end {
        return whole;
    }
    // A lone bone beside a hand is an arm of one bone only if nothing else is named as part of it.
    let is_only = skeleton.bones().filter(|&bone| is_part(skeleton, bone, side, limb_parts)).count() == 1;
    if limb.len() >= 2 || is_only { [limb, end].concat() } else { whole }
}

fn is_part(skeleton: &Skeleton, joint: NodeId, side: Side, parts: &[BodyPart]) -> bool {
    let name = &skeleton.names[joint];

    name.side == Some(side) && name.part.is_some_and(|part| parts.contains(&part))
}

fn parts_of(skeleton: &Skeleton, path: &[NodeId]) -> Vec<BodyPart> {
    path.iter().filter_map(|&joint| skeleton.names[joint].part).collect()
}

/// The ancestor path with the most of `parts` on one side, where the body's bones count before controls. In a tie, the
/// one that deforms the mesh wins; where that leaves several, only what they have in common counts.
pub(super) fn best_path(skeleton: &Skeleton, side: Side, parts: &[BodyPart]) -> Vec<NodeId> {
    /// Bounds the time on a rig with very many bones of one name, since each candidate walks to the root.
    const MAX_CANDIDATES: usize = 256;
    let belongs = |joint: &NodeId| is_part(skeleton, *joint, side, parts);
    let paths = skeleton.joints.iter().copied().filter(belongs).take(MAX_CANDIDATES).map(|end| {
        let mut path: Vec<_> = [end].into_iter().chain(skeleton.ancestors(end)).filter(belongs).collect();
        path.reverse();
        let variety = |path: &[NodeId]| parts.iter().filter(|part| parts_of(skeleton, path).contains(part)).count();
        let in_body: Vec<_> = path.iter().copied().filter(|&joint| skeleton.is_body(joint)).collect();
        let weighted = path.iter().filter(|&&joint| skeleton.deforms(joint) || skeleton.is_weighted(joint)).count();
        ((variety(&in_body), variety(&path), weighted, path.len()), path)
    });
    let paths: Vec<_> = paths.collect();
    let best = paths.iter().map(|(score, _)| *score).max();
    let equals = paths.into_iter().filter(|(score, _)| Some(*score) == best).map(|(_, path)| path);
    let common = |a: Vec<_>, b: Vec<_>| a.into_iter().zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    equals.reduce(common).unwrap_or_default()
}

/// The one joint with a part and side, preferring bones, among those that are `allowed`.
pub(super) fn find_unique(
    skeleton: &Skeleton,
    part: BodyPart,
    side: Option<Side>,
    allowed: impl Fn(NodeId) -> bool,
) -> Option<NodeId> {
    let is_named = |joint: NodeId| skeleton.names[joint].part == Some(part) && skeleton.names[joint].side == side;
    let is_first = |joint: NodeId| is_named(joint) && !skeleton.parent[joint].is_some_and(is_named);
    let found = || skeleton.joints.iter().copied().filter(|&joint| is_first(joint) && allowed(joint));
    only(found())
        .or_else(|| only(found().filter(|&joint| skeleton.is_bone(joint))))
        .or_else(|| only(found().filter(|&joint| skeleton.is_body(joint))))
        .or_else(|| only(found().filter(|&joint| skeleton.is_weighted(joint))))
}

/// Where in the path the clavicle, upper arm, forearm and hand are.
fn read_arm(path: &[BodyPart]) -> [Option<usize>; 4] {
    let first = |part| path.iter().position(|&other| other == part);
    let (forearm, hand) = (first(BodyPart::Forearm), first(BodyPart::Hand));
    let last_shoulder = path.iter().rposition(|&part| part == BodyPart::Shoulder);
    let upper =
        first(BodyPart::Arm).or(last_shoulder.filter(|_| forearm.is_some() || first(BodyPart::Collar).is_some()));
    let clavicle = first(BodyPart::Collar).or(first(BodyPart::Shoulder)).filter(|&clavicle| Some(clavicle) != upper);
    [clavicle, upper, forearm, hand]
}

/// Where in the path the thigh, shin, foot and toes are.
fn read_leg(path: &[BodyPart]) -> [Option<usize>; 4] {
    let first_after =
        |part, after: Option<usize>| (after.map_or(0, |at| at + 1)..path.len()).find(|&at| path[at] == part);
    let first = |part| first_after(part, None);
    let foot = first(BodyPart::Ankle).or(first(BodyPart::Foot));
    let leg_is_shin = first(BodyPart::Shin).is_none() && first(BodyPart::Leg).map(|leg| leg + 1) == foot;
    let last_hip = path.iter().rposition(|&part| part == BodyPart::Hip).filter(|&hip| hip + 1 < path.len());
    let thigh = first(BodyPart::Thigh).or(first(BodyPart::Leg).filter(|_| !leg_is_shin)).or(last_hip);
    let shin = first(BodyPart::Shin).or(first_after(BodyPart::Leg, thigh));
    let toes =
        first(BodyPart::Toes).or(first(BodyPart::Ankle).and_then(|ankle| first_after(BodyPart::Foot, Some(ankle))));
    [thigh, shin, foot, toes]
}
