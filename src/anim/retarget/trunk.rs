//! The hips, spine and neck: they go where the legs reach their feet and the body rests on the floor.

use glam::DVec3;
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::model::NodeId;

use super::floor_shapes::FloorShapes;
use super::legs::LegGoals;
use crate::kinematics::body::Biped;
use crate::kinematics::frame::Frame;
use crate::kinematics::reference_pose::ReferencePose;
use crate::kinematics::timeline::Knots;
use crate::solver::joints::Spine;
use crate::solver::{self, FIRM, Goal, Goals, HARD, Linkage, Variable};
use crate::surface::hull::{Hull, lowest_of};

/// The hips' height. It eases quickly, since a falling body must meet the floor on time.
const RISE: Variable = Variable { stiffness: 20.0, limit: 3.0, easing: 0.06 };
/// Their place over the ground, which gives way only to a leg that lies or lunges.
const SWAY: Variable = Variable { stiffness: 150.0, limit: 0.5, easing: 0.1 };
/// It is stiffer than the neck, since it changes how the whole pose reads.
const BACK: Variable = Variable { stiffness: 6.0, limit: 0.9, easing: 0.1 };
/// In leg lengths. A body that is lower than this is on its way to resting on the floor.
const NEAR_FLOOR: f64 = 0.15;
/// In leg lengths. With knees and hips this far above its ankles, a body is on its feet and not kneeling or lying.
const STANDING_KNEE_HEIGHT: f64 = 0.15;
/// In leg lengths. The hips rise no further for a cape, so that a crouch stays a crouch.
const MAX_HEM_RELIEF: f64 = 0.12;
/// The weight with which a hand in the floor straightens a crouch, so that long arms can keep their directions.
const HAND_WEIGHT: f64 = 500.0;
/// The fraction of a hand's depth below its wrist that bending the wrist is taken to clear.
const WRIST_RELIEF: f64 = 0.25;
const ITERATIONS: usize = 7;

pub(super) struct Trunk {
    biped: Biped,
    /// The subtree of the hips.
    nodes: Vec<NodeId>,
    node_count: usize,
    spine: Spine,
    /// For legs with no knees, the feet and the trunk: they cannot give, so the whole body rides on the lowest.
    stiff_body: Vec<(NodeId, Hull)>,
}

/// What the trunk has to suit in one clip.
pub(super) struct TrunkInput<'a> {
    pub(super) shapes: &'a FloorShapes,
    pub(super) legs: &'a [LegGoals<'a>],
    /// The hulls of each hand that IK may move.
    pub(super) hands: &'a [&'a [(NodeId, Hull)]],
    /// In a frame, how high the source's trunk and its lower sole are above its floor, at the target's size.
    pub(super) source_clearances: &'a dyn Fn(usize) -> [f64; 2],
}

impl Trunk {
    pub(super) fn of(pose: &ReferencePose, shapes: &FloorShapes) -> Self {
        let ReferencePose { body, biped, .. } = *pose;
        let is_stiff = biped.legs.iter().all(|leg| body.skeleton.is_stand_in(leg[1]));
        let stiff_body = shapes.feet.iter().flat_map(|foot| foot.hulls()).chain(shapes.trunk.iter().cloned());
        Self {
            biped,
            nodes: body.subtree(biped.hips),
            node_count: body.positions.len(),
            spine: Spine::of(pose),
            stiff_body: stiff_body.filter(|_| is_stiff).collect(),
        }
    }

    pub(super) fn solve(&self, input: &TrunkInput, knots: &Knots, frames: &mut [Frame]) {
        let mut linkage = Linkage::new(self.biped.leg_length, &[self.node_count]);
        let rise = linkage.slide(0, &self.nodes, DVec3::Y, RISE);
        let sways = [DVec3::X, DVec3::Z].map(|direction| linkage.slide(0, &self.nodes, direction, SWAY));
        let mut may_bend = false;
        let goals = knots.frames.iter().map(|&index| {
            let (mut goals, frame) = (Goals::default(), &frames[index]);
            input.legs.iter().for_each(|leg| leg.add_hip_goals(index, frame, (input.shapes.floor, rise), &mut goals));
            self.add_resting_goals(input, (input.source_clearances)(index), (frame, rise), &mut goals);
            may_bend |= self.add_head_goal(input.shapes, frame, &mut goals);
            may_bend |= self.add_crouching_goals(input, frame, (rise, sways), &mut goals);
            goals
        });
        let goals: Vec<_> = goals.collect();
        if may_bend {
            self.spine.link_back(&mut linkage, 0, BACK);
            self.spine.link_neck(&mut linkage, 0);
        }
        solver::correct(&linkage, &mut [frames], knots, &goals, ITERATIONS);
    }

