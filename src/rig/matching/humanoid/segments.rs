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
/// The most joints that are followed down a limb, with room for twist bones.
const MAX_JOINTS: usize = 12;

/// The upper bone, the lower bone, and the hand or foot.
pub(super) type Limb = [Option<NodeId>; 3];

/// `named` are the limb's bones that have anatomical names, from the body outwards, and `read` is what those suggest.
pub(super) fn complete(skeleton: &Skeleton, named: &[NodeId], read: Limb) -> Limb {
    let is_exact = |joint: &NodeId| matches!(skeleton.names[*joint].part, Some(BodyPart::Forearm | BodyPart::Shin));
    let (end, pinned) = (read[2], read[1].filter(is_exact));
    let chain = chain_through(skeleton, named, end);
    if read.iter().all(Option::is_some) || chain.is_empty() {
        return read;
    }
    let at = |index: usize| skeleton.position(chain[index]);
    let last = chain.len() - 1;
    let tip = end.map(|end| skeleton.position(end)).or(skeleton.far_end(chain[last]));
    let fit = |upper: usize, lower: usize, end: DVec3| {
        let (a, b) = (at(upper).distance(at(lower)), at(lower).distance(end));
        let is_allowed = match read {
            [Some(named), Some(_), _] => named == chain[upper] && read[1] == Some(chain[lower]),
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
    let Some(trunk) = skeleton.parent[chain[0]] else { return false };
    let out = |joint: NodeId| (skeleton.position(joint) - skeleton.position(trunk)).with_y(0.0).length();
    let bone = (skeleton.position(chain[index + 1]) - skeleton.position(chain[index])).normalize_or_zero();
    skeleton.names[chain[index]].part == Some(BodyPart::Collar)
        || out(chain[index]) < MAX_LINK_START * out(chain[index + 1]) && bone.y.abs() < SIDEWAYS_SINE
}
