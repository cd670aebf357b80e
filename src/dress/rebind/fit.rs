//! For each joint, the map from the outfit's space to the body's.
//!
//! Only joint positions count. A rolled bone axis and a posed joint look alike in a matrix, but only a
//! pose moves the children.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use sinew_core::geometry::fit::{fit_rotation, spread};
use sinew_core::model::{NodeId, Scene, Skin};

use super::body::Body;
use super::trunk;

// As shares of the body's size.
const SAME_PLACE: f64 = 1e-4;
const SAME_SHAPE: f64 = 1e-3;

/// A trunk bone whose length disagrees is built differently, not posed, unless it is turned by more radians than this.
const TRUNK_BUILD_ANGLE: f64 = 0.35;

/// How one skin of an outfit lies against the body. Inverse binds are relative to their mesh, so each skin has its own.
pub(super) struct Fit {
    /// Per outfit node, in the outfit's bind pose.
    pub(super) node_to_outfit: Vec<DAffine3>,
    /// Per outfit node, for the vertices that it moves.
    pub(super) outfit_to_body: Vec<DAffine3>,
    pub(super) scale: f64,
    /// The turn of the whole outfit, with a mirror if its determinant is negative.
    pub(super) orientation: DMat3,
    /// The nodes that are turned against their parents.
    pub(super) reposed: Vec<NodeId>,
    /// The joint that lay farthest from the body's once its parent was fitted, and by how much.
    pub(super) worst_gap: Option<(NodeId, f64)>,
    pub(super) joints_used: usize,
}

/// A matched joint whose place is known on both sides.
struct Anchor {
    node: NodeId,
    target: NodeId,
    in_outfit: DVec3,
    in_body: DVec3,
    /// The anchors next below it.
    children: Vec<usize>,
}

impl Fit {
    /// `target_of` gives each outfit node its body node. With no skin, the fit is for rigid parts.
    pub(super) fn new(outfit: &Scene, skin: Option<&Skin>, target_of: &[Option<NodeId>], body: &Body) -> Self {
        let (node_to_outfit, is_placed) = bind_pose(outfit, skin);
        let (anchors, anchor_above) =
            anchors(outfit, &node_to_outfit, |node| target_of[node].filter(|_| is_placed[node]), body);
        let scale = median_scale(&anchors, body.size);
        let landmarks: Vec<_> = anchors.iter().filter(|anchor| body.is_landmark[anchor.target]).collect();
        let landmarks = if landmarks.len() < 3 { anchors.iter().collect() } else { landmarks };
        let pairs: Vec<_> = landmarks.iter().map(|anchor| (anchor.in_outfit * scale, anchor.in_body)).collect();
        let orientation = trunk::orientation(&pairs, body.size);

        let mut fit = Self {
            node_to_outfit,
            outfit_to_body: Vec::new(),
            scale,
            orientation,
            reposed: Vec::new(),
            worst_gap: None,
            joints_used: anchors.len(),
        };
        let maps = fit.fit_anchors(&anchors, body);
        // Whatever has no anchor above it goes with the first one.
        let whole = maps.first().copied().unwrap_or(DAffine3::IDENTITY);
        fit.outfit_to_body =
            anchor_above.into_iter().map(|anchor| anchor.map_or(whole, |anchor| maps[anchor])).collect();
        fit
    }

    /// Parents first, each starting from its parent's turn.
    fn fit_anchors(&mut self, anchors: &[Anchor], body: &Body) -> Vec<DAffine3> {
        let mut inherited = vec![self.orientation * self.scale; anchors.len()];
        let mut maps = Vec::with_capacity(anchors.len());
        for (index, anchor) in anchors.iter().enumerate() {
            let turn = own_turn(anchors, index, inherited[index], body);
            let linear = DMat3::from_quat(turn) * inherited[index];
            if turn.angle_between(DQuat::IDENTITY) > 1f64.to_radians() {
                self.reposed.push(anchor.node);
            }
            let outfit_to_body = DAffine3::from_mat3_translation(linear, anchor.in_body - linear * anchor.in_outfit);
            for &child in &anchor.children {
                inherited[child] = linear;
                let gap = outfit_to_body.transform_point3(anchors[child].in_outfit).distance(anchors[child].in_body);
                if self.worst_gap.is_none_or(|(_, worst)| gap > worst) {
                    self.worst_gap = Some((anchors[child].node, gap));
                }
            }
            maps.push(outfit_to_body);
        }
        maps
    }
}

