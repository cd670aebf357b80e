//! The phases that only whole humanoids have: foot IK, floor contact, hand goals and helper bones.

use glam::DQuat;
use sinew_core::model::{NodeId, Side};
use sinew_core::parallel::join;
use sinew_rig::matching::chains::ChainPair;

use super::RetargetOptions;
use super::arms::{ArmInput, Arms};
use super::floor_shapes::FloorShapes;
use super::foot::Foot;
use super::helpers::HelperBones;
use super::legs::{FootMotion, Leg};
use super::plan::Plan;
use super::retargeter::Retargeter;
use super::source_to_target::SourceToTarget;
use super::touches::Touches;
use super::trunk::{Trunk, TrunkInput};
use crate::kinematics::body::{Biped, Body};
use crate::kinematics::foot_contacts::{BipedContacts, FootContacts};
use crate::kinematics::frame::Frame;
use crate::kinematics::reference_pose::ReferencePose;
use crate::kinematics::timeline::{Knots, Timeline};
use crate::surface::figure::Figure;
use crate::surface::hull::lowest_of;
use crate::surface::skin::Skin;

/// Pairs are the source's, then the target's, except for the target's left and right limbs.
pub(super) struct BipedSolver {
    pub(super) bipeds: [Biped; 2],
    pub(super) shapes: [FloorShapes; 2],
    pub(super) figures: [Figure; 2],
    /// The target's.
    pub(super) skin: Skin,
    legs: [Leg; 2],
    /// Whether IK may move each leg.
    solves_legs: [bool; 2],
    trunk: Trunk,
    arms: Arms,
    pub(super) helpers: HelperBones,
    /// Whether the source's reference pose shows where the floor is and how a flat foot lies.
    stands_at_rest: bool,
}

/// What one clip adds to the study of the two rigs.
pub(super) struct Calibration {
    /// With the feet aligned as they lie in the clip.
    pub(super) plan: Plan,
    pub(super) to_target: SourceToTarget,

    /// The rotations that lay the source's left and right foot flat.
    to_flat: [DQuat; 2],
    /// The height of the floor that the source stands on.
    floor: f64,
}

impl Calibration {
    pub(super) fn new(plan: Plan, to_target: SourceToTarget) -> Self {
        Self { floor: to_target.source_origin.y, plan, to_target, to_flat: [DQuat::IDENTITY; 2] }
    }
}

/// The frame at which a window takes over, as the window before it solved that.
#[derive(Clone, Copy)]
pub(super) struct Seam<'a> {
    pub(super) index: usize,
    pub(super) frame: &'a Frame,
}

