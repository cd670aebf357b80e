//! Joins the pieces of a body that the file leaves apart: a flat skeleton, a control rig's deforming chains, or paws on
//! IK bones.
//!
//! The pieces are added one at a time, the nearest first, as in Prim's algorithm for a minimum spanning tree.

use glam::DVec3;
use sinew_core::model::NodeId;

use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::{self, BodyPart};

/// The search is quadratic, and a body has far fewer bones.
const MAX_BONES: usize = 2000;
/// In rig sizes. A piece with no anatomical name that is further from the body than this is a prop or scenery.
const MAX_GAP: f64 = 0.15;
/// How much the distance to a bone's far end counts beside that to the bone, since children mostly start at the end.
const FAR_END_WEIGHT: f64 = 0.5;
/// A factor on the distance where names make a link likely, as from a forearm to a hand.
const LIKELY_NAMES: f64 = 0.25;
/// In rig sizes. It is added where names rule a link out, so that such a link is the last resort.
const UNLIKELY_NAMES: f64 = 10.0;

/// Each node's parent, or `None` if the body is in one piece already.
pub(super) fn parents(skeleton: &Skeleton) -> Option<Vec<Option<NodeId>>> {
    let body: Vec<_> = skeleton.joints.iter().copied().filter(|&joint| skeleton.is_body(joint)).collect();
    let mut top_of: Vec<_> = (0..skeleton.parent.len()).collect();
    for &joint in body.iter().take(MAX_BONES) {
        let above = skeleton.ancestors(joint).find(|&above| skeleton.is_body(above));
        top_of[joint] = above.filter(|&above| !is_on_ground_root(skeleton, above)).map_or(joint, |above| top_of[above]);
    }
    let mut tops: Vec<_> = body.iter().copied().filter(|&joint| top_of[joint] == joint).collect();
    tops.retain(|&top| !is_on_ground_root(skeleton, top));
    if tops.len() < 2 || body.len() > MAX_BONES {
        return None;
    }

    let trunk = trunk_top(skeleton, &tops, &body, &top_of)?;
    let mut latest = trunk;
    let is_apart = |top: NodeId| top != latest && !skeleton.is_ancestor(top, latest);
    let waiting = tops.iter().filter(|&&top| is_apart(top));

    let mut waiting: Vec<_> = waiting.map(|&top| (top, twin_above(skeleton, top, &body), f64::INFINITY, top)).collect();
    let mut parents = skeleton.parent.clone();
    loop {
        for &joint in body.iter().filter(|&&joint| top_of[joint] == latest) {
            for (top, twin, least, host) in &mut waiting {
                let cost = if *twin == Some(joint) { Some(0.0) } else { link_cost(skeleton, joint, *top) };
                // Until the twin has joined, any other link must be dear enough to wait for it.
                let cost = cost.map(|cost| cost + f64::from(twin.is_some_and(|twin| twin != joint)));
                if let Some(cost) = cost.filter(|cost| cost < least) {
                    (*least, *host) = (cost, joint);
                }
            }
        }
        let nearest = (0..waiting.len()).min_by(|&a, &b| waiting[a].2.total_cmp(&waiting[b].2));
        let Some(nearest) = nearest.filter(|&at| waiting[at].2.is_finite()) else { break };
        let (top, _, _, host) = waiting.remove(nearest);
        // Two like chains that start at one point, as a left and a right hip may, are siblings.
        let size_of = |top: NodeId| skeleton.subtree(top).len();
        let is_sibling = host != trunk
            && top_of[host] == host
            && skeleton.coincide(host, top)
            && size_of(top) > 2
            && size_of(top) == size_of(host);
        (parents[top], latest) = (if is_sibling { parents[host] } else { Some(host) }, top);
    }
    Some(parents).filter(|parents| *parents != skeleton.parent)
}

/// A root that has caught some weight still holds nothing together.
fn is_on_ground_root(skeleton: &Skeleton, joint: NodeId) -> bool {
    let is_far_from_skin = |child: &NodeId| skeleton.distance(joint, *child) > MAX_GAP * skeleton.size;
    skeleton.names[joint].part == Some(BodyPart::Root)
        && skeleton.position(joint).y - skeleton.floor < MAX_GAP * skeleton.size
        && skeleton.children[joint].iter().any(is_far_from_skin)
}

