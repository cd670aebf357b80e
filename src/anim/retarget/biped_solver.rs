//! The phases that only whole humanoids have: foot IK, floor contact, hand goals and helper bones.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec3};
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::{NodeId, Side};
use sinew_rig::matching::chains::ChainPair;
use sinew_rig::matching::humanoid::TrunkChain;

use super::RetargetOptions;
use super::arms::{self, Arm};
use super::body::{Biped, Body};
use super::collision::{self, CollisionProxy};
use super::contacts::{BipedContacts, FootContacts};
use super::foot::{Foot, FootPose};
use super::frame::{Frame, angle_between};
use super::helpers::HelperBones;
use super::legs::{self, FootMotion, Leg};
use super::plan::Plan;
use super::retargeter::Retargeter;
use super::skinned_vertices::SkinnedVertices;
use super::source_to_target::SourceToTarget;
use super::timeline::Timeline;

/// In leg lengths. With knees and hips this far above its ankles, a body is on its feet and not kneeling or lying.
const STANDING_KNEE_HEIGHT: f64 = 0.15;
/// The fraction of its length under which the straighter leg is squatting, so that it has room to raise the hips.
const SQUAT_EXTENSION: f64 = 0.9;
/// How much further that fraction falls before the squat counts in full.
const SQUAT_FADE: f64 = 0.2;
/// In leg lengths. The hips rise no further for a cape, so that a crouch stays a crouch.
const MAX_HEM_RELIEF: f64 = 0.12;
/// The same for hands that would be in the floor.
const MAX_HAND_RELIEF: f64 = 0.3;
/// The fraction of a hand's penetration that the hips take. Arm IK takes the rest.
const HAND_RELIEF_WEIGHT: f64 = 0.7;
/// In radians, about 20°: the most that a trunk leans less for its hands, so that a bow stays a bow.
const MAX_STRAIGHTENING: f64 = 0.35;
/// In seconds either way, so that the hips do not follow each swing of a cape or a hand.
const RELIEF_SMOOTHING: f64 = 0.15;
/// In seconds either way. It is short, since a falling body must meet the floor on time.
const FLOOR_OFFSET_SMOOTHING: f64 = 0.06;

/// The collision shapes with which one rig can touch the floor.
pub(super) struct FloorShapes {
    pub(super) feet: [Foot; 2],
    collision: CollisionProxy,
    pub(super) skinned: SkinnedVertices,
    /// The height of the soles in the reference pose.
    pub(super) floor: f64,
}

impl FloorShapes {
    fn of(body: &Body, biped: &Biped) -> Self {
        let skinned = SkinnedVertices::of(body);
        let feet = Side::BOTH.map(|side| Foot::of(body, biped, side, &skinned.vertices));
        let sole_height = |foot: &Foot| body.positions[foot.ankle].y - foot.depth(FootPose::rigid(DQuat::IDENTITY));
        Self {
            floor: sole_height(&feet[0]).min(sole_height(&feet[1])),
            collision: CollisionProxy::of(body, biped, &skinned.vertices),
            feet,
            skinned,
        }
    }
}

/// Pairs are the source's, then the target's, except for the target's left and right limbs.
pub(super) struct BipedSolver {
    pub(super) bipeds: [Biped; 2],
    pub(super) shapes: [FloorShapes; 2],
    legs: [Leg; 2],
    arms: [Arm; 2],
    hems: CollisionProxy,
    /// Whether IK may move each leg and each arm, and whether each hand has a goal.
    solves_legs: [bool; 2],
    solves_arms: [bool; 2],
    has_hand_goals: [bool; 2],
    pub(super) helpers: HelperBones,
    /// Whether the source's reference pose shows where the floor is and how a flat foot lies.
    stands_at_rest: bool,
}

/// What one clip adds to the study of the two rigs.
pub(super) struct Calibration {
    /// With the feet aligned as they lie in the clip.
    pub(super) plan: Plan,
    pub(super) to_target: SourceToTarget,
    contacts: BipedContacts,
    /// The rotations that lay the source's left and right foot flat.
    to_flat: [DQuat; 2],
}

