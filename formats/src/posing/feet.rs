//! Keeps a humanoid's feet on the ground.

use glam::{Affine3A, Vec3};

use super::foot::{Foot, Frame};
use super::poser::{angle_about, rotation_within};
use super::{Ground, Poser, Reach, Side};
use crate::Rig;
use crate::simd::finite_or_zero;

/// How much of the way to being straight a leg goes before the pelvis drops for it. A leg that locks looks stiff.
const STRAIGHTENING: f32 = 0.5;
/// In leg lengths.
const MAX_DROP: f32 = 0.6;
/// In seconds: the half-life with which the pelvis rises again.
const RISE_HALF_LIFE: f32 = 0.12;

/// Puts one character's feet on uneven ground, holds each on its spot while it is planted, and drops the pelvis until
/// both legs reach.
///
/// It takes out the slide whatever caused it: a blend, a turn, [retargeting](crate::retarget) or
/// [warping](crate::pair::Warp).
#[derive(Clone, Debug)]
pub struct Feet {
    pelvis: usize,
    feet: [Foot; 2],
    /// In the model's metres.
    drop: f32,
    /// The model's z axis in the world, on the last frame.
    heading: Option<Vec3>,
}

impl Feet {
    /// `None` unless the rig has a humanoid's two legs under one joint. Its rest pose has to stand on flat soles.
    pub fn new(rig: &Rig) -> Option<Self> {
        let feet = [Foot::new(rig, Side::Left)?, Foot::new(rig, Side::Right)?];
        let [left, right] = feet.each_ref().map(|foot| foot.leg.joints()[0]);
        let carried = [Some(left), Some(right), rig.joint_with_role("head")];
        let carries_all = |joint: &usize| carried.iter().flatten().all(|&it| rig.hierarchy.is_below(it, *joint));
        Some(Self { pelvis: rig.lineage(left).find(carries_all)?, feet, drop: 0.0, heading: None })
    }

    /// Forgets where the feet were. Call it after a teleport or a cut.
    pub fn reset(&mut self) {
        self.feet.iter_mut().for_each(Foot::reset);
        (self.drop, self.heading) = (0.0, None);
    }

    /// Corrects the pose of a frame that lasted `seconds`.
    ///
    /// `model_to_world` is upright, with the character's origin on the ground. `planted` says whether the left and the
    /// right foot are down, as [`Gait::planted`](crate::locomotion::Gait::planted) does. `ground_at` finds the ground above
    /// or below a point of the world, once for each foot; where it finds none, the ground is level with the origin.
    ///
    /// # Panics
    /// If the poser is for a smaller rig.
    pub fn update(
        &mut self,
        poser: &mut Poser,
        model_to_world: Affine3A,
        planted: [bool; 2],
        seconds: f32,
        mut ground_at: impl FnMut(Vec3) -> Option<Ground>,
    ) {
        let (world_to_model, heading) = (model_to_world.inverse(), Vec3::from(model_to_world.z_axis));
        if !world_to_model.is_finite() {
            return self.reset();
        }
        let turned = self.heading.replace(heading).map_or(0.0, |before| angle_about(Vec3::Y, before, heading));
        let frame = Frame { model_to_world, seconds: finite_or_zero(seconds).abs(), turned };
        let goals = [0, 1].map(|side| {
            let (ankle, rotation) = self.feet[side].place(poser, &frame, planted[side], &mut ground_at)?;
            Some((world_to_model.transform_point3(ankle), rotation_within(model_to_world.matrix3, rotation)))
        });
        let placed = || self.feet.iter().zip(goals).filter_map(|(foot, goal)| Some((&foot.leg, goal?)));

        let mut drop = self.drop * (-frame.seconds / RISE_HALF_LIFE).exp2();
        for (leg, (goal, _)) in placed() {
            let [hip, knee, ankle] = leg.joints().map(|joint| poser.position(joint));
            let (span, full) = (hip.distance(ankle), hip.distance(knee) + knee.distance(ankle));
            let (reach, across) = (span + (full - span) * STRAIGHTENING, (hip - goal).with_y(0.0).length());
            let needed = hip.y - goal.y - ((reach - across).max(0.0) * (reach + across)).sqrt();
            drop = drop.max(finite_or_zero(needed).min(MAX_DROP * leg.length()));
        }
        poser.translate(self.pelvis, Vec3::NEG_Y * drop);
        for (leg, (goal, rotation)) in placed() {
            leg.reach(poser, &Reach::to(goal));
            poser.rotate(leg.joints()[2], rotation);
        }
        self.drop = drop;
    }
}
