//! For each joint, the map from the outfit's space to the body's.
//!
//! Only joint positions count. A rolled bone axis and a posed joint look alike in a matrix, but only a
//! pose moves the children.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use sinew_core::geometry::fit::{fit_rotation, spread};
use sinew_core::model::{NodeId, Scene, Skin};
use sinew_core::sort::sort_f64;

use sinew_rig::matching::skeleton::parents_first;

use super::body::BodySkeleton;
use super::orientation::global_orientation;
use super::proportions::Proportions;

/// Positions within this fraction of the body's size are equal: the rest is an exporter's rounding.
const POSITION_TOLERANCE: f64 = 1e-4;
/// A subtree that a rotation puts within this fraction of the body's size of its match was posed rigidly. A bone
/// shorter than this has no reliable length or direction.
const SHAPE_TOLERANCE: f64 = 1e-3;

/// In radians, about 20°. A trunk bone that no rotation fits exactly, and that needs less than this, differs in its
/// proportions and not in its pose, so it is not rotated.
pub(super) const MIN_TRUNK_POSE_ANGLE: f64 = 0.35;
/// A joint that is rotated by more than this is reported as reposed. Less is not visible.
const MIN_REPOSED_DEGREES: f64 = 1.0;
/// The least [`spread`] of a subtree's joints that shows its twist. Joints nearer to one line leave it to noise.
const MIN_SUBTREE_SPREAD: f64 = 0.02;
/// The same for a joint's children alone. It is stricter, since no small residual confirms their rotation.
const MIN_CHILDREN_SPREAD: f64 = 0.1;
/// It takes three points to fix a rotation.
pub(super) const MIN_ALIGNED_JOINTS: usize = 3;

/// The transforms that take one skin of an outfit onto the body. Inverse bind matrices are relative to their
/// mesh, so each skin has its own.
pub(super) struct Alignment {
    /// Per outfit node, in the outfit's bind pose.
    pub(super) node_to_outfit: Vec<DAffine3>,
    /// Per outfit node, for the vertices that it moves.
    pub(super) outfit_to_body: Vec<DAffine3>,
    pub(super) scale: f64,
    /// The rotation of the whole outfit, with a reflection if its determinant is negative.
    pub(super) orientation: DMat3,
    /// The nodes that are rotated relative to their parents.
    pub(super) reposed: Vec<NodeId>,
    /// The joint that lay farthest from the body's once its parent was aligned, and by how much.
    pub(super) worst_gap: Option<(NodeId, f64)>,
    /// The body's node for each joint that was used, and that joint's position in the outfit times `scale`.
    pub(super) scaled_joints: Vec<(NodeId, DVec3)>,
}

/// A matched joint whose bind position is known on both sides.
pub(super) struct JointPair {
    node: NodeId,
    pub(super) target: NodeId,
    pub(super) in_outfit: DVec3,
    pub(super) in_body: DVec3,
    /// The nearest pairs below it.
    pub(super) children: Vec<usize>,
}

impl Alignment {
    /// `parents` and `target_of` give each outfit node its anatomical parent and its body node. With `is_rigid`, the
    /// alignment is for parts that have no skin of their own.
    pub(super) fn new(
        outfit: &Scene,
        (skin, is_rigid): (Option<&Skin>, bool),
        parents: &[Option<NodeId>],
        target_of: &[Option<NodeId>],
        body: &BodySkeleton,
        proportions: Option<&Proportions>,
    ) -> Self {
        let (node_to_outfit, is_known) = bind_pose(outfit, skin);
        let (pairs, pair_above) =
            joint_pairs(parents, &node_to_outfit, |node| target_of[node].filter(|_| is_known[node]), body);
        let scale = proportions.and_then(|it| it.scale(&pairs)).unwrap_or_else(|| median_scale(&pairs, body.size));
        let landmarks: Vec<_> = pairs.iter().filter(|pair| body.is_landmark[pair.target]).collect();
        let landmarks = if landmarks.len() < MIN_ALIGNED_JOINTS { pairs.iter().collect() } else { landmarks };
        let positions: Vec<_> = landmarks.iter().map(|pair| (pair.in_outfit * scale, pair.in_body)).collect();
        let orientation = global_orientation(&positions, leftwards(&pairs, body), body.size);

        let mut alignment = Self {
            node_to_outfit,
            outfit_to_body: Vec::new(),
            scale,
            orientation,
            reposed: Vec::new(),
            worst_gap: None,
            scaled_joints: pairs.iter().map(|pair| (pair.target, pair.in_outfit * scale)).collect(),
        };
        let mut per_pair = alignment.align_pairs(&pairs, body);
        proportions.into_iter().for_each(|it| it.apply(&pairs, orientation * scale, is_rigid, &mut per_pair));
        // A node with no pair above it follows the first pair.
        let whole = per_pair.first().copied().unwrap_or(DAffine3::IDENTITY);
        alignment.outfit_to_body =
            pair_above.into_iter().map(|pair| pair.map_or(whole, |pair| per_pair[pair])).collect();
        alignment
    }