impl BipedSolver {
    pub(super) fn new(
        [source, target]: [&Body; 2],
        bipeds @ [from, to]: [Biped; 2],
        plan: &Plan,
        chains: &[ChainPair],
        options: &RetargetOptions,
    ) -> Self {
        let has_ik = |limbs: [[NodeId; 3]; 2], by_default: bool| {
            let setting = |top: NodeId| chains.iter().find(|chain| chain.joints[1][0] == top)?.settings.ik;
            limbs.map(|[top, middle, _]| {
                !options.no_ik && !target.skeleton.is_stand_in(middle) && setting(top).unwrap_or(by_default)
            })
        };
        let shapes = [FloorShapes::of(source, &from), FloorShapes::of(target, &to)];
        Self {
            bipeds,
            legs: Side::BOTH.map(|side| {
                Leg::new(target, &to, side, shapes[1].feet[side as usize].clone(), &shapes[1].skinned.vertices)
            }),
            arms: Side::BOTH.map(|side| Arm::new(target, &to, side, &shapes[1].skinned.vertices)),
            hems: CollisionProxy::of_hems(target, &to, &shapes[1].skinned.vertices, shapes[1].floor),
            solves_legs: has_ik(to.legs, true),
            solves_arms: has_ik(to.arms, true),
            has_hand_goals: has_ik(to.arms, options.hand_goals),
            helpers: HelperBones::of(target, &to, plan),
            stands_at_rest: shapes[0].feet.iter().all(|foot| foot.has_mesh) && !from.is_posed,
            shapes,
        }
    }

    /// Finds the source's floor and how its feet lie flat, from the clip unless the reference pose shows them.
    pub(super) fn calibrate(
        &self,
        retargeter: &Retargeter,
        source_frames: &[Frame],
        timeline: &Timeline,
    ) -> Calibration {
        let from = &self.bipeds[0];
        let contacts = BipedContacts::find(from, source_frames, retargeter.options.lock_feet, timeline);
        let mut to_target =
            SourceToTarget::at_rest([&retargeter.source, &retargeter.target], self.bipeds, retargeter.rig_pair.scale);
        to_target.stride = retargeter.stride();
        let (mut plan, mut to_flat) = (retargeter.plan.clone(), [DQuat::IDENTITY; 2]);
        if !self.stands_at_rest {
            to_target.set_floor_from_clip(from, &contacts, source_frames, retargeter.rig_pair.same_skeleton);
            to_flat =
                [0, 1].map(|side| contacts.flat_foot_rotation(from, side, source_frames).unwrap_or(DQuat::IDENTITY));
            for side in Side::BOTH.into_iter().filter(|_| !retargeter.rig_pair.same_skeleton) {
                plan.align_flat_foot(&retargeter.source, &retargeter.target, self.bipeds, side, to_flat[side as usize]);
            }
        }
        Calibration { plan, to_target, contacts, to_flat }
    }

    pub(super) fn apply(&self, retargeter: &Retargeter, source_frames: &[Frame], timeline: &Timeline) -> Vec<Frame> {
        let ([from, to], options) = (self.bipeds, retargeter.options);
        let Calibration { plan, to_target, contacts, to_flat } = self.calibrate(retargeter, source_frames, timeline);
        let mut frames = retargeter.transfer(&plan, &to_target, source_frames);
        if retargeter.copies_exactly() {
            retargeter.solve_chains(&to_target, source_frames, timeline, &mut frames);
            return frames;
        }

        let mut foot_motions = Side::BOTH.map(|side| {
            let to_flat = to_flat[side as usize];
            let foot = if self.stands_at_rest {
                self.shapes[0].feet[side as usize].clone()
            } else {
                Foot::guessed(&retargeter.source, &from, side, to_flat)
            };
            let mut foot_motion =
                self.foot_motion(side, (&foot, to_flat), &contacts.0[side as usize], &to_target, source_frames);
            foot_motion.stance = options.stance.unwrap_or(1.0);
            if options.lock_feet {
                foot_motion.lock(to.leg_length, &to_target, timeline);
            }
            foot_motion
        });
        if !options.no_ik {
            let floor_offsets = self.floor_offsets(source_frames, &frames, to_target.scale, timeline);
            let body = &retargeter.body_nodes;
            for (frame, &offset) in frames.iter_mut().zip(&floor_offsets) {
                frame.translate(body, DVec3::Y * offset);
            }
            foot_motions.iter_mut().for_each(|foot| foot.raise_if_lying(&floor_offsets, to.leg_length, timeline));
            let reliefs: Vec<_> = frames.iter().map(|frame| self.crouch_relief(frame)).collect();
            for (frame, relief) in frames.iter_mut().zip(timeline.envelope(&reliefs, RELIEF_SMOOTHING)) {
                frame.translate(body, DVec3::Y * relief);
            }
            let solved =
                (0..2).filter(|&side| self.solves_legs[side]).map(|side| (&self.legs[side], &foot_motions[side]));
            legs::solve(&solved.collect::<Vec<_>>(), body, self.shapes[1].floor, timeline, &mut frames);
            if to.legs.iter().all(|leg| retargeter.target.skeleton.is_stand_in(leg[1])) {
                self.stand_on_stiff_legs(&foot_motions, body, timeline, &mut frames);
            }
            self.straighten_for_hands(&retargeter.target, timeline, &mut frames);
            self.solve_arms(source_frames, timeline, &mut frames);
            retargeter.solve_chains(&to_target, source_frames, timeline, &mut frames);
        }
        frames.iter_mut().for_each(|frame| self.helpers.apply(&retargeter.target, frame));
        frames
    }

