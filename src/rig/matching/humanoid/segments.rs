//! Settles a limb that names give only in part, from the lengths of the bones along it.

use std::ops::RangeInclusive;

use glam::DVec3;
use sinew_core::model::NodeId;

use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::BodyPart;

/// The length of a shin or forearm over that of the bone above. It is wider than for shape, since names vouch for it.
const LOWER_TO_UPPER_RATIO: RangeInclusive<f64> = 0.35..=2.2;
/// A bone that starts less than this fraction as far out as it ends, and runs sideways, is a clavicle or a hip link.
const MAX_LINK_START: f64 = 0.25;
/// The sine of 45°: a bone that is flatter runs sideways.
const SIDEWAYS_SINE: f64 = 0.7;
/// In rig sizes. No hand or foot is this long, even on a cartoon.
const MIN_WHOLE_LIMB: f64 = 0.2;
/// The cosine of 1°. Segments of one bone lie along it this closely, and a clavicle seldom lines up so with its arm.
const COLLINEAR_COSINE: f64 = 0.99985;
/// The most joints that are followed down a limb, with room for twist bones.
const MAX_JOINTS: usize = 12;

/// The upper bone, the lower bone, and the hand or foot.
pub(super) type Limb = [Option<NodeId>; 3];

/// `named` are the limb's bones that have anatomical names, from the body outwards, and `read` is what those suggest.
pub(super) fn complete(skeleton: &Skeleton, named: &[NodeId], read: Limb) -> Limb {
    let is_exact = |joint: &NodeId| matches!(skeleton.names[*joint].part, Some(BodyPart::Forearm | BodyPart::Shin));
    let (end, pinned) = (read[2], read[1].filter(is_exact));
    let (chain, read) = (chain_through(skeleton, named, end), past_clavicle(skeleton, read));
    if let [Some(upper), Some(lower), Some(_)] = read {
        return [Some(first_segment(skeleton, named, upper, lower)), read[1], end];
    }
    if chain.is_empty() {
        return read;
    }
    let at = |index: usize| skeleton.position(chain[index]);
    let last = chain.len() - 1;
    let tip = end.map(|end| skeleton.position(end)).or(skeleton.far_end(chain[last]));
    let fit = |upper: usize, lower: usize, end: DVec3| {
        let (a, b) = (at(upper).distance(at(lower)), at(lower).distance(end));
        let is_allowed = match read {
            [Some(named), Some(_), _] => named == chain[upper] && read[1] == Some(chain[lower]),
            [Some(named), None, _] if skeleton.names[named].part == Some(BodyPart::Thigh) => named == chain[upper],
            _ => pinned.is_none_or(|pinned| pinned == chain[lower]) && !is_link(skeleton, &chain, upper),
        };
        (is_allowed && LOWER_TO_UPPER_RATIO.contains(&(b / a))).then_some(a.min(b))
    };
    let pairs = || (0..chain.len()).flat_map(|lower| (0..lower).map(move |upper| (upper, lower)));
    let best = |found: &mut dyn Iterator<Item = (f64, Limb)>| found.reduce(|a, b| if b.0 > a.0 { b } else { a });
    // A real joint at the end goes before the far end of the skin, which would count a hand as part of the forearm.
    let mut with_joint = pairs().filter(|&(_, lower)| end.is_none() && lower < last).filter_map(|(upper, lower)| {
        Some((fit(upper, lower, at(lower + 1))?, [upper, lower, lower + 1].map(|index| Some(chain[index]))))
    });
    let mut with_tip = pairs()
        .filter_map(|(upper, lower)| Some((fit(upper, lower, tip?)?, [Some(chain[upper]), Some(chain[lower]), end])));
    match best(&mut with_joint).or_else(|| best(&mut with_tip)) {
        Some((_, limb)) => limb,
        None if read[0].is_some() || pinned.is_some() => read,
        // A limb of one bone.
        None => [read[1], None, end],
    }
}

