//! The thick of the body, which meets the floor when a character kneels, sits, rolls or lies.

use glam::DVec3;
use sinew_core::geometry::numbers::ease;
use sinew_core::model::NodeId;
use sinew_rig::matching::humanoid::Trunk;

use super::body::{Body, Figure};
use super::frame::Frame;
use super::hull::Hull;

/// In leg lengths. A body that is lower than this is on its way to resting on the floor.
const NEAR_FLOOR: f64 = 0.15;

/// The outlines of the trunk, the head and the thighs, each from its joint, and the knees.
pub(super) struct Bulk(Vec<(NodeId, Hull)>);

impl Bulk {
    /// Props and the hems of long clothes are left out: a body does not rest on those.
    pub(super) fn of(body: &Body, figure: &Figure, vertices: &[Vec<DVec3>]) -> Self {
        let chain = |trunk| body.humanoid.chain(trunk);
        let joints = [&[figure.hips, figure.head], chain(Trunk::Spine), chain(Trunk::Neck), &figure.thighs()].concat();
        let knees = body.midpoint(figure.legs.map(|leg| leg[1])).y - 0.1 * figure.leg_length;
        let hull = |joint: NodeId| {
            let solid = vertices[joint].iter().filter(|vertex| vertex.y > knees);
            (joint, Hull::around(solid.map(|&vertex| vertex - body.places[joint]), &[-1.0, -0.4, 0.0, 0.4, 1.0]))
        };
        let mut hulls: Vec<_> = joints.into_iter().map(hull).filter(|(_, hull)| !hull.is_empty()).collect();
        if !hulls.is_empty() {
            hulls.extend(figure.legs.map(|leg| (leg[1], kneecap(body, leg, vertices))));
        }
        Self(hulls)
    }

    /// Capes and tunics. A robe that all but touches the floor at rest is meant to trail, and is left out.
    pub(super) fn of_hems(body: &Body, figure: &Figure, vertices: &[Vec<DVec3>], floor: f64) -> Self {
        let limbs: Vec<_> = figure.arms.iter().chain(&figure.legs).flat_map(|limb| body.subtree(limb[0])).collect();
        let knees = body.midpoint(figure.legs.map(|leg| leg[1])).y;
        let is_hem = |node: &NodeId| {
            let lowest = vertices[*node].iter().map(|vertex| vertex.y).fold(f64::INFINITY, f64::min);
            !limbs.contains(node) && (floor + 0.1 * figure.leg_length..knees).contains(&lowest)
        };
        let hull = |node: NodeId| {
            (node, Hull::around(vertices[node].iter().map(|&vertex| vertex - body.places[node]), &[-0.4, 0.0, 0.4]))
        };
        Self(body.subtree(figure.hips).into_iter().filter(is_hem).map(hull).collect())
    }

    /// The height of the lowest point; infinite for a rig with no mesh.
    pub(super) fn lowest(&self, frame: &Frame) -> f64 {
        let bottoms = self.0.iter().map(|(joint, hull)| frame.places[*joint].y - hull.depth(frame.turns[*joint]));
        bottoms.fold(f64::INFINITY, f64::min)
    }
}

/// The outline of the top of a shin, from the knee.
pub(super) fn kneecap(body: &Body, [_, knee, ankle]: [NodeId; 3], vertices: &[Vec<DVec3>]) -> Hull {
    let (shin, offsets) = (body.offset(knee, ankle), vertices[knee].iter().map(|&at| at - body.places[knee]));
    let kneecap = offsets.filter(|offset| offset.dot(shin) < 0.35 * shin.length_squared());
    Hull::around(kneecap.chain([DVec3::ZERO]), &[-1.0, -0.4, 0.0, 0.4, 1.0])
}

/// How far to raise a body that has some `clearance` above the floor, given the source's at the same size.
/// A stouter one comes up out of the floor, and a slimmer one down onto it.
pub(super) fn rise(clearance: f64, source_clearance: f64, leg_length: f64) -> f64 {
    let resting = ease(1.0 - source_clearance / (NEAR_FLOOR * leg_length));
    let hovering = if clearance.is_finite() { (clearance - source_clearance.max(0.0)).max(0.0) } else { 0.0 };
    (-clearance).max(-resting * hovering)
}