impl BipedSolver {
    pub(super) fn new(
        [source, target]: [&Body; 2],
        bipeds @ [from, to]: [Biped; 2],
        helpers: HelperBones,
        chains: &[ChainPair],
        options: &RetargetOptions,
    ) -> Self {
        let has_ik = |limbs: [[NodeId; 3]; 2], by_default: bool| {
            let setting = |top: NodeId| chains.iter().find(|chain| chain.joints[1][0] == top)?.settings.ik;
            limbs.map(|[top, middle, _]| {
                !options.no_ik && !target.skeleton.is_stand_in(middle) && setting(top).unwrap_or(by_default)
            })
        };
        let study = |body: &Body, biped: &Biped| {
            let skin = Skin::of(body, biped.hips);
            let (shapes, figure) = join(|| FloorShapes::of(body, biped, &skin), || Figure::of(body, biped, &skin));
            (shapes, figure, skin)
        };
        let ((source_shapes, source_figure, _), (shapes, figure, skin)) =
            join(|| study(source, &from), || study(target, &to));
        let (shapes, pose) = ([source_shapes.or_plain(source, &from), shapes], ReferencePose::of(target, to));
        let mut arms = Arms::of(&pose, &skin, [has_ik(to.arms, true), has_ik(to.arms, options.hand_goals)]);

        for (side, arm) in Side::BOTH.into_iter().zip(to.arms) {
            helpers
                .ik_helpers
                .iter()
                .filter(|helper| helper.joint == arm[2])
                .for_each(|helper| arms.carry(side, &helper.subtree));
        }
        Self {
            bipeds,
            legs: Side::BOTH.map(|side| Leg::new(&pose, side, shapes[1].feet[side as usize].clone(), &skin)),
            solves_legs: has_ik(to.legs, true),
            trunk: Trunk::of(&pose, &shapes[1]),
            arms,
            helpers,
            figures: [source_figure, figure],
            skin,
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

        let mut to_target =
            SourceToTarget::at_rest([&retargeter.source, &retargeter.target], self.bipeds, retargeter.rig_pair.scale);
        to_target.stride = retargeter.stride();
        let (mut plan, mut to_flat) = (retargeter.plan.clone(), [DQuat::IDENTITY; 2]);
        if !self.stands_at_rest {
            let contacts = BipedContacts::find(from, source_frames, retargeter.options.lock_feet, timeline);
            to_target.set_floor_from_clip(from, &contacts, source_frames, retargeter.rig_pair.same_skeleton);
            to_flat =
                [0, 1].map(|side| contacts.flat_foot_rotation(from, side, source_frames).unwrap_or(DQuat::IDENTITY));
            for side in Side::BOTH.into_iter().filter(|_| !retargeter.rig_pair.same_skeleton) {
                plan.align_flat_foot(&retargeter.source, &retargeter.target, self.bipeds, side, to_flat[side as usize]);
            }
        }
        let floor = self.source_foot(&retargeter.source, Side::Left, to_flat[0], &to_target).1;
        Calibration { plan, to_target, to_flat, floor }
    }

    /// The IK phase, on frames that have been transferred.
    pub(super) fn apply(
        &self,
        retargeter: &Retargeter,
        calibration: &Calibration,
        (source_frames, timeline): (&[Frame], &Timeline),
        seam: Option<Seam>,
        frames: &mut [Frame],
    ) {
        let (options, knots) = (retargeter.options, timeline.knots());
        let input = ArmInput { source: &self.bipeds[0], source_frames, knots: &knots, floor: self.shapes[1].floor };
        if !options.no_ik && !retargeter.copies_exactly() {
            self.stand(retargeter, calibration, source_frames, (timeline, &knots), seam, frames);
            self.arms.clear_floor(&input, frames);
        }
        if options.keep_contacts {
            let touches = Touches::find(&self.figures, &self.bipeds[1], source_frames, &knots);
            let legs: Vec<_> =
                (0..2).filter(|&side| self.solves_legs[side]).map(|side| &self.legs[side].limb).collect();
            let target = &retargeter.target;
            touches.part_legs(&legs, (&target.anchored_frame(), target.positions.len()), &knots, frames);
            self.arms.touch(&input, Some(&touches), frames);
        } else if !retargeter.copies_exactly() {
            self.arms.touch(&input, None, frames);
        }
        retargeter.solve_chains(&calibration.to_target, source_frames, timeline, frames);
        if !retargeter.copies_exactly() {
            frames.iter_mut().for_each(|frame| self.helpers.apply(&retargeter.target, frame));
        }
    }

    /// Fits the feet to the floor, then the trunk to the feet and the floor, and bends the legs between them.
    fn stand(
        &self,
        retargeter: &Retargeter,
        calibration: &Calibration,
        source_frames: &[Frame],
        (timeline, knots): (&Timeline, &Knots),
        seam: Option<Seam>,
        frames: &mut [Frame],
    ) {
        let (Calibration { to_target, to_flat, .. }, options) = (calibration, retargeter.options);
        let contacts = BipedContacts::find(&self.bipeds[0], source_frames, options.lock_feet, timeline);
        let feet = Side::BOTH.map(|side| self.source_foot(&retargeter.source, side, to_flat[side as usize], to_target));
        let foot_motions = Side::BOTH.map(|side| {
            let mut foot_motion =
                self.foot_motion(side, &feet[side as usize], &contacts.0[side as usize], to_target, source_frames);
            let sinking = |index: usize| self.shapes[1].floor - lowest_of(&self.shapes[1].trunk, &frames[index]);
            foot_motion.raise_if_lying(sinking, self.bipeds[1].leg_length, timeline);
            foot_motion.stance = options.stance.unwrap_or(1.0);
            if options.lock_feet {
                foot_motion.lock(self.bipeds[1].leg_length, to_target, timeline);
            }
            foot_motion
        });
        let goals = |side: usize| {
            self.solves_legs[side]
                .then(|| self.legs[side].goals(&foot_motions[side], frames, self.shapes[1].floor, (timeline, knots)))
        };
        let mut legs: Vec<_> = <[_; 2]>::from(join(|| goals(0), || goals(1))).into_iter().flatten().collect();
        if let Some(Seam { index, frame }) = seam {
            legs.iter_mut().for_each(|leg| leg.continue_from(index, frame, timeline));
        }
        let hands: Vec<_> =
            (0..2).filter(|&side| self.arms.is_free[side]).map(|side| &self.arms.hands[side][..]).collect();
        let source_clearances = |index: usize| {
            let trunk = self.source_clearance(calibration, &source_frames[index]);
            [trunk, foot_motions[0].clearances[index].min(foot_motions[1].clearances[index])]
        };
        let heights =
            |frames: &[Frame]| frames.iter().map(|it| it.positions[self.bipeds[1].hips].y).collect::<Vec<_>>();
        let before = heights(frames);
        self.trunk.solve(
            &TrunkInput { shapes: &self.shapes[1], legs: &legs, hands: &hands, source_clearances: &source_clearances },
            knots,
            frames,
        );
        let rises: Vec<_> = heights(frames).into_iter().zip(before).map(|(after, before)| after - before).collect();
        legs.iter_mut().for_each(|leg| leg.follow_hips(&rises, timeline));
        for (index, frame) in frames.iter_mut().enumerate() {
            legs.iter().for_each(|leg| leg.solve(index, frame));
        }
    }

    /// How high the source's trunk is above its floor, at the target's size.
    pub(super) fn source_clearance(&self, calibration: &Calibration, frame: &Frame) -> f64 {
        calibration.to_target.scale * (lowest_of(&self.shapes[0].trunk, frame) - calibration.floor)
    }

    /// One of the source's feet, and the height of the floor that it stands on.
    fn source_foot(&self, source: &Body, side: Side, to_flat: DQuat, to_target: &SourceToTarget) -> (Foot, f64) {
        let foot = if self.stands_at_rest {
            self.shapes[0].feet[side as usize].clone()
        } else {
            Foot::guessed(source, &self.bipeds[0], side, to_flat)
        };
        let floor = to_target.source_origin.y - foot.depth([to_flat; 2]);
        (foot, floor)
    }

    /// `foot` is the source's, with its floor.
    fn foot_motion<'a>(
        &self,
        side: Side,
        (foot, floor): &(Foot, f64),
        foot_contacts: &'a FootContacts,
        to_target: &SourceToTarget,
        source_frames: &[Frame],
    ) -> FootMotion<'a> {
        let leg = self.bipeds[0].legs[side as usize];

        let clearance = |frame: &Frame| foot.lowest(frame) - floor;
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
            raises: vec![0.0; source_frames.len()],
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
}