/// Every node's place at bind time, and whether that is known rather than guessed from a posed rest.
fn bind_pose(outfit: &Scene, skin: Option<&Skin>) -> (Vec<DAffine3>, Vec<bool>) {
    let mut bound = vec![None; outfit.nodes.len()];
    for (joint, joint_to_world) in skin.into_iter().flat_map(Skin::bind_pose) {
        bound[joint] = Some(joint_to_world);
    }
    let at_rest = outfit.node_to_world(&outfit.rest_pose());
    let reach = at_rest.iter().map(|matrix| matrix.translation.length()).fold(0.0, f64::max);
    let rest_is_bind = bound.iter().zip(&at_rest).all(|(bound, at_rest)| {
        bound.is_none_or(|bound: DAffine3| bound.translation.distance(at_rest.translation) <= SAME_PLACE * reach)
    });
    (outfit.complete_pose(&bound), bound.iter().map(|bound| rest_is_bind || bound.is_some()).collect())
}

/// The anchors, parents first, and for every node the nearest one at or above it.
fn anchors(
    outfit: &Scene,
    node_to_outfit: &[DAffine3],
    target_of: impl Fn(NodeId) -> Option<NodeId>,
    body: &Body,
) -> (Vec<Anchor>, Vec<Option<usize>>) {
    let (mut anchors, mut anchor_above) = (Vec::<Anchor>::new(), Vec::<Option<usize>>::new());
    for (node, matrix) in node_to_outfit.iter().enumerate() {
        let above = outfit.nodes[node].parent.and_then(|parent| anchor_above[parent]);
        let own = target_of(node).map(|target| {
            let index = anchors.len();
            anchors.push(Anchor {
                node,
                target,
                in_outfit: matrix.translation,
                in_body: body.origin(target),
                children: Vec::new(),
            });
            above.into_iter().for_each(|parent| anchors[parent].children.push(index));
            index
        });
        anchor_above.push(own.or(above));
    }
    (anchors, anchor_above)
}

/// The median ratio of bone lengths, which no pose changes; 1 with no bone to measure.
fn median_scale(anchors: &[Anchor], body_size: f64) -> f64 {
    let bones = anchors.iter().flat_map(|parent| parent.children.iter().map(move |&child| (parent, &anchors[child])));
    let lengths = bones.map(|(a, b)| (a.in_outfit.distance(b.in_outfit), a.in_body.distance(b.in_body)));
    let mut ratios: Vec<_> = lengths
        .filter(|&(in_outfit, in_body)| in_outfit > 0.0 && in_body > SAME_SHAPE * body_size)
        .map(|(in_outfit, in_body)| in_body / in_outfit)
        .collect();
    ratios.sort_by(f64::total_cmp);
    ratios.get(ratios.len() / 2).copied().unwrap_or(1.0)
}

/// The turn that a joint needs on top of its parent's, to put the joints below it in their places.
fn own_turn(anchors: &[Anchor], index: usize, inherited: DMat3, body: &Body) -> DQuat {
    let joint = &anchors[index];
    let offset = |&other: &usize| {
        (inherited * (anchors[other].in_outfit - joint.in_outfit), anchors[other].in_body - joint.in_body)
    };
    let miss = |turn: DQuat, offsets: &[(DVec3, DVec3)]| {
        offsets.iter().map(|&(from, to)| (turn * from).distance(to)).fold(0.0, f64::max) / body.size
    };
    let spread_of = |offsets: &[(DVec3, DVec3)]| spread(offsets.iter().map(|&(_, to)| to));

    let children: Vec<_> = joint.children.iter().map(offset).collect();
    if miss(DQuat::IDENTITY, &children) < SAME_PLACE {
        return DQuat::IDENTITY;
    }
    // If all that hangs below moved as one piece, its shape also shows the twist.
    let below: Vec<_> = descendants(anchors, index).iter().map(offset).collect();
    let whole = fit_rotation(below.iter().copied());
    if spread_of(&below) > 0.02 && miss(whole, &below) < SAME_SHAPE {
        return whole;
    }
    let longest = children.iter().max_by(|a, b| a.1.length().total_cmp(&b.1.length()));
    let turn = match longest.and_then(|(from, to)| Some((from.try_normalize()?, *to))) {
        _ if spread_of(&children) > 0.1 => fit_rotation(children.iter().copied()),
        Some((from, to)) if to.length() > SAME_SHAPE * body.size => DQuat::from_rotation_arc(from, to.normalize()),
        _ => DQuat::IDENTITY,
    };
    let differs_in_build = body.is_trunk[joint.target]
        && miss(turn, &children) > SAME_PLACE
        && turn.angle_between(DQuat::IDENTITY) < TRUNK_BUILD_ANGLE;
    if differs_in_build { DQuat::IDENTITY } else { turn }
}

fn descendants(anchors: &[Anchor], index: usize) -> Vec<usize> {
    let mut found = anchors[index].children.clone();
    let mut next = 0;
    while let Some(&anchor) = found.get(next) {
        found.extend(&anchors[anchor].children);
        next += 1;
    }
    found
}
