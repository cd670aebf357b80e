//! Two-bone IK.

use glam::{Quat, Vec3};

use super::poser::{angle_about, arc};
use super::{Poser, Side, facing};
use crate::Rig;
use crate::simd::finite_or_zero;

/// As a fraction of its length. A limb whose middle joint is nearer than this to being in line does not show which way
/// it bends.
const STRAIGHT_OFFSET: f32 = 0.02;

/// An arm or a leg: three joints, of which the middle one is a hinge.
#[derive(Clone, Debug, PartialEq)]
pub struct Limb {
    joints: [usize; 3],
    /// In the upper joint's space: the way that the middle joint goes as the limb bends.
    bend: Vec3,
    length: f32,
}

/// A goal for a [`Limb`], in the model's space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reach {
    /// Where the end joint is to be. If that is out of reach, the limb points at it.
    pub target: Vec3,
    /// The pole vector: the direction for the knee or the elbow. With none, the limb keeps the one that it has.
    pub pole: Option<Vec3>,
    /// The last fraction of its length over which the limb eases into being straight, and falls short, so that the knee
    /// does not snap. It never falls short of the length that it has in the pose. The default is 0; try 0.05.
    pub softening: f32,
    /// From 0, which changes nothing, to 1, the default.
    pub weight: f32,
    /// Whether the hand or the foot keeps its rotation in the model, as it does by default, or turns with the limb.
    pub keeps_end_rotation: bool,
}

impl Reach {
    /// With the defaults.
    pub fn to(target: Vec3) -> Self {
        Self { target, pole: None, softening: 0.0, weight: 1.0, keeps_end_rotation: true }
    }
}

impl Limb {
    /// `None` unless each joint is below the one before it; others, such as twist bones, may lie between. `bend` is the
    /// way that the middle joint goes from straight, in the model's space at rest.
    pub fn new(rig: &Rig, joints: [usize; 3], bend: Vec3) -> Option<Self> {
        joints.windows(2).all(|two| rig.hierarchy.is_below(two[1], two[0])).then(|| {
            let joint_to_model = rig.rest_to_model();
            let [upper, middle, end] = joints.map(|joint| joint_to_model[joint].translation);
            let bend = (joint_to_model[joints[0]].matrix3.inverse() * bend).normalize_or_zero();
            Self { joints, bend, length: upper.distance(middle) + middle.distance(end) }
        })
    }

    /// A humanoid's, if the rig has those roles one below another.
    pub fn leg(rig: &Rig, side: Side) -> Option<Self> {
        Self::with_roles(rig, side, ["UpperLeg", "LowerLeg", "Foot"], 1.0)
    }

    /// The same.
    pub fn arm(rig: &Rig, side: Side) -> Option<Self> {
        Self::with_roles(rig, side, ["UpperArm", "LowerArm", "Hand"], -1.0)
    }

    fn with_roles(rig: &Rig, side: Side, parts: [&str; 3], forwards: f32) -> Option<Self> {
        let [upper, middle, end] = parts.map(|part| side.joint(rig, part));
        Self::new(rig, [upper?, middle?, end?], facing(rig, &rig.rest_to_model()) * forwards)
    }

    /// The upper, the middle and the end joint.
    pub fn joints(&self) -> [usize; 3] {
        self.joints
    }

    /// Of its two bones together at rest, in metres.
    pub fn length(&self) -> f32 {
        self.length
    }

    /// Rotates the upper and the middle joint, and returns how far the end is from the target then.
    ///
    /// # Panics
    /// If the poser is for a smaller rig.
    pub fn reach(&self, poser: &mut Poser, reach: &Reach) -> f32 {
        if let Some(turns) = self.solve(poser, reach) {
            self.joints.into_iter().zip(turns).for_each(|(joint, turn)| poser.rotate(joint, turn));
        }
        poser.position(self.joints[2]).distance(reach.target)
    }

    /// Each joint's rotation in the model's space, after those above it.
    fn solve(&self, poser: &Poser, reach: &Reach) -> Option<[Quat; 3]> {
        let [root, middle, end] = self.joints.map(|joint| poser.position(joint));
        let (upper, lower, span) = (middle - root, end - middle, end - root);
        let (lengths, weight) = ([upper.length(), lower.length()], finite_or_zero(reach.weight).clamp(0.0, 1.0));
        let (goal, full) = (span.lerp(reach.target - root, weight), lengths[0] + lengths[1]);
        (weight > 0.0 && goal.is_finite() && (lengths[0] * lengths[1]).is_normal()).then_some(())?;

        let easy = (full * (1.0 - finite_or_zero(reach.softening).clamp(0.0, 1.0))).max(span.length());
        let distance = softened(goal.length(), easy, full).max((lengths[0] - lengths[1]).abs());
        let was = span.try_normalize().unwrap_or_else(|| upper.normalize().any_orthonormal_vector());
        let direction = goal.as_dvec3().try_normalize().map_or(was, |it| it.as_vec3());
        // The law of cosines gives the middle joint's place along the line to the goal, and its offset from that.
        let squares = (lengths[0] - lengths[1]) * full;
        let along = (distance / 2.0 + finite_or_zero(squares / (2.0 * distance))).clamp(-lengths[0], lengths[0]);
        let offset = ((lengths[0] - along) * (lengths[0] + along)).sqrt();

        let shown = upper.reject_from_normalized(was);
        let usual = poser.joint_to_model()[self.joints[0]].transform_vector3(self.bend).reject_from_normalized(was);
        let doubt = (offset.min(STRAIGHT_OFFSET * full) - shown.length()).max(0.0);
        let outwards = (shown + usual.normalize_or_zero() * doubt).reject_from_normalized(was).try_normalize();
        let (outwards, mut swing) = (outwards.unwrap_or_else(|| was.any_orthonormal_vector()), arc(was, direction));
        if let Some(pole) = reach.pole.and_then(Vec3::try_normalize) {
            swing = Quat::from_axis_angle(direction, angle_about(direction, swing * outwards, pole) * weight) * swing;
        }

        let outwards = (swing * outwards).reject_from_normalized(direction).normalize_or_zero();
        let new_upper = direction * along + outwards * offset;
        let first = arc(swing * upper, new_upper) * swing;
        let second = arc(first * lower, direction * distance - new_upper);
        let third = if reach.keeps_end_rotation { (second * first).conjugate() } else { Quat::IDENTITY };
        (first.is_finite() && second.is_finite()).then_some([first, second, third])
    }
}

/// A distance up to `easy` as it is. Beyond that it nears `full` exponentially, with no jump in its slope.
fn softened(distance: f32, easy: f32, full: f32) -> f32 {
    if distance <= easy || easy >= full {
        return distance.min(full);
    }
    full - (full - easy) * ((easy - distance) / (full - easy)).exp()
}