/// The piece to start from: the one that is named as the hips or the spine's base, or else the most central.
fn trunk_top(skeleton: &Skeleton, tops: &[NodeId], body: &[NodeId], top_of: &[NodeId]) -> Option<NodeId> {
    let named = |part: BodyPart| {
        let is_named =
            |joint: &&NodeId| skeleton.names[**joint].part == Some(part) && skeleton.names[**joint].side.is_none();
        let lowest =
            body.iter().filter(is_named).min_by(|&&a, &&b| skeleton.position(a).y.total_cmp(&skeleton.position(b).y));
        lowest.map(|&joint| top_of[joint]).filter(|top| tops.contains(top))
    };
    let size_of = |top: NodeId| body.iter().filter(|&&joint| top_of[joint] == top).count();
    let largest = || tops.iter().copied().find(|&top| 2 * size_of(top) > body.len());
    named(BodyPart::Hip).or_else(|| named(BodyPart::Spine)).or_else(largest).or_else(|| {
        // The lowest on the centre line, since a trunk grows up from the hips.
        let centre = body.iter().map(|&joint| skeleton.position(joint)).sum::<DVec3>() / body.len() as f64;
        let cost = |&top: &NodeId| {
            let offset = skeleton.position(top) - centre;
            offset.with_y(0.0).length() + offset.y.max(-offset.y * UNLIKELY_NAMES.recip()) * UNLIKELY_NAMES.recip()
        };
        tops.iter().copied().min_by(|a, b| cost(a).total_cmp(&cost(b)))
    })
}

/// The deforming bone that lies where a control bone above `top` does: `DEF-spine` for a thigh under `ORG-spine`.
fn twin_above(skeleton: &Skeleton, top: NodeId, body: &[NodeId]) -> Option<NodeId> {
    let controls = skeleton.ancestors(top).filter(|&above| skeleton.is_bone(above) && !skeleton.coincide(above, top));
    controls.take(2).find_map(|control| {
        let name = &skeleton.names[control];
        let is_twin = |&joint: &NodeId| {
            let other = &skeleton.names[joint];
            joint != control && skeleton.coincide(joint, control) && (other.part, other.side) == (name.part, name.side)
        };
        body.iter().copied().find(is_twin).filter(|&twin| !skeleton.is_ancestor(top, twin))
    })
}

/// In rig sizes, how badly `child` fits on `parent`. `None` if it is too far away to belong there.
fn link_cost(skeleton: &Skeleton, parent: NodeId, child: NodeId) -> Option<f64> {
    // Skin that was left on a far-off control belongs where it lies, whatever that control is called.
    let stray =
        skeleton.patches[child].filter(|patch| patch.distance(skeleton.position(child)) > MAX_GAP * skeleton.size);
    let (start, point) = (skeleton.position(parent), stray.map_or(skeleton.position(child), |patch| patch.centre()));
    let end = skeleton.far_end(parent).unwrap_or(start);
    let along = ((point - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let (to_bone, to_end) = (point.distance(start.lerp(end, along)), point.distance(end));
    let to_skin = skeleton.patches[parent].map_or(to_bone, |patch| patch.distance(point).min(to_bone));
    let cost = (to_skin + to_bone + FAR_END_WEIGHT * to_end) / skeleton.size;
    let [above, below] = [parent, child].map(|joint| &skeleton.names[joint]);
    let crosses_sides = above.side.is_some() && below.side.is_some() && above.side != below.side;
    match above
        .part
        .zip(below.part)
        .filter(|_| stray.is_none())
        .and_then(|(a, b)| vocabulary::may_carry((a, above.side), (b, below.side)))
    {
        Some(true) if !crosses_sides => Some(cost * LIKELY_NAMES),
        _ if to_skin > MAX_GAP * skeleton.size && below.part.is_none() => None,
        None if !crosses_sides => Some(cost),
        _ => Some(cost + UNLIKELY_NAMES),
    }
}
