//! Where one foot should be: on the ground, and on its spot while it is planted.
//!
//! Lengths are in leg lengths.

use glam::{Affine3A, Quat, Vec3};

use super::poser::arc;
use super::{Limb, Poser, Side, facing};
use crate::Rig;

/// An ankle that rests higher than this, or below 0, is not on a rig that stands on the floor.
const MAX_ANKLE_HEIGHT: f32 = 0.5;
/// For such a rig: a person's.
const USUAL_ANKLE_HEIGHT: f32 = 0.09;
/// From the ankle to the ball, for a foot with no toes.
const USUAL_BALL_DISTANCE: f32 = 0.15;
/// How far the heel is behind the ankle, and the tip beyond the ball, as a fraction of the way from the one to the other.
const OVERHANG: f32 = 0.5;
/// A planted foot is held fully up to the first of these heights, and not at all from the second, so that a late event
/// does not drag it.
const HOLD_HEIGHTS: [f32; 2] = [0.02, 0.05];
/// The foot pivots on one point of its sole once that is this much lower than the others.
const ROLL_HEIGHT: f32 = 0.005;
/// A foot slips once it is held this far from the animation, or turned this many radians from it.
const MAX_HOLD: (f32, f32) = (0.4, 0.7);
/// Ground that is farther above or below the character is a wall or a drop, and is ignored.
const MAX_STEP: f32 = 0.8;
/// In radians: the steepest slope that a sole lies on.
const MAX_TILT: f32 = 0.75;
/// In seconds: the half-life with which a lifted foot returns to the animation.
const RELEASE_HALF_LIFE: f32 = 0.07;
/// The same for following a jump in the ground, such as the edge of a stair.
const GROUND_HALF_LIFE: f32 = 0.025;

/// The ground under a point, in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ground {
    /// Its y.
    pub height: f32,
    /// The direction that it faces.
    pub normal: Vec3,
}

#[derive(Clone, Copy, Debug)]
struct Plane {
    point: Vec3,
    normal: Vec3,
}

impl Plane {
    fn height_at(self, at: Vec3) -> f32 {
        self.point.y - (at - self.point).with_y(0.0).dot(self.normal) / self.normal.y
    }
}

/// What a foot carries from one frame to the next, in the world.
#[derive(Clone, Copy, Debug)]
struct Footing {
    /// The heel, the ball and the tip.
    points: [Vec3; 3],
    is_held: bool,
    /// From the animation, over the ground.
    offset: Vec3,
    yaw: f32,
    ground: Plane,
    /// How far above the ground the foot still takes it to be, and the normal that it takes it to have.
    lag: f32,
    normal: Vec3,
}

/// What both feet know of a frame.
pub(super) struct Frame {
    pub(super) model_to_world: Affine3A,
    pub(super) seconds: f32,
    /// In radians, since the last frame.
    pub(super) turned: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Foot {
    pub(super) leg: Limb,
    /// The heel, the ball and the tip: each one's joint, its place in that joint's space, and its height on a flat sole.
    points: [(usize, Vec3, f32); 3],
    footing: Option<Footing>,
}

impl Foot {
    pub(super) fn new(rig: &Rig, side: Side) -> Option<Self> {
        let (leg, joint_to_model) = (Limb::leg(rig, side)?, rig.rest_to_model());
        let (foot, length) = (leg.joints()[2], leg.length());
        let (ankle, toes) = (Vec3::from(joint_to_model[foot].translation), side.joint(rig, "Toes"));
        let stands = (0.0..MAX_ANKLE_HEIGHT * length).contains(&ankle.y);
        let floor = if stands { 0.0 } else { ankle.y - USUAL_ANKLE_HEIGHT * length };
        let usual = || (ankle + facing(rig, &joint_to_model) * USUAL_BALL_DISTANCE * length).with_y(floor);
        let ball = toes.map_or_else(usual, |toes| joint_to_model[toes].translation.into());
        let [heel, tip] = [-OVERHANG, 1.0 + OVERHANG].map(|along| ankle.lerp(ball, along).with_y(floor));
        let toes = toes.filter(|&toes| rig.hierarchy.is_below(toes, foot)).unwrap_or(foot);
        let points = [(foot, heel), (foot, ball), (toes, tip)]
            .map(|(joint, at)| (joint, joint_to_model[joint].inverse().transform_point3(at), at.y - floor));
        (length > 0.0 && points.iter().all(|it| it.1.is_finite())).then_some(Self { leg, points, footing: None })
    }

    pub(super) fn reset(&mut self) {
        self.footing = None;
    }

