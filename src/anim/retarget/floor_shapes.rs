//! The shapes with which a rig meets the floor when it stands, kneels, sits, rolls or lies.

use glam::DVec3;
use sinew_core::geometry::numbers::quantile;
use sinew_core::model::{NodeId, Side};
use sinew_rig::matching::humanoid::TrunkChain;

use super::foot::Foot;
use crate::kinematics::body::{Biped, Body};
use crate::surface::hull::Hull;
use crate::surface::plain;
use crate::surface::skin::{Sample, Skin};

/// In leg lengths. Vertices of the torso or a thigh that are further below the knees than this are clothing.
const KNEE_MARGIN: f64 = 0.1;
/// In leg lengths. A hem that rests lower than this is meant to trail.
const MIN_HEM_HEIGHT: f64 = 0.1;
/// The fraction of a shin or an upper arm, from its joint, that a body rests on.
const CAP_LENGTH: f64 = 0.35;
/// In a part's median radii. What stands out further is a brim, a plume or a cape, which gives way. A cube's corner is
/// at 1.35.
const MAX_RADIUS: f64 = 1.5;
/// A part with fewer samples of its surface than this has no median radius to speak of.
const MIN_SAMPLES: usize = 20;

/// Each hull is relative to its joint.
pub(super) struct FloorShapes {
    pub(super) feet: [Foot; 2],
    /// What a body rests on: its torso, thighs and knees.
    pub(super) trunk: Vec<(NodeId, Hull)>,
    /// What the neck and the spine bend to keep out of the floor: the head, the neck and the shoulders.
    pub(super) head: Vec<(NodeId, Hull)>,
    /// Capes and tunics. A robe that all but touches the floor at rest is meant to trail, and is left out.
    pub(super) hems: Vec<(NodeId, Hull)>,
    /// The height of the soles in the reference pose.
    pub(super) floor: f64,
}

impl FloorShapes {
    pub(super) fn of(body: &Body, biped: &Biped, skin: &Skin) -> Self {
        let feet = Side::BOTH.map(|side| Foot::of(body, biped, side, &skin.vertices));
        let floor = feet.iter().map(|foot| body.positions[foot.ankle].y - foot.flat_depth()).fold(f64::MAX, f64::min);
        let torso = [&[biped.hips], body.humanoid.chain(TrunkChain::Spine)].concat();
        let knees = body.midpoint(biped.legs.map(|leg| leg[1])).y - KNEE_MARGIN * biped.leg_length;
        let up = (body.midpoint(biped.upper_arms()) - body.midpoint(biped.thighs())).normalize_or(DVec3::Y);
        let hulls = |joints: &[NodeId], axis: DVec3| {
            let nodes: Vec<_> = joints.iter().map(|&joint| skin.flesh_of(body, joint)).collect();
            let core = Core::of(&skin.samples, &nodes.concat(), axis);
            let hull = |(&joint, nodes): (&NodeId, &Vec<NodeId>)| {
                let vertices = nodes.iter().flat_map(|&node| &skin.vertices[node]).filter(|vertex| vertex.y > knees);
                (joint, Hull::around(vertices.map(|&it| core.clamp(it) - body.positions[joint]), Hull::ROUND))
            };
            joints.iter().zip(&nodes).map(hull).collect::<Vec<_>>()
        };
        let mut trunk = [hulls(&torso, up), hulls(&biped.thighs()[..1], up), hulls(&biped.thighs()[1..], up)].concat();
        trunk.retain(|(_, hull)| !hull.is_empty());
        if !trunk.is_empty() {
            trunk.extend(biped.legs.map(|leg| (leg[1], cap(body, [leg[1], leg[2]], skin))));
        }
        let neck = body.humanoid.chain(TrunkChain::Neck);
        let shoulders = biped.arms.map(|[shoulder, elbow, _]| (shoulder, cap(body, [shoulder, elbow], skin)));
        let head = [hulls(neck, up), hulls(&[biped.head], DVec3::ZERO), shoulders.into()].concat();
        Self { feet, trunk, head, hems: hems(body, biped, &skin.vertices, floor), floor }
    }

    /// Gives a rig that has no mesh the trunk of a plain body.
    pub(super) fn or_plain(mut self, body: &Body, biped: &Biped) -> Self {
        if self.trunk.is_empty() {
            let samples = plain::samples(body, biped);
            let joints = [&[biped.hips], body.humanoid.chain(TrunkChain::Spine), &biped.thighs()].concat();
            let hull = |joint: NodeId| {
                let own = samples.iter().filter(|sample| sample.node == joint);
                (joint, Hull::around(own.map(|sample| sample.position - body.positions[joint]), Hull::COARSE))
            };
            self.trunk = joints.into_iter().map(hull).collect();
        }
        self
    }
}

/// The ball or the cylinder that holds a part's flesh, without what stands far out from it.
struct Core {
    centre: DVec3,
    /// Zero for a ball.
    axis: DVec3,
    radius: f64,
}

impl Core {
    fn of(samples: &[Sample], nodes: &[NodeId], axis: DVec3) -> Self {
        let points: Vec<_> = samples.iter().filter(|it| nodes.contains(&it.node)).map(|it| it.position).collect();
        let median = |of: &dyn Fn(&DVec3) -> f64| quantile(points.iter().map(of), 0.5).unwrap_or(0.0);
        let centre = DVec3::from([0, 1, 2].map(|axis| median(&|point| point[axis])));
        let radius = MAX_RADIUS * median(&|&point| (point - centre).reject_from_normalized(axis).length());
        Self { centre, axis, radius: if points.len() < MIN_SAMPLES { f64::INFINITY } else { radius } }
    }

    fn clamp(&self, point: DVec3) -> DVec3 {
        let offset = (point - self.centre).reject_from_normalized(self.axis);
        point - offset + offset.clamp_length_max(self.radius)
    }
}

fn hems(body: &Body, biped: &Biped, vertices: &[Vec<DVec3>], floor: f64) -> Vec<(NodeId, Hull)> {
    let limbs: Vec<_> = biped.arms.iter().chain(&biped.legs).flat_map(|limb| body.subtree(limb[0])).collect();
    let knees = body.midpoint(biped.legs.map(|leg| leg[1])).y;
    let is_hem = |node: &NodeId| {
        let lowest = vertices[*node].iter().map(|vertex| vertex.y).fold(f64::INFINITY, f64::min);
        !limbs.contains(node) && (floor + MIN_HEM_HEIGHT * biped.leg_length..knees).contains(&lowest)
    };
    let hull = |node: NodeId| {
        (node, Hull::around(vertices[node].iter().map(|&vertex| vertex - body.anchor(node)), Hull::UNDERSIDE))
    };
    body.subtree(biped.hips).into_iter().filter(is_hem).map(hull).collect()
}

/// The hull of the start of a bone, such as a kneecap, relative to its joint.
pub(super) fn cap(body: &Body, [joint, next]: [NodeId; 2], skin: &Skin) -> Hull {
    let vertices = skin.flesh_of(body, joint).into_iter().flat_map(|node| &skin.vertices[node]);
    let (bone, offsets) = (body.offset(joint, next), vertices.map(|&at| at - body.positions[joint]));
    let cap = offsets.filter(|offset| offset.dot(bone) < CAP_LENGTH * bone.length_squared());
    Hull::around(cap.chain([DVec3::ZERO]), Hull::ROUND)
}