    /// Legs with no knees cannot give, so the body goes up and down to keep as clear of the floor as the source's feet.
    fn stand_on_stiff_legs(&self, feet: &[FootMotion; 2], body: &[NodeId], timeline: &Timeline, frames: &mut [Frame]) {
        let shapes = &self.shapes[1];
        let rises = frames.iter().enumerate().map(|(index, frame)| {
            let soles = shapes.feet.iter().map(|foot| frame.positions[foot.ankle].y - foot.depth(foot.pose_in(frame)));
            let lowest = soles.fold(shapes.collision.lowest(frame), f64::min);
            shapes.floor + feet[0].clearances[index].min(feet[1].clearances[index]).max(0.0) - lowest
        });
        let rises = timeline.envelope(&rises.collect::<Vec<_>>(), FLOOR_OFFSET_SMOOTHING);
        frames.iter_mut().zip(rises).for_each(|(frame, rise)| frame.translate(body, DVec3::Y * rise));
    }

    /// How far to raise the hips of a crouching body, so that a cape or long arms stay out of the floor.
    fn crouch_relief(&self, frame: &Frame) -> f64 {
        let (leg, floor) = (self.bipeds[1].leg_length, self.shapes[1].floor);
        let legs = self.bipeds[1].legs.map(|joints| joints.map(|joint| frame.positions[joint]));
        let lowest = legs.iter().map(|[thigh, knee, ankle]| thigh.y.min(knee.y) - ankle.y).fold(f64::MAX, f64::min);
        let longest = legs.iter().map(|[thigh, _, ankle]| thigh.distance(*ankle)).fold(0.0, f64::max);
        let (standing, squatting) = (
            smoothstep(lowest / (STANDING_KNEE_HEIGHT * leg)),
            smoothstep((SQUAT_EXTENSION - longest / leg) / SQUAT_FADE),
        );
        let arms = (0..2).filter(|&side| self.solves_arms[side] && standing * squatting > 0.0);
        let hands = arms.map(|side| self.arms[side].residual_penetration(frame, floor)).fold(0.0, f64::max);
        let hems = (floor - self.hems.lowest(frame)).clamp(0.0, MAX_HEM_RELIEF * leg);
        standing * hems.max((HAND_RELIEF_WEIGHT * squatting * hands).min(MAX_HAND_RELIEF * leg))
    }