    /// Each pair's `outfit_to_body`. Parents go first, and a child starts from its parent's rotation.
    fn align_pairs(&mut self, pairs: &[JointPair], body: &BodySkeleton) -> Vec<DAffine3> {
        let mut inherited = vec![self.orientation * self.scale; pairs.len()];
        let mut per_pair = Vec::with_capacity(pairs.len());
        for (index, pair) in pairs.iter().enumerate() {
            let rotation = relative_rotation(pairs, index, inherited[index], body);
            let linear = DMat3::from_quat(rotation) * inherited[index];
            if rotation.angle_between(DQuat::IDENTITY) > MIN_REPOSED_DEGREES.to_radians() {
                self.reposed.push(pair.node);
            }
            let outfit_to_body = DAffine3::from_mat3_translation(linear, pair.in_body - linear * pair.in_outfit);
            for &child in &pair.children {
                inherited[child] = linear;
                let gap = outfit_to_body.transform_point3(pairs[child].in_outfit).distance(pairs[child].in_body);
                if self.worst_gap.is_none_or(|(_, worst)| gap > worst) {
                    self.worst_gap = Some((pairs[child].node, gap));
                }
            }
            per_pair.push(outfit_to_body);
        }
        per_pair
    }
}

/// Every node's world matrix at bind time, and whether that is known rather than guessed from a posed rest.
fn bind_pose(outfit: &Scene, skin: Option<&Skin>) -> (Vec<DAffine3>, Vec<bool>) {
    let mut bound = vec![None; outfit.nodes.len()];
    for (joint, joint_to_world) in skin.into_iter().flat_map(Skin::bind_pose) {
        bound[joint] = Some(joint_to_world);
    }
    let at_rest = outfit.node_to_world(&outfit.rest_pose());
    let extent = at_rest.iter().map(|matrix| matrix.translation.length()).fold(0.0, f64::max);
    let rest_is_bind = bound.iter().zip(&at_rest).all(|(bound, at_rest)| {
        bound.is_none_or(|bound: DAffine3| {
            bound.translation.distance(at_rest.translation) <= POSITION_TOLERANCE * extent
        })
    });
    (outfit.complete_pose(&bound), bound.iter().map(|bound| rest_is_bind || bound.is_some()).collect())
}

/// The joint pairs, parents first, and for every node the nearest one at or above it.
fn joint_pairs(
    parents: &[Option<NodeId>],
    node_to_outfit: &[DAffine3],
    target_of: impl Fn(NodeId) -> Option<NodeId>,
    body: &BodySkeleton,
) -> (Vec<JointPair>, Vec<Option<usize>>) {
    let (mut pairs, mut pair_above) = (Vec::<JointPair>::new(), vec![None::<usize>; parents.len()]);
    for node in parents_first(parents) {
        let above = parents[node].and_then(|parent| pair_above[parent]);
        let own = target_of(node).map(|target| {
            let index = pairs.len();
            pairs.push(JointPair {
                node,
                target,
                in_outfit: node_to_outfit[node].translation,
                in_body: body.origin(target),
                children: Vec::new(),
            });
            above.into_iter().for_each(|parent| pairs[parent].children.push(index));
            index
        });
        pair_above[node] = own.or(above);
    }
    (pairs, pair_above)
}

