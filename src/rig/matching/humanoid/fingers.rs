//! The fingers of one hand, from names or else from where they grow.

use glam::DVec3;
use sinew_core::model::{Finger, NodeId, Role, Side};

use super::Humanoid;
use super::named::best_path;
use crate::matching::MatchRule;
use crate::matching::by_name::only;
use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::Part;

pub(super) fn find(skeleton: &Skeleton, side: Side, trusts_shape: bool, humanoid: &mut Humanoid) {
    let named = Finger::ALL.map(|finger| by_name(skeleton, side, finger));
    let (rule, fingers) = match humanoid.get(Role::Hand(side)).filter(|_| trusts_shape) {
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
    let mut path = best_path(skeleton, side, &[Part::Finger(finger)]);
    if finger != Finger::Thumb && path.len() > 3 && skeleton.names[path[0]].number == Some(0) {
        path.remove(0);
    }
    path
}

/// The joints of each finger from the thumb on, without metacarpals. Fewer than three are not told apart.
fn by_shape(skeleton: &Skeleton, hand: NodeId) -> Vec<Vec<NodeId>> {
    let below = skeleton.subtree(hand);
    let is_plain = |joint: NodeId| joint != hand && skeleton.children[joint].len() <= 1;
    let starts = below.into_iter().filter(|&joint| is_plain(joint) && !skeleton.parent[joint].is_some_and(is_plain));
    let chain_from = |start: NodeId| {
        std::iter::successors(Some(start), |&joint: &NodeId| only(skeleton.children[joint].iter().copied()))
    };
    let mut digits: Vec<Vec<NodeId>> = starts.map(|start| chain_from(start).collect()).collect();
    digits.retain(|digit| digit.len() >= 2 && digit.iter().all(|&joint| is_plain(joint)));
    if !(3..=5).contains(&digits.len()) {
        return Vec::new();
    }

    let reach = |joint: NodeId| skeleton.distance(hand, joint);
    let last = |digit: &[NodeId]| digit[digit.len() - 1];
    let pointing =
        |digit: &[NodeId]| (skeleton.position(last(digit)) - skeleton.position(digit[0])).normalize_or_zero();
    let mean = digits.iter().map(|digit| pointing(digit)).sum::<DVec3>().normalize_or_zero();
    let size = digits.iter().map(|digit| reach(last(digit))).fold(f64::MIN_POSITIVE, f64::max);
    // The thumb starts nearest the wrist, and points its own way.
    let fingerness = |digit: &[NodeId]| reach(digit[0]) / size + pointing(digit).dot(mean);
    digits.sort_by(|a, b| fingerness(a).total_cmp(&fingerness(b)));
    for digit in &mut digits[1..] {
        if digit.len() > 3 && reach(digit[0]) < 0.5 * reach(digit[1]) {
            digit.remove(0);
        }
    }

    let knuckle = |digit: &[NodeId]| skeleton.position(digit[0]);
    let along = digits[1..].iter().map(|digit| knuckle(digit) - skeleton.position(hand)).sum::<DVec3>();
    let thumb = skeleton.position(digits[0][1]);
    let gap = |digit: &[NodeId]| (knuckle(digit) - thumb).reject_from_normalized(along.normalize_or_zero()).length();
    digits[1..].sort_by(|a, b| gap(a).total_cmp(&gap(b)));
    digits
}