    /// Where the ankle should be in the world, and the foot's rotation from the animation there.
    pub(super) fn place(
        &mut self,
        poser: &Poser,
        frame: &Frame,
        is_planted: bool,
        ground_at: &mut dyn FnMut(Vec3) -> Option<Ground>,
    ) -> Option<(Vec3, Quat)> {
        let ankle_to_world = frame.model_to_world * poser.joint_to_model()[self.leg.joints()[2]];
        let (scale, floor) = (frame.model_to_world.y_axis.length(), frame.model_to_world.translation.y);
        let (ankle, length) = (Vec3::from(ankle_to_world.translation), self.leg.length() * scale);
        let points = self
            .points
            .map(|(joint, at, _)| (frame.model_to_world * poser.joint_to_model()[joint]).transform_point3(at));
        // After a teleport there is nothing to go on from.
        let before = self.footing.take().filter(|it| it.points[0].distance(points[0]) < 2.0 * length || !it.is_held);
        ankle_to_world.is_finite().then_some(())?;
        let heights = Vec3::from([0, 1, 2].map(|at| (points[at].y - floor - self.points[at].2 * scale) / length));
        let lowest = heights.min_element();
        let hold =
            ((HOLD_HEIGHTS[1] - lowest) / (HOLD_HEIGHTS[1] - HOLD_HEIGHTS[0])).clamp(0.0, 1.0) * f32::from(is_planted);
        let [released, settled] = [RELEASE_HALF_LIFE, GROUND_HALF_LIFE].map(|it| (-frame.seconds / it).exp2());

        let (offset, yaw) = before.map_or((Vec3::ZERO, 0.0), |it| (it.offset, it.yaw));
        // A planted foot goes on asking about one spot, so that it does not roll over the edge of a stair.
        let spot = before.filter(|it| it.is_held && hold > 0.0).map(|it| it.ground.point);
        let ground = plane_at(spot.unwrap_or(points[0].midpoint(points[1]) + offset).with_y(floor), length, ground_at);
        let lag = before.map_or(0.0, |it| it.lag + it.ground.height_at(ground.point) - ground.point.y) * settled;
        let lag = if lag.abs() <= MAX_STEP * length { lag } else { 0.0 };
        let normal = before.map_or(ground.normal, |it| ground.normal.lerp(it.normal, settled).normalize());
        let yaw = (yaw * released * (1.0 - hold) + (yaw - frame.turned) * hold).clamp(-MAX_HOLD.1, MAX_HOLD.1);

        // The animation's floor becomes the ground, about the point under the ankle. A blend may have sunk the foot.
        let (rotation, under) = (arc(Vec3::Y, normal) * Quat::from_rotation_y(yaw), ankle.with_y(floor));
        let from_under = |at: Vec3| rotation * (at - under - Vec3::Y * lowest.min(0.0) * length);
        let offset = before.map_or(offset, |before| {
            let shares = (1.0 - (heights - lowest) / ROLL_HEIGHT).max(Vec3::ZERO);
            let offsets = (0..3).map(|at| (before.points[at] - under - from_under(points[at])) * shares[at]);
            let held = offsets.sum::<Vec3>() / shares.element_sum();
            (offset * released).lerp(held.with_y(0.0), hold).clamp_length_max(MAX_HOLD.0 * length)
        });
        let base = (under + offset).with_y(ground.height_at(under + offset) + lag);
        let (points, goal) = (points.map(|at| base + from_under(at)), base + from_under(ankle));
        (goal.is_finite() && points.iter().all(|at| at.is_finite())).then(|| {
            self.footing = Some(Footing { points, is_held: hold > 0.0, offset, yaw, ground, lag, normal });
            (goal, rotation)
        })
    }
}

/// The ground at a point on the character's own floor, which stands in where there is none.
fn plane_at(spot: Vec3, leg_length: f32, ground_at: &mut dyn FnMut(Vec3) -> Option<Ground>) -> Plane {
    let ground = ground_at(spot).filter(|it| (it.height - spot.y).abs() <= MAX_STEP * leg_length);
    let Ground { height, normal } = ground.unwrap_or(Ground { height: spot.y, normal: Vec3::Y });
    let normal = normal.normalize_or(Vec3::Y);
    let steepest = normal.with_y(0.0).normalize_or_zero() * MAX_TILT.sin() + Vec3::Y * MAX_TILT.cos();
    Plane { point: spot.with_y(height), normal: if normal.y >= MAX_TILT.cos() { normal } else { steepest.normalize() } }
}
