//! Collision proxies for what meets the floor when a character kneels, sits, rolls or lies.

use glam::DVec3;
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::NodeId;
use sinew_rig::matching::humanoid::TrunkChain;

use super::body::{Biped, Body};
use super::frame::Frame;
use super::hull::Hull;

/// In leg lengths. A body that is lower than this is on its way to resting on the floor.
const NEAR_FLOOR: f64 = 0.15;
/// In leg lengths. Vertices of the torso or a thigh that are further below the knees than this are clothing.
const KNEE_MARGIN: f64 = 0.1;
/// In leg lengths. A hem that rests lower than this is meant to trail.
const MIN_HEM_HEIGHT: f64 = 0.1;
/// The fraction of the shin, from the knee, that a kneeling body rests on.
const KNEECAP_LENGTH: f64 = 0.35;

/// Convex hulls, each relative to its joint.
pub(super) struct CollisionProxy(Vec<(NodeId, Hull)>);

impl CollisionProxy {
    /// The torso, head, thighs and knees. Props and the hems of long clothes are left out: a body does not rest on
    /// those.
    pub(super) fn of(body: &Body, biped: &Biped, vertices: &[Vec<DVec3>]) -> Self {
        let chain = |trunk| body.humanoid.chain(trunk);
        let joints =
            [&[biped.hips, biped.head], chain(TrunkChain::Spine), chain(TrunkChain::Neck), &biped.thighs()].concat();
        let knees = body.midpoint(biped.legs.map(|leg| leg[1])).y - KNEE_MARGIN * biped.leg_length;
        let hull = |joint: NodeId| {
            let above_knees = vertices[joint].iter().filter(|vertex| vertex.y > knees);
            (joint, Hull::around(above_knees.map(|&vertex| vertex - body.positions[joint]), Hull::ROUND))
        };
        let mut hulls: Vec<_> = joints.into_iter().map(hull).filter(|(_, hull)| !hull.is_empty()).collect();
        if !hulls.is_empty() {
            hulls.extend(biped.legs.map(|leg| (leg[1], kneecap(body, leg, vertices))));
        }
        Self(hulls)
    }

    /// Capes and tunics. A robe that all but touches the floor at rest is meant to trail, and is left out.
    pub(super) fn of_hems(body: &Body, biped: &Biped, vertices: &[Vec<DVec3>], floor: f64) -> Self {
        let limbs: Vec<_> = biped.arms.iter().chain(&biped.legs).flat_map(|limb| body.subtree(limb[0])).collect();
        let knees = body.midpoint(biped.legs.map(|leg| leg[1])).y;
        let is_hem = |node: &NodeId| {
            let lowest = vertices[*node].iter().map(|vertex| vertex.y).fold(f64::INFINITY, f64::min);
            !limbs.contains(node) && (floor + MIN_HEM_HEIGHT * biped.leg_length..knees).contains(&lowest)
        };
        let hull = |node: NodeId| {
            (node, Hull::around(vertices[node].iter().map(|&vertex| vertex - body.positions[node]), Hull::UNDERSIDE))
        };
        Self(body.subtree(biped.hips).into_iter().filter(is_hem).map(hull).collect())
    }

    /// The height of the lowest point; infinite for a rig with no mesh.
    pub(super) fn lowest(&self, frame: &Frame) -> f64 {
        let bottoms =
            self.0.iter().map(|(joint, hull)| frame.positions[*joint].y - hull.depth(frame.rotations[*joint]));
        bottoms.fold(f64::INFINITY, f64::min)
    }
}

/// The hull of the top of a shin, relative to the knee.
pub(super) fn kneecap(body: &Body, [_, knee, ankle]: [NodeId; 3], vertices: &[Vec<DVec3>]) -> Hull {
    let (shin, offsets) = (body.offset(knee, ankle), vertices[knee].iter().map(|&at| at - body.positions[knee]));
    let kneecap = offsets.filter(|offset| offset.dot(shin) < KNEECAP_LENGTH * shin.length_squared());
    Hull::around(kneecap.chain([DVec3::ZERO]), Hull::ROUND)
}

/// How far to raise a body that has some `clearance` above the floor, given the source's at the same size.
/// A stouter one comes up out of the floor, and a slimmer one down onto it.
pub(super) fn floor_offset(clearance: f64, source_clearance: f64, leg_length: f64) -> f64 {
    let resting = smoothstep(1.0 - source_clearance / (NEAR_FLOOR * leg_length));
    let hovering = if clearance.is_finite() { (clearance - source_clearance.max(0.0)).max(0.0) } else { 0.0 };
    (-clearance).max(-resting * hovering)
}
