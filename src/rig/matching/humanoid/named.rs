//! Limbs from names. The words give candidates, and their order along the limb settles the vague ones.

use sinew_core::model::{NodeId, Role, Side};

use super::Humanoid;
use crate::matching::MatchRule;
use crate::matching::by_name::only;
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::Part;

const ARM_PARTS: [Part; 5] = [Part::Collar, Part::Shoulder, Part::Arm, Part::Forearm, Part::Hand];
const LEG_PARTS: [Part; 7] = [Part::Hip, Part::Thigh, Part::Leg, Part::Shin, Part::Ankle, Part::Foot, Part::Toes];
/// In both lists, where the hand or the foot begins.
const FIRST_END_PART: usize = 4;

pub(super) fn find_limbs(skeleton: &Skeleton, humanoid: &mut Humanoid) {
    for side in Side::BOTH {
        let (arm, leg) = (limb_path(skeleton, side, &ARM_PARTS), limb_path(skeleton, side, &LEG_PARTS));
        let roles = [
            (&arm, read_arm(&parts_of(skeleton, &arm)), [Role::Shoulder, Role::UpperArm, Role::LowerArm, Role::Hand]),
            (&leg, read_leg(&parts_of(skeleton, &leg)), [Role::UpperLeg, Role::LowerLeg, Role::Foot, Role::Toes]),
        ];
        for (path, places, roles) in roles {
            for (place, role) in places.into_iter().zip(roles).filter_map(|(place, role)| Some((place?, role))) {
                humanoid.assign(role(side), path[place], MatchRule::RoleFromName);
            }
        }
    }
}

/// A control rig may hang a foot or a hand on the root, so that the limb is two lines of descent.
fn limb_path(skeleton: &Skeleton, side: Side, parts: &[Part]) -> Vec<NodeId> {
    let (limb_parts, end_parts) = parts.split_at(FIRST_END_PART);
    let whole = best_path(skeleton, side, parts);
    let has = |some: &[Part]| parts_of(skeleton, &whole).iter().any(|part| some.contains(part));
    if has(limb_parts) && has(end_parts) {
        return whole;
    }
    let (limb, end) = (best_path(skeleton, side, limb_parts), best_path(skeleton, side, end_parts));
    if limb.len() >= 2 { [limb, end].concat() } else { whole }
}

fn parts_of(skeleton: &Skeleton, path: &[NodeId]) -> Vec<Part> {
    path.iter().filter_map(|&joint| skeleton.names[joint].part).collect()
}

/// The line of descent with the most of some parts on one side. Of equals, the one that deforms the
/// mesh wins; where that leaves several, only what they have in common counts.
pub(super) fn best_path(skeleton: &Skeleton, side: Side, parts: &[Part]) -> Vec<NodeId> {
    const MOST_CANDIDATES: usize = 256;
    let belongs = |joint: &NodeId| {
        let name = &skeleton.names[*joint];
        name.side == Some(side) && name.part.is_some_and(|part| parts.contains(&part))
    };
    let paths = skeleton.joints.iter().copied().filter(belongs).take(MOST_CANDIDATES).map(|end| {
        let mut path: Vec<_> = [end].into_iter().chain(skeleton.ancestors(end)).filter(belongs).collect();
        path.reverse();
        let named = parts_of(skeleton, &path);
        let variety = parts.iter().filter(|part| named.contains(part)).count();
        ((variety, path.iter().filter(|&&joint| skeleton.is_weighted(joint)).count(), path.len()), path)
    });
    let paths: Vec<_> = paths.collect();
    let best = paths.iter().map(|(score, _)| *score).max();
    let equals = paths.into_iter().filter(|(score, _)| Some(*score) == best).map(|(_, path)| path);
    let common = |a: Vec<_>, b: Vec<_>| a.into_iter().zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
    equals.reduce(common).unwrap_or_default()
}

/// The one joint with a part and side, preferring bones, among those that are `allowed`.
pub(super) fn sole(
    skeleton: &Skeleton,
    part: Part,
    side: Option<Side>,
    allowed: impl Fn(NodeId) -> bool,
) -> Option<NodeId> {
    let is_named = |joint: NodeId| skeleton.names[joint].part == Some(part) && skeleton.names[joint].side == side;
    let is_first = |joint: NodeId| is_named(joint) && !skeleton.parent[joint].is_some_and(is_named);
    let found = || skeleton.joints.iter().copied().filter(|&joint| is_first(joint) && allowed(joint));
    only(found())
        .or_else(|| only(found().filter(|&joint| skeleton.is_bone(joint))))
        .or_else(|| only(found().filter(|&joint| skeleton.is_weighted(joint))))
}

/// Where in the path the clavicle, upper arm, forearm and hand are.
fn read_arm(path: &[Part]) -> [Option<usize>; 4] {
    let first = |part| path.iter().position(|&other| other == part);
    let (forearm, hand) = (first(Part::Forearm), first(Part::Hand));
    let last_shoulder = path.iter().rposition(|&part| part == Part::Shoulder);
    let upper = first(Part::Arm).or(last_shoulder.filter(|_| forearm.is_some() || first(Part::Collar).is_some()));
    let clavicle = first(Part::Collar).or(first(Part::Shoulder)).filter(|&clavicle| Some(clavicle) != upper);
    [clavicle, upper, forearm, hand]
}

/// Where in the path the thigh, shin, foot and toes are.
fn read_leg(path: &[Part]) -> [Option<usize>; 4] {
    let first_after =
        |part, after: Option<usize>| (after.map_or(0, |at| at + 1)..path.len()).find(|&at| path[at] == part);
    let first = |part| first_after(part, None);
    let foot = first(Part::Ankle).or(first(Part::Foot));
    let leg_is_shin = first(Part::Shin).is_none() && first(Part::Leg).map(|leg| leg + 1) == foot;
    let last_hip = path.iter().rposition(|&part| part == Part::Hip).filter(|&hip| hip + 1 < path.len());
    let thigh = first(Part::Thigh).or(first(Part::Leg).filter(|_| !leg_is_shin)).or(last_hip);
    let shin = first(Part::Shin).or(first_after(Part::Leg, thigh));
    let toes = first(Part::Toes).or(first(Part::Ankle).and_then(|ankle| first_after(Part::Foot, Some(ankle))));
    [thigh, shin, foot, toes]
}