/// A shoulder that starts on the centre line is a clavicle, if an unnamed bone lies between it and the forearm.
fn past_clavicle(skeleton: &Skeleton, read @ [upper, lower, end]: Limb) -> Limb {
    let is_shoulder = |upper: &NodeId| skeleton.names[*upper].part == Some(BodyPart::Shoulder);
    match upper.filter(is_shoulder).zip(lower).and_then(|(upper, lower)| skeleton.path(upper, lower)) {
        Some(path) if path.len() > 2 && is_link(skeleton, &path, 0) => [Some(path[1]), lower, end],
        _ => read,
    }
}

/// The start of an upper bone that is split into segments of one name, as in `Hip`, `HipPart1`, `Knee`.
fn first_segment(skeleton: &Skeleton, named: &[NodeId], last: NodeId, lower: NodeId) -> NodeId {
    let direction = |from: NodeId| (skeleton.position(lower) - skeleton.position(from)).normalize_or_zero();
    let before = (0..named.iter().position(|&joint| joint == last).unwrap_or(0)).rev();
    let segments = before.take_while(|&index| {
        skeleton.names[named[index]].part == skeleton.names[last].part
            && direction(named[index]).dot(direction(last)) > COLLINEAR_COSINE
            && !is_link(skeleton, named, index)
    });
    segments.last().map_or(last, |index| named[index])
}

/// A block figure may call its whole arm a hand, or its whole leg a foot.
pub(super) fn whole_limb_named_as_end(skeleton: &Skeleton, limb: Limb) -> Limb {
    let [None, None, Some(end)] = limb else { return limb };
    let has_digits = skeleton.children[end].iter().any(|&child| skeleton.moves_skin(child));
    let is_long = skeleton.patches[end].is_some_and(|patch| patch.size() > MIN_WHOLE_LIMB * skeleton.size);
    if is_long && !has_digits { [Some(end), None, None] } else { limb }
}

/// The bones of the body from just above the first named one to the limb's end, without the hand or foot.
fn chain_through(skeleton: &Skeleton, named: &[NodeId], end: Option<NodeId>) -> Vec<NodeId> {
    let named: Vec<_> = named.iter().copied().take_while(|&joint| Some(joint) != end).collect();
    let (Some(&first), Some(&last)) = (named.first(), named.last()) else { return Vec::new() };
    let Some(mut chain) = skeleton.path(first, last).filter(|chain| chain.len() <= MAX_JOINTS) else {
        return Vec::new();
    };
    let is_on_side = |&above: &NodeId| skeleton.names[above].side == skeleton.names[first].side;
    chain.splice(..0, skeleton.parent[first].filter(is_on_side));
    let is_segment = |&child: &NodeId| {
        let is_digit =
            matches!(skeleton.names[child].part, Some(BodyPart::Finger(_) | BodyPart::Tip | BodyPart::Twist));
        let counts = if skeleton.has_skin() { skeleton.moves_skin(child) } else { skeleton.is_bone(child) };
        Some(child) != end && !is_digit && counts
    };
    let next = |&joint: &NodeId| match end.filter(|&end| skeleton.is_ancestor(joint, end)) {
        Some(end) => skeleton.between(joint, end).first().copied(),
        None => crate::matching::by_name::only(skeleton.children[joint].iter().copied().filter(is_segment)),
    };
    chain.extend(std::iter::successors(next(&last), next).take(MAX_JOINTS));
    chain
}

fn is_link(skeleton: &Skeleton, chain: &[NodeId], index: usize) -> bool {
    let Some(trunk) = skeleton.ancestors(chain[0]).find(|&above| skeleton.names[above].side.is_none()) else {
        return false;
    };
    let out = |joint: NodeId| (skeleton.position(joint) - skeleton.position(trunk)).with_y(0.0).length();
    let bone = (skeleton.position(chain[index + 1]) - skeleton.position(chain[index])).normalize_or_zero();
    let part = |index: usize| skeleton.names[chain[index]].part;
    part(index) == Some(BodyPart::Collar)
        || part(index) == Some(BodyPart::Shoulder) && part(index + 1) == Some(BodyPart::Arm) && index + 2 < chain.len()
        || part(index) != Some(BodyPart::Arm)
            && out(chain[index]) < MAX_LINK_START * out(chain[index + 1])
            && bone.y.abs() < SIDEWAYS_SINE
}
