//! Whether the bones that have a humanoid's roles make a body.

use std::ops::RangeInclusive;

use glam::DVec3;
use sinew_core::model::{NodeId, Role, Side};

use super::Fault;
use crate::matching::Rig;
use crate::matching::anatomy::sides::feet_direction;
use crate::matching::humanoid::{ARM, LEG};
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::BodyPart;

/// The cosine of 120°. Feet or shoulders that point further than this from the hips' way are not just turned.
const REVERSED_COSINE: f64 = -0.5;
/// The longer of two opposite bones over the shorter. An actor's differ by a tenth; a monster's may by this much.
const MAX_LENGTH_RATIO: f64 = 1.5;
/// In trunk heights, or in limb lengths if those are more: how much higher one limb may start than its opposite, in a
/// rest pose that leans.
const MAX_ROOT_MISMATCH: f64 = 0.35;
/// In rig sizes. It may always start this much higher, since a cartoon can be nearly all head.
const MIN_ROOT_MISMATCH: f64 = 0.1;
/// A lower bone's length over the upper's, with room for cartoons.
const LOWER_TO_UPPER_RATIO: RangeInclusive<f64> = 0.25..=4.0;
/// In trunk heights. Even a toddler's arms and legs are longer.
const MIN_LIMB_LENGTH: f64 = 0.25;
/// In rig sizes. A limb that ends this near the floor stands on it.
const MAX_ANKLE_HEIGHT: f64 = 0.15;
/// In trunk heights: how far the shoulders may be above the base of the head, as on a hunchback.
const MAX_SHOULDER_RISE: f64 = 0.3;
/// In arm lengths. Even a barrel of a body is narrower.
const MAX_SHOULDER_WIDTH: f64 = 2.5;
/// In leg lengths: how far the skin may reach below the ankle, for stilts, hooves and a trailing robe.
const MAX_SKIN_BELOW_ANKLE: f64 = 1.0;

/// The joints of the left and the right arm, and of the legs.
type Limbs = [[[NodeId; 3]; 2]; 2];

/// Nothing for a rig that lacks a limb. A simple rig is judged once it has its stand-ins.
pub fn body_faults(rig: &Rig) -> Vec<Fault> {
    let both = |roles| Some([rig.humanoid.limb(roles, Side::Left)?, rig.humanoid.limb(roles, Side::Right)?]);
    let (Some(arms), Some(legs), Some(head)) = (both(ARM), both(LEG), rig.humanoid.get(Role::Head)) else {
        return Vec::new();
    };
    let (skeleton, limbs) = (&rig.skeleton, [arms, legs]);
    let mut faults = Vec::from_iter(crossed_sides(rig, limbs));
    faults.extend(proportions(skeleton, limbs, head));
    faults.extend(limbs.as_flattened().iter().filter_map(|&limb| idle_bone(skeleton, limb)));
    faults.extend(left_out(skeleton, limbs, head));
    faults
}

fn trunk_of(skeleton: &Skeleton, [arms, legs]: Limbs) -> DVec3 {
    skeleton.midpoint(arms.map(|arm| arm[0])) - skeleton.midpoint(legs.map(|leg| leg[0]))
}

fn crossed_sides(Rig { skeleton, humanoid }: &Rig, [arms, legs]: Limbs) -> Option<Fault> {
    let across = |[left, right]: [[NodeId; 3]; 2]| {
        (skeleton.position(left[0]) - skeleton.position(right[0])).normalize_or_zero()
    };
    let faces_back =
        feet_direction(skeleton, humanoid).is_some_and(|feet| feet.dot(across(legs).cross(DVec3::Y)) < REVERSED_COSINE);
    let (bone, message) = match (faces_back, across(arms).dot(across(legs)) < REVERSED_COSINE) {
        (true, _) => {
            (legs[0][0], "is taken as the left thigh, but lies on the right of a body that faces as its feet do")
        }
        (_, true) => (arms[0][0], "is taken as the left upper arm, but lies above the right leg"),
        _ => return None,
    };
    Some(Fault::new("sides-crossed", skeleton, bone, message, true))
}