    /// A body with long arms and short legs leans less where its hands would be deep in the floor, so that its arms can
    /// keep their directions.
    fn straighten_for_hands(&self, body: &Body, timeline: &Timeline, frames: &mut [Frame]) {
        let (biped, floor) = (&self.bipeds[1], self.shapes[1].floor);
        let Some(&spine) = body.humanoid.chain(TrunkChain::Spine).first() else { return };
        let trunk = |frame: &Frame| frame.midpoint(biped.upper_arms()) - frame.positions[spine];
        let angles = frames.iter().map(|frame| {
            let arms = (0..2).filter(|&side| self.solves_arms[side]).map(|side| &self.arms[side]);
            let excess = arms.map(|arm| arm.excess_penetration(frame, floor)).fold(0.0, f64::max);
            let (trunk, lean) = (trunk(frame), angle_between(trunk(frame), DVec3::Y));
            // A body that lies or hangs head down has nothing to straighten up from.
            let rise = frame.midpoint(biped.thighs()).y - frame.midpoint(biped.legs.map(|leg| leg[2])).y;
            let crouches = smoothstep(rise / (STANDING_KNEE_HEIGHT * biped.leg_length))
                * smoothstep((FRAC_PI_2 - lean) / MAX_STRAIGHTENING);
            crouches * (excess / trunk.with_y(0.0).length().max(f64::MIN_POSITIVE)).min(lean).min(MAX_STRAIGHTENING)
        });
        let (angles, subtree) = (timeline.envelope(&angles.collect::<Vec<_>>(), RELIEF_SMOOTHING), body.subtree(spine));
        let arms = biped.upper_arms().map(|arm| body.subtree(arm));
        for (frame, angle) in frames.iter_mut().zip(angles).filter(|(_, angle)| *angle > 0.0) {
            let rotation = DQuat::from_scaled_axis(trunk(frame).cross(DVec3::Y).normalize_or_zero() * angle);
            frame.rotate(&subtree, rotation);
            arms.iter().filter(|arm| subtree.contains(&arm[0])).for_each(|arm| frame.rotate(arm, rotation.inverse()));
        }
    }

    fn solve_arms(&self, source_frames: &[Frame], timeline: &Timeline, frames: &mut [Frame]) {
        for (from, to) in source_frames.iter().zip(frames.iter_mut()) {
            arms::apply_hand_goals(&self.arms, self.has_hand_goals, &self.bipeds[0], from, to);
        }
        for side in (0..2).filter(|&side| self.solves_arms[side]) {
            self.arms[side].clear_floor(self.shapes[1].floor, timeline, frames);
        }
    }

    /// `foot` is the source's, with the rotation that lays it flat.
    fn foot_motion<'a>(
        &self,
        side: Side,
        (foot, to_flat): (&Foot, DQuat),
        foot_contacts: &'a FootContacts,
        to_target: &SourceToTarget,
        source_frames: &[Frame],
    ) -> FootMotion<'a> {
        let leg = self.bipeds[0].legs[side as usize];
        let floor = to_target.source_origin.y - foot.depth(FootPose::rigid(to_flat));
        let clearance = |frame: &Frame| frame.positions[foot.ankle].y - foot.depth(foot.pose_in(frame)) - floor;
        let extension = |frame: &Frame| {
            let [thigh, knee, ankle] = leg.map(|joint| frame.positions[joint]);
            (thigh.distance(ankle) / (thigh.distance(knee) + knee.distance(ankle))).min(1.0)
        };
        let stride_offset = |frame: &Frame, joint: NodeId| {
            to_target.stride_offset(frame.positions[joint] - frame.midpoint(self.bipeds[0].thighs()))
        };
        FootMotion {
            stride_offsets: source_frames.iter().map(|frame| stride_offset(frame, leg[2])).collect(),
            stance: 1.0,
            foot_contacts,
            ankles: source_frames.iter().map(|frame| to_target.transform_point(frame.positions[leg[2]])).collect(),
            thighs: source_frames
                .iter()
                .map(|frame| to_target.transform_point(frame.positions[leg[0]]) - stride_offset(frame, leg[0]))
                .collect(),
            clearances: source_frames.iter().map(|frame| to_target.scale * clearance(frame)).collect(),
            extensions: source_frames.iter().map(extension).collect(),
        }
    }

    /// Per frame, how far the body goes up or down to rest on the floor where the source's does.
    fn floor_offsets(&self, source_frames: &[Frame], frames: &[Frame], scale: f64, timeline: &Timeline) -> Vec<f64> {
        let clearance = |rig: usize, frame: &Frame| self.shapes[rig].collision.lowest(frame) - self.shapes[rig].floor;
        let floor_offsets = source_frames.iter().zip(frames).map(|(from, to)| {
            let source = if self.stands_at_rest { scale * clearance(0, from) } else { f64::INFINITY };
            collision::floor_offset(clearance(1, to), source, self.bipeds[1].leg_length)
        });
        timeline.envelope(&floor_offsets.collect::<Vec<_>>(), FLOOR_OFFSET_SMOOTHING)
    }
}