/// The direction from the right limbs to the left ones, in the outfit and on the body.
fn leftwards(pairs: &[JointPair], body: &BodySkeleton) -> Option<(DVec3, DVec3)> {
    let pair_of = |node: NodeId| pairs.iter().find(|pair| pair.target == node);
    let sides = body.limb_roots.iter().filter_map(|&[left, right]| pair_of(left).zip(pair_of(right)));
    let offsets = sides.map(|(left, right)| (left.in_outfit - right.in_outfit, left.in_body - right.in_body));
    let (in_outfit, in_body) = offsets.reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
    in_outfit.try_normalize().zip(in_body.try_normalize().filter(|_| in_body.length() > SHAPE_TOLERANCE * body.size))
}

/// The median ratio of bone lengths, which no pose changes; 1 with no bone to measure.
fn median_scale(pairs: &[JointPair], body_size: f64) -> f64 {
    let bones = pairs.iter().flat_map(|parent| parent.children.iter().map(move |&child| (parent, &pairs[child])));
    let lengths = bones.map(|(a, b)| (a.in_outfit.distance(b.in_outfit), a.in_body.distance(b.in_body)));
    let mut ratios: Vec<_> = lengths
        .filter(|&(in_outfit, in_body)| in_outfit > 0.0 && in_body > SHAPE_TOLERANCE * body_size)
        .map(|(in_outfit, in_body)| in_body / in_outfit)
        .collect();
    sort_f64(&mut ratios);
    ratios.get(ratios.len() / 2).copied().unwrap_or(1.0)
}

/// The rotation that a joint needs on top of its parent's, to put the joints below it at their positions on the body.
fn relative_rotation(pairs: &[JointPair], index: usize, inherited: DMat3, body: &BodySkeleton) -> DQuat {
    let joint = &pairs[index];
    let offset =
        |&other: &usize| (inherited * (pairs[other].in_outfit - joint.in_outfit), pairs[other].in_body - joint.in_body);
    let residual = |rotation: DQuat, offsets: &[(DVec3, DVec3)]| {
        offsets.iter().map(|&(from, to)| (rotation * from).distance(to)).fold(0.0, f64::max) / body.size
    };
    let spread_of = |offsets: &[(DVec3, DVec3)]| spread(offsets.iter().map(|&(_, to)| to));

    let children: Vec<_> = joint.children.iter().map(offset).collect();
    if residual(DQuat::IDENTITY, &children) < POSITION_TOLERANCE {
        return DQuat::IDENTITY;
    }
    // If the whole subtree moved rigidly, a best-fit rotation of it also recovers the twist.
    let below: Vec<_> = descendants(pairs, index).iter().map(offset).collect();
    let whole = fit_rotation(below.iter().copied());
    if spread_of(&below) > MIN_SUBTREE_SPREAD && residual(whole, &below) < SHAPE_TOLERANCE {
        return whole;
    }
    let longest = children.iter().max_by(|a, b| a.1.length().total_cmp(&b.1.length()));
    let rotation = match longest.and_then(|(from, to)| Some((from.try_normalize()?, *to))) {
        _ if spread_of(&children) > MIN_CHILDREN_SPREAD => fit_rotation(children.iter().copied()),
        Some((from, to)) if to.length() > SHAPE_TOLERANCE * body.size => DQuat::from_rotation_arc(from, to.normalize()),
        _ => DQuat::IDENTITY,
    };
    let differs_in_proportions = body.is_trunk[joint.target]
        && residual(rotation, &children) > POSITION_TOLERANCE
        && rotation.angle_between(DQuat::IDENTITY) < MIN_TRUNK_POSE_ANGLE;
    if differs_in_proportions { DQuat::IDENTITY } else { rotation }
}

fn descendants(pairs: &[JointPair], index: usize) -> Vec<usize> {
    let mut found = pairs[index].children.clone();
    let mut next = 0;
    while let Some(&pair) = found.get(next) {
        found.extend(&pairs[pair].children);
        next += 1;
    }
    found
}