fn proportions(skeleton: &Skeleton, limbs @ [arms, legs]: Limbs, head: NodeId) -> Vec<Fault> {
    let (trunk, mut faults) = (trunk_of(skeleton, limbs), Vec::new());
    let rise = |from: NodeId, to: NodeId| {
        (skeleton.position(to) - skeleton.position(from)).dot(trunk) / trunk.length_squared()
    };
    let lengths = |[a, b, c]: [NodeId; 3]| [skeleton.distance(a, b), skeleton.distance(b, c)];
    let mut note = |code, bone, message: String, broken| faults.push(Fault::new(code, skeleton, bone, message, broken));
    for (pair @ [left, right], what) in [(arms, "arm"), (legs, "leg")] {
        for limb in pair {
            let [upper, lower] = lengths(limb);
            // Legs that reach the floor are as long as they can be.
            let stands =
                skeleton.has_skin() && skeleton.position(limb[2]).y - skeleton.floor < MAX_ANKLE_HEIGHT * skeleton.size;
            if upper + lower < MIN_LIMB_LENGTH * trunk.length() && !stands {
                note(
                    "not-a-body",
                    limb[0],
                    format!("is taken to start a limb, which is too short for the {what} of this trunk"),
                    true,
                );
            } else if !LOWER_TO_UPPER_RATIO.contains(&(lower / upper)) {
                note(
                    "not-a-body",
                    limb[1],
                    format!("is taken as the middle of the {what}, but lies near one end"),
                    false,
                );
            }
        }
        let [left_lengths, right_lengths] = pair.map(lengths);
        let is_unlike = |&bone: &usize| {
            let (a, b) = (left_lengths[bone], right_lengths[bone]);
            a.max(b) > MAX_LENGTH_RATIO * a.min(b) && !skeleton.is_stand_in(left[bone + 1])
        };
        let is_uneven = rise(left[0], right[0]).abs() * trunk.length()
            > (MAX_ROOT_MISMATCH * trunk.length().max(left_lengths.iter().sum()))
                .max(MIN_ROOT_MISMATCH * skeleton.size);
        if let Some(bone) = is_uneven.then_some(0).or((0..2).find(is_unlike)) {
            let message = format!(
                "is taken as the opposite of `{}`, but differs in length or height",
                skeleton.label(right[bone])
            );
            note("limbs-unlike", left[bone], message, is_uneven && (0..2).any(|bone| is_unlike(&bone)));
        }
    }
    for [shoulder, ..] in arms {
        if rise(head, shoulder) > MAX_SHOULDER_RISE
            || skeleton.is_ancestor(head, shoulder) && rise(head, shoulder) > 0.0
        {
            note(
                "not-a-body",
                shoulder,
                format!("is taken as an upper arm, but starts on or above `{}`", skeleton.label(head)),
                true,
            );
        }
    }
    let [shoulder, elbow, _] = arms[0];
    let arm_length: f64 = lengths(arms[0]).iter().sum();
    if !skeleton.is_stand_in(elbow) && skeleton.distance(shoulder, arms[1][0]) > MAX_SHOULDER_WIDTH * arm_length {
        note("not-a-body", shoulder, "is taken as an upper arm, but starts far out from the trunk".into(), false);
    }
    let [thigh, _, ankle] = legs[0];
    if legs.iter().all(|leg| rise(leg[0], leg[2]) > 0.0) {
        note("not-a-body", thigh, "is taken as a thigh, but the legs point up the trunk".into(), true);
    } else if skeleton.has_skin()
        && !skeleton.is_stand_in(ankle)
        && skeleton.position(ankle).y - skeleton.floor > MAX_SKIN_BELOW_ANKLE * lengths(legs[0]).iter().sum::<f64>()
    {
        note("not-a-body", ankle, "is taken as a foot, but the body goes on far below it".into(), false);
    }
    faults
}

/// A bone of a limb that moves no skin, where another bone has skin around it: a control in place of a deforming bone.
fn idle_bone(skeleton: &Skeleton, limb: [NodeId; 3]) -> Option<Fault> {
    let is_idle = |bone: usize| {
        let is_own = |&joint: &NodeId| joint != limb[bone + 1] && !skeleton.is_ancestor(limb[bone + 1], joint);
        !skeleton
            .subtree(limb[bone])
            .into_iter()
            .filter(is_own)
            .any(|joint| skeleton.deforms(joint) || skeleton.is_weighted(joint))
    };
    (0..2).filter(|&bone| !skeleton.is_stand_in(limb[bone]) && is_idle(bone)).find_map(|bone| {
        let is_rival = |&other: &NodeId| {
            skeleton.deforms(other)
                && skeleton.coincide(other, limb[bone])
                && !skeleton.is_ancestor(other, limb[bone])
                && skeleton.patches[other]
                    .is_some_and(|patch| patch.distance(skeleton.midpoint([limb[bone], limb[bone + 1]])) < patch.size())
        };
        let message = format!(
            "moves no skin, while `{}` in the same place does",
            skeleton.label(skeleton.bones().find(is_rival)?)
        );
        Some(Fault::new("bone-moves-no-skin", skeleton, limb[bone], message, !skeleton.moves_skin(limb[0])))
    })
}

/// Skin that is shaped or named like a limb or a head, and hangs on the trunk as dead weight.
fn left_out(skeleton: &Skeleton, limbs: Limbs, head: NodeId) -> Option<Fault> {
    let is_under = |top: NodeId, joint: NodeId| top == joint || skeleton.is_ancestor(top, joint);
    let is_in_limb =
        |joint: NodeId| limbs.as_flattened().iter().any(|limb| is_under(limb[0], joint) || is_under(joint, limb[0]));
    let area = |top: NodeId| -> f64 {
        skeleton.subtree(top).into_iter().filter_map(|it| Some(skeleton.patches[it]?.area)).sum()
    };
    let head_area = area(head);
    let loose = skeleton.bones().filter(|&bone| skeleton.deforms(bone) && !is_in_limb(bone) && !is_under(head, bone));
    loose.into_iter().find_map(|bone| {
        let (name, patch) = (&skeleton.names[bone], skeleton.patches[bone]?);
        let is_limb = name.side.is_some() && matches!(name.part, Some(BodyPart::Forearm | BodyPart::Shin));
        let is_head = !skeleton.is_stand_in(head)
            && patch.area > head_area
            && patch.min.y > skeleton.position(head).y - patch.size() / 4.0
            && patch.distance(skeleton.position(head).with_y(patch.centre().y)) == 0.0
            && !skeleton.is_ancestor(bone, head);
        let what = is_limb.then_some("a limb").or(is_head.then_some("the head"))?;
        Some(Fault::new(
            "skin-left-out",
            skeleton,
            bone,
            format!("moves what looks like {what}, but has no role"),
            false,
        ))
    })
}