    /// A stouter body comes up out of the floor, and a slimmer one down onto it where the source's rests.
    fn add_resting_goals<'a>(
        &'a self,
        input: &TrunkInput<'a>,
        [trunk, sole]: [f64; 2],
        (frame, rise): (&Frame, usize),
        goals: &mut Goals<'a>,
    ) {
        let (FloorShapes { floor, trunk: hulls, .. }, leg) = (input.shapes, self.biped.leg_length);
        let between = |hulls, least, most| Goal::Lowest { body: 0, hulls, least, most };
        if !self.stiff_body.is_empty() {
            goals.add(HARD, between(&self.stiff_body, *floor, f64::INFINITY));
            return goals.add(FIRM, between(&self.stiff_body, f64::NEG_INFINITY, floor + sole.min(trunk).max(0.0)));
        }
        let resting = smoothstep(1.0 - trunk / (NEAR_FLOOR * leg)) * (1.0 - standing(&self.biped, frame));
        let own = lowest_of(hulls, frame);
        if resting > 0.0 || own < floor + NEAR_FLOOR * leg {
            goals.add(HARD, between(hulls, *floor, f64::INFINITY));
            goals.guess = Some((rise, (floor - own).max(0.0) / leg));
            let wanted = floor + trunk.max(0.0);
            let most = wanted + (1.0 - resting) * (own - wanted).max(0.0);
            goals.add(FIRM * resting * resting, between(hulls, f64::NEG_INFINITY, most));
        }
    }

    /// Whether the head is near enough to the floor to need one.
    fn add_head_goal<'a>(&self, shapes: &'a FloorShapes, frame: &Frame, goals: &mut Goals<'a>) -> bool {
        let is_near = lowest_of(&shapes.head, frame) < shapes.floor + self.biped.leg_length / 2.0;
        for (joint, hull) in shapes.head.iter().filter(|_| is_near) {
            goals.add(HARD, Goal::Above { body: 0, joint: *joint, hull, height: shapes.floor });
        }
        is_near
    }

    /// A body on its feet keeps its course, and crouches less where a cape or a long arm would be in the floor. Says whether an arm would.
    fn add_crouching_goals<'a>(
        &self,
        input: &TrunkInput<'a>,
        frame: &Frame,
        (rise, sways): (usize, [usize; 2]),
        goals: &mut Goals<'a>,
    ) -> bool {
        let (floor, leg) = (input.shapes.floor, self.biped.leg_length);
        let standing = standing(&self.biped, frame);
        sways
            .into_iter()
            .for_each(|variable| goals.add(FIRM * standing, Goal::Within { variable, least: 0.0, most: 0.0 }));
        let hems = ((floor - lowest_of(&input.shapes.hems, frame)) / leg).min(MAX_HEM_RELIEF);
        if hems > 0.0 {
            goals.add(FIRM * standing, Goal::Within { variable: rise, least: standing * hems, most: f64::INFINITY });
        }
        // A body that kneels can straighten up too, but not one that lies or hangs head down.
        let [ankles, thighs, shoulders] =
            [self.biped.legs.map(|leg| leg[2]), self.biped.thighs(), self.biped.upper_arms()]
                .map(|it| frame.midpoint(it).y);
        let upright = smoothstep((thighs - ankles).min(shoulders - thighs) / (STANDING_KNEE_HEIGHT * leg));
        let mut is_sunk = false;
        for hulls in input.hands.iter().filter(|_| upright > 0.0) {
            let Some(wrist) = hulls.first().map(|(joint, _)| frame.positions[*joint].y) else { continue };
            let bottom =
                |(joint, hull): &(NodeId, Hull)| frame.positions[*joint].y - hull.depth(frame.rotations[*joint]);
            let hulls = hulls.iter().filter(|_| wrist < floor + leg / 2.0).map(|it| (bottom(it), it));
            let Some((lowest, (joint, hull))) = hulls.min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
            let height = floor - WRIST_RELIEF * (wrist - lowest);
            if lowest < height {
                goals.add(HAND_WEIGHT * upright, Goal::Above { body: 0, joint: *joint, hull, height });
                is_sunk = true;
            }
        }
        is_sunk
    }
}

/// 1 for a body that is on its feet, however low it squats, and 0 for one that kneels, sits or lies.
pub(super) fn standing(biped: &Biped, frame: &Frame) -> f64 {
    let legs = biped.legs.map(|joints| joints.map(|joint| frame.positions[joint].y));
    let lowest = legs.iter().map(|[thigh, knee, ankle]| thigh.min(*knee) - ankle).fold(f64::MAX, f64::min);
    smoothstep(lowest / (STANDING_KNEE_HEIGHT * biped.leg_length))
}
