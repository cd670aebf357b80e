//! The fingers of one hand, from names or else from joint positions.

use glam::DVec3;
use sinew_core::model::{Finger, NodeId, Role, Side};
use sinew_core::sort::sort_by_number;

use super::Humanoid;
use super::named::best_path;
use crate::matching::MatchRule;
use crate::matching::by_name::only;
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::BodyPart;

/// As a fraction of the next joint's distance from the wrist. A long digit that starts nearer has a metacarpal.
const MAX_METACARPAL_START: f64 = 0.5;

pub(super) fn find(skeleton: &Skeleton, side: Side, may_use_shape: bool, humanoid: &mut Humanoid) {
    let is_on = |side: Side, path: &[NodeId]| {
        humanoid.get(Role::UpperArm(side)).zip(path.first()).is_some_and(|(arm, &it)| skeleton.is_ancestor(arm, it))
    };
    // A finger that was named for the wrong side belongs to the arm that it hangs on.
    let named = Finger::ALL.map(|finger| match by_name(skeleton, side, finger) {
        path if is_on(side.opposite(), &path) => {
            Some(by_name(skeleton, side.opposite(), finger)).filter(|path| is_on(side, path)).unwrap_or_default()
        }
        path => path,
    });
    let (rule, fingers) = match humanoid.get(Role::Hand(side)).filter(|_| may_use_shape) {
        Some(hand) if named.iter().all(Vec::is_empty) => (MatchRule::RoleFromShape, by_shape(skeleton, hand)),
        _ => (MatchRule::RoleFromName, named.into()),
    };
    for (finger, joints) in Finger::ALL.into_iter().zip(fingers) {
        let is_declared = (0..3).any(|segment| humanoid.get(Role::Finger(side, finger, segment)).is_some());
        for (segment, joint) in (0..3).zip(joints).filter(|_| !is_declared) {
            humanoid.assign(Role::Finger(side, finger, segment), joint, rule);
        }
    }
}

fn by_name(skeleton: &Skeleton, side: Side, finger: Finger) -> Vec<NodeId> {
    let mut path = best_path(skeleton, side, &[BodyPart::Finger(finger)]);
    if finger != Finger::Thumb && path.len() > 3 && skeleton.names[path[0]].number == Some(0) {
        path.remove(0);
    }
    path
}

/// The joints of each finger from the thumb on, without metacarpals. Fewer than three are not told apart.
fn by_shape(skeleton: &Skeleton, hand: NodeId) -> Vec<Vec<NodeId>> {
    let below = skeleton.subtree(hand);
    let is_unbranched = |joint: NodeId| joint != hand && skeleton.children[joint].len() <= 1;
    let starts =
        below.into_iter().filter(|&joint| is_unbranched(joint) && !skeleton.parent[joint].is_some_and(is_unbranched));
    let chain_from = |start: NodeId| {
        std::iter::successors(Some(start), |&joint: &NodeId| only(skeleton.children[joint].iter().copied()))
    };
    let mut digits: Vec<Vec<NodeId>> = starts.map(|start| chain_from(start).collect()).collect();
    digits.retain(|digit| digit.len() >= 2 && digit.iter().all(|&joint| is_unbranched(joint)));
    if !(3..=5).contains(&digits.len()) {
        return Vec::new();
    }

    let wrist_distance = |joint: NodeId| skeleton.distance(hand, joint);
    let last = |digit: &[NodeId]| digit[digit.len() - 1];
    let direction =
        |digit: &[NodeId]| (skeleton.position(last(digit)) - skeleton.position(digit[0])).normalize_or_zero();
    let mean = digits.iter().map(|digit| direction(digit)).sum::<DVec3>().normalize_or_zero();
    let size = digits.iter().map(|digit| wrist_distance(last(digit))).fold(f64::MIN_POSITIVE, f64::max);
    // The thumb starts nearest the wrist, and points away from the other digits.
    let unlike_thumb = |digit: &[NodeId]| wrist_distance(digit[0]) / size + direction(digit).dot(mean);
    sort_by_number(&mut digits, |digit| unlike_thumb(digit));
    for digit in &mut digits[1..] {
        if digit.len() > 3 && wrist_distance(digit[0]) < MAX_METACARPAL_START * wrist_distance(digit[1]) {
            digit.remove(0);
        }
    }

    let knuckle = |digit: &[NodeId]| skeleton.position(digit[0]);
    let along = digits[1..].iter().map(|digit| knuckle(digit) - skeleton.position(hand)).sum::<DVec3>();
    let thumb = skeleton.position(digits[0][1]);
    let distance_from_thumb =
        |digit: &[NodeId]| (knuckle(digit) - thumb).reject_from_normalized(along.normalize_or_zero()).length();
    sort_by_number(&mut digits[1..], |digit| distance_from_thumb(digit));
    digits
}
