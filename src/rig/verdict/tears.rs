//! Whether skin that touches in the reference pose holds together in another.

use glam::{DAffine3, DVec3};
use sinew_core::model::NodeId;

use super::Fault;
use crate::matching::patch::Patch;
use crate::matching::skeleton::Skeleton;

/// In rig sizes. Patches that are closer touch, even where a model leaves a gap at each joint.
const MAX_TOUCHING_GAP: f64 = 0.03;
/// In rig sizes, half the length of a thigh. A patch this near to its joint, or to its parent's patch, joins that one.
const MAX_JOINTED_GAP: f64 = 0.15;
/// In rig sizes, about 20 cm on a person. Bending does not open a seam this far.
const MIN_TEAR: f64 = 0.11;
/// As a fraction of the surface. A smaller piece that comes off may be an accessory, and leaves the clip usable.
const MIN_BROKEN_AREA: f64 = 0.04;
/// In rig sizes. A piece that lies lower may be a base or a shadow, which is meant to stay.
const MAX_BASE_HEIGHT: f64 = 0.1;
/// Finding which patches touch is quadratic. Beyond this many, the rest are hair and cloth.
const MAX_PATCHES: usize = 1000;

/// The patches of a rig's skin, and which of them touch.
pub struct SkinGraph<'a> {
    skeleton: &'a Skeleton<'a>,
    /// Parents first.
    patches: Vec<(NodeId, Patch)>,
    /// Two patches, and the points about which they could hinge.
    seams: Vec<([usize; 2], [DVec3; 3])>,
    pieces_at_rest: Vec<usize>,
}

/// The skin that would be left behind if the body walked away.
pub fn loose_skin(skeleton: &Skeleton, hips: NodeId) -> Option<Fault> {
    let is_carried = |node: NodeId| node == hips || skeleton.is_ancestor(hips, node);
    let step = |node: NodeId| DAffine3::from_translation(DVec3::Z * skeleton.size * f64::from(is_carried(node)));
    SkinGraph::of(skeleton)
        .tear(&(0..skeleton.parent.len()).map(step).collect::<Vec<_>>(), &|_| false)
        .filter(|it| it.broken)
}

/// Whether `upper` is the nearest ancestor of `lower` that has a patch.
fn is_jointed(skeleton: &Skeleton, lower: NodeId, upper: NodeId) -> bool {
    skeleton.ancestors(lower).find(|&above| skeleton.deforms(above)) == Some(upper)
}

impl<'a> SkinGraph<'a> {
    pub fn of(skeleton: &'a Skeleton) -> Self {
        let copies = skeleton.others.copies.iter().map(|&(copy, _)| copy);
        let joints = skeleton.joints.iter().copied().chain(copies);
        let patches: Vec<_> = joints.filter_map(|it| Some((it, skeleton.patches[it]?))).take(MAX_PATCHES).collect();
        let pairs = (0..patches.len()).flat_map(|a| (0..a).map(move |b| [a, b]));
        let seams = pairs.filter_map(|pair| {
            let [(a, first), (b, second)] = pair.map(|index| patches[index]);
            let middle = first.min.max(second.min).midpoint(first.max.min(second.max));
            let hinges = [skeleton.position(a), skeleton.position(b), middle];
            // The triangles between two bones' vertices belong to neither's box, and may be long.

            let holds = first.gap(&second) < MAX_TOUCHING_GAP * skeleton.size
                || is_jointed(skeleton, a, b)
                    && first.distance(hinges[0]).min(first.gap(&second)) < MAX_JOINTED_GAP * skeleton.size;
            holds.then_some((pair, hinges))
        });
        let mut graph = Self { skeleton, seams: seams.collect(), patches, pieces_at_rest: Vec::new() };
        graph.pieces_at_rest = graph.pieces(|_| true);
        graph
    }

    /// The joints whose skin is at a point of the reference pose.
    pub fn joints_at(&self, point: DVec3) -> impl Iterator<Item = NodeId> + '_ {
        let near =
            self.patches.iter().filter(move |(_, patch)| patch.distance(point) < MAX_TOUCHING_GAP * self.skeleton.size);
        near.map(|&(joint, _)| joint)
    }

    /// The largest piece that comes off the body. `motions` take each node from the reference pose to another, and a
    /// piece whose top joint `is_free` is meant to move by itself.
    pub fn tear(&self, motions: &[DAffine3], is_free: &dyn Fn(NodeId) -> bool) -> Option<Fault> {
        let pieces = self.pieces(|(pair, hinges)| {
            let ([a, b], skeleton) = (pair.map(|index| self.patches[index].0), self.skeleton);
            let holds = |a: NodeId, b: NodeId, at: DVec3| {
                motions[a].transform_point3(at).distance(motions[b].transform_point3(at)) < MIN_TEAR * skeleton.size
            };
            // Bones with no skin of their own may lie between the two, and then each link has its own hinge.
            let links = || {
                [a].into_iter().chain(skeleton.ancestors(a)).zip(skeleton.ancestors(a)).take_while(|&(it, _)| it != b)
            };
            hinges.iter().any(|&at| holds(a, b, at))
                || is_jointed(skeleton, a, b)
                    && links().all(|(child, parent)| holds(child, parent, skeleton.position(child)))
        });
        let mut unions = vec![None::<Patch>; pieces.len()];
        for (&piece, &(_, patch)) in pieces.iter().zip(&self.patches) {
            unions[piece] = Some(unions[piece].map_or(patch, |union| union.union(patch)));
        }
        let area = |piece: &usize| unions[*piece].map_or(0.0, |union| union.area);
        let tops = || (0..pieces.len()).filter(|&index| pieces[index] == index);
        let is_torn_off = |piece: &usize| {
            let is_larger = |other: usize| (area(&other), *piece) > (area(piece), other);
            tops().any(|other| self.pieces_at_rest[other] == self.pieces_at_rest[*piece] && is_larger(other))
        };
        let piece = tops()
            .filter(is_torn_off)
            .filter(|&it| !is_free(self.patches[it].0))
            .max_by(|a, b| area(a).total_cmp(&area(b)))?;
        let fraction = area(&piece) / tops().map(|it| area(&it)).sum::<f64>().max(f64::MIN_POSITIVE);
        let is_base = unions[piece]?.centre().y - self.skeleton.floor < MAX_BASE_HEIGHT * self.skeleton.size;
        let message = format!("comes away from the body with {:.0}% of the skin", (100.0 * fraction).ceil());
        Some(Fault::new(
            "skin-tears",
            self.skeleton,
            self.patches[piece].0,
            message,
            fraction > MIN_BROKEN_AREA && !is_base,
        ))
    }

    /// Per patch, the first of those that it is connected to by seams that hold.
    fn pieces(&self, holds: impl Fn(&([usize; 2], [DVec3; 3])) -> bool) -> Vec<usize> {
        let mut first: Vec<_> = (0..self.patches.len()).collect();
        let find = |first: &[usize], start: usize| {
            std::iter::successors(Some(start), |&at| (first[at] != at).then(|| first[at])).last().unwrap_or(start)
        };
        for seam in &self.seams {
            let [a, b] = seam.0.map(|index| find(&first, index));
            if a != b && holds(seam) {
                first[a.max(b)] = a.min(b);
            }
        }
        (0..first.len()).map(|index| find(&first, index)).collect()
    }
}
