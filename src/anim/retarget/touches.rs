//! Contacts on the skin: where the source's hands touch its body, and goals that have the target's do the same without
//! sinking into it.

use glam::{DQuat, DVec3};
use sinew_core::geometry::numbers::smoothstep;
use sinew_core::geometry::two_bone::swing;
use sinew_core::model::Side;
use sinew_core::parallel::Parallel;

use crate::kinematics::body::Biped;
use crate::kinematics::frame::Frame;
use crate::kinematics::limb::Limb;
use crate::kinematics::timeline::Knots;
use crate::solver::{self, Axis, Goal, Goals, Linkage, Point, Variable};
use crate::surface::figure::{Figure, Region};

// Lengths are fractions of the character's height.

/// Two surfaces that are closer than this touch: 3 cm on an adult, since cloth and flesh give.
pub(super) const TOUCHING_GAP: f64 = 0.018;
/// Per second. A hand that is faster than this both before and after a frame only brushes past.
const BRUSHING_SPEED: f64 = 0.15;
/// A contact has no pull once the source's hand is this far away.
const RELEASED_GAP: f64 = 0.12;
/// How much deeper than the source's an arm may be in the body, since shapes only approximate the skin.
const SINKING_TOLERANCE: f64 = 0.002;
/// An arm that is further than this from a part is not brought into it by any correction.
const COLLISION_MARGIN: f64 = 0.15;
/// In seconds either way: how long a hand takes to make for its contact, and to leave it.
const EASING: f64 = 0.25;
/// How far from its spot a hand may rest, since no two bodies have quite the same spots.
const SPOT_TOLERANCE: f64 = 0.02;
/// In radians: the same for the slope of the surface under a palm.
const PALM_TOLERANCE: f64 = 0.25;
/// It leaves an arm a few millimetres deep. A greater one would have it follow every bump of the surface.
const OUTSIDE_WEIGHT: f64 = 400.0;
/// A hand is drawn softly to its spot, which may be out of reach, and firmly to the surface.
const SPOT_WEIGHT: f64 = 10.0;
const SURFACE_WEIGHT: f64 = 600.0;
const PALM_WEIGHT: f64 = 1.0;
/// A knee's swivel about the line from hip to ankle, which leaves the foot where it is.
const SWIVEL: Variable = Variable { stiffness: 1.0, limit: 0.5, easing: 0.12 };
/// It is low, since a straight leg cannot get out of the way, and must not twist in the attempt.
const LEG_WEIGHT: f64 = 150.0;
/// How much deeper than in the source or at rest one leg may be in the other.
const LEG_TOLERANCE: f64 = 0.004;
const LEG_ITERATIONS: usize = 5;

/// What a hand may rest on. Hand in hand is listed for the left alone.
pub(super) fn touchable(side: Side) -> impl Iterator<Item = Region> {
    let arm = [Region::UpperArm, Region::Forearm].map(|region| region(side.opposite()));
    let hand = (side == Side::Left).then_some(Region::Hand(Side::Right));
    Region::SOLID.into_iter().chain(Side::BOTH.map(Region::Shin)).chain(arm).chain(hand)
}

/// A short arm rests on the belly where a long one reaches the thigh.
pub(super) fn stand_in(region: Region) -> Region {
    if matches!(region, Region::Thigh(_) | Region::Shin(_)) { Region::Trunk } else { region }
}

/// A hand and a region that it touches at some time. Lists are per knot.
struct Contact {
    side: Side,
    region: Region,
    gaps: Vec<f64>,
    /// From 0 to 1.
    strengths: Vec<f64>,
}

/// The contacts of one clip. Pairs are the source's, then the target's.
pub(super) struct Touches<'a> {
    figures: &'a [Figure; 2],
    target: &'a Biped,
    /// One per knot.
    source_frames: Vec<&'a Frame>,
    contacts: Vec<Contact>,
}

impl<'a> Touches<'a> {
    pub(super) fn find(figures: &'a [Figure; 2], target: &'a Biped, source_frames: &'a [Frame], knots: &Knots) -> Self {
        let (source, source_frames): (_, Vec<_>) =
            (&figures[0], knots.frames.iter().map(|&it| &source_frames[it]).collect());
        let pairs: Vec<_> = Side::BOTH.into_iter().flat_map(|side| touchable(side).map(move |it| (side, it))).collect();
        let contacts = pairs.into_iter().par_flat_map(|(side, region)| {
            let gap =
                |frame: &Frame, within: f64| source.gap(frame, Region::Hand(side), region, within * source.height);
            // In the space of what it touches, which may be moving too.
            let offset = |knot: usize| {
                let (frame, node) = (source_frames[knot], source.probes(region)[0].node);
                frame.rotations[node].inverse()
                    * (source.centre(Region::Hand(side), frame) - source.centre(region, frame))
            };
            let is_at_rest = |knot: usize| {
                let neighbours = [knot.checked_sub(1), Some(knot + 1).filter(|&next| next < source_frames.len())];
                let step =
                    neighbours.into_iter().flatten().map(|other| offset(other).distance(offset(knot))).reduce(f64::min);
                step.is_none_or(|step| step * knots.timeline.rate < BRUSHING_SPEED * source.height)
            };
            let is_touching = |(knot, frame): (usize, &&Frame)| gap(frame, TOUCHING_GAP).is_some() && is_at_rest(knot);
            let touches: Vec<_> = source_frames.iter().enumerate().map(is_touching).map(f64::from).collect();
            touches.contains(&1.0).then_some(())?;
            let mut strengths = knots.timeline.envelope(&touches, EASING);
            let gaps = source_frames.iter().zip(&mut strengths).map(|(frame, strength)| {
                let gap = (*strength > 0.0)
                    .then(|| gap(frame, RELEASED_GAP))
                    .flatten()
                    .map_or(RELEASED_GAP, |gap| gap / source.height);
                *strength *= smoothstep((RELEASED_GAP - gap) / (RELEASED_GAP - TOUCHING_GAP));
                gap
            });
            Some(Contact { side, region, gaps: gaps.collect(), strengths })
        });
        Self { figures, target, source_frames, contacts }
    }

    /// `frame` is the target's at the knot.
    pub(super) fn add_arm_goals(&self, side: Side, knot: usize, frame: &Frame, goals: &mut Goals<'a>) {
        let target = &self.figures[1];
        let [forearm, hand] =
            [Region::Forearm(side), Region::Hand(side)].map(|region| goals.add_probes(0, target.probes(region), frame));
        for (own, points) in [(Region::Forearm(side), forearm), (Region::Hand(side), hand.clone())] {
            for region in Region::SOLID {
                if let Some(part) =
                    target.part(region).filter(|_| target.is_near(frame, own, region, COLLISION_MARGIN * target.height))
                {
                    let height = (self.source_depth(knot, own, region) - SINKING_TOLERANCE) * target.height;
                    goals.add(OUTSIDE_WEIGHT, Goal::Outside { points: points.clone(), body: 0, part, height });
                }
            }
        }
        for contact in self.contacts.iter().filter(|it| it.side == side && it.strengths[knot] > 0.0) {
            self.add_contact(contact, knot, hand.clone(), frame, goals);
        }
    }

    /// How deep the source has one region in another, as a negative height.
    fn source_depth(&self, knot: usize, own: Region, other: Region) -> f64 {
        let source = &self.figures[0];
        source.gap(self.source_frames[knot], own, other, 0.0).unwrap_or(0.0) / source.height
    }

    fn add_contact(
        &self,
        contact: &Contact,
        knot: usize,
        points: std::ops::Range<usize>,
        frame: &Frame,
        goals: &mut Goals<'a>,
    ) {
        let ([source, target], from) = (self.figures, self.source_frames[knot]);
        let (&Contact { side, region, .. }, strength) = (contact, contact.strengths[knot]);
        let centre = |side: Side| Point {
            body: 0,
            node: self.target.arms[side as usize][2],
            position: target.centre(Region::Hand(side), frame),
        };
        let (hand, source_hand, hand_scale) =
            (centre(side), source.centre(Region::Hand(side), from), target.hand_size / source.hand_size);
        // Each goal also moves from where the hand is to where it belongs, so that a weak contact asks for little.
        let touch = |other: Point, offset: DVec3| Goal::Touch {
            points: [hand, other],
            offset: (hand.position - other.position).lerp(offset, strength),
        };
        let weight = strength * strength;
        let Some((source_part, part)) = source.part(region).zip(target.part(region)) else {
            if let Region::Hand(other) = region {
                goals.add(
                    SURFACE_WEIGHT * weight,
                    touch(centre(other), hand_scale * (source_hand - source.centre(region, from))),
                );
                for Point { node, .. } in [hand, centre(other)] {
                    goals.add(PALM_WEIGHT * weight, Goal::Turn { body: 0, node, rotation: DQuat::IDENTITY });
                }
            }
            return;
        };
        let spot = source_part.in_frame(from).locate(source_hand);
        let (position, normal) = part.in_frame(frame).point_at(spot.place, hand_scale * spot.height);
        let slack = (hand.position - position).clamp_length_max(SPOT_TOLERANCE * target.height);
        goals.add(SPOT_WEIGHT * weight, touch(Point { body: 0, node: part.bone(), position }, slack));
        let tilt = swing(spot.normal, normal).to_scaled_axis();
        let rotation = DQuat::from_scaled_axis(tilt - tilt.clamp_length_max(PALM_TOLERANCE));
        goals.add(PALM_WEIGHT * weight, Goal::Turn { body: 0, node: hand.node, rotation });
        let wanted = contact.gaps[knot].max(0.0) * target.height;
        let gap = |region| target.gap(frame, Region::Hand(side), region, f64::INFINITY).unwrap_or(f64::INFINITY);
        let height = wanted + (1.0 - strength) * (gap(region).min(gap(stand_in(region))) - wanted).max(0.0);
        let parts = [part, target.part(stand_in(region)).unwrap_or(part)];
        goals.add(SURFACE_WEIGHT * weight, Goal::Near { points, body: 0, parts, height });
    }

    /// Swivels the knees of `legs` so that each stays out of the other. What overlaps at rest is left to overlap.
    pub(super) fn part_legs(
        &self,
        legs: &[&Limb],
        (at_rest, node_count): (&Frame, usize),
        knots: &Knots,
        frames: &mut [Frame],
    ) {
        let (target, mut linkage) = (&self.figures[1], Linkage::new(self.target.leg_length, &[node_count]));
        for &&Limb { joints: [thigh, _, ankle], ref subtrees, .. } in legs {
            linkage.hinge(0, &subtrees[0], Axis::Line([thigh, ankle]), SWIVEL);
            linkage.level(0, &subtrees[2]);
        }
        let of_leg = |side: Side| [Region::Thigh(side), Region::Shin(side)];
        let pairs = Side::BOTH.into_iter().flat_map(|side| {
            of_leg(side).into_iter().flat_map(move |own| of_leg(side.opposite()).map(|other| (own, other)))
        });
        let pairs: Vec<_> =
            pairs.map(|(own, other)| (own, other, target.gap(at_rest, own, other, 0.0).unwrap_or(0.0))).collect();
        let goals = knots.frames.iter().enumerate().map(|(knot, &index)| {
            let (mut goals, frame) = (Goals::default(), &frames[index]);
            for &(own, other, rest_depth) in &pairs {
                let Some((part, _)) = target.part(other).zip(target.gap(frame, own, other, rest_depth)) else {
                    continue;
                };
                let height =
                    rest_depth.min(self.source_depth(knot, own, other) * target.height) - LEG_TOLERANCE * target.height;
                let points = goals.add_probes(0, target.probes(own), frame);
                goals.add(LEG_WEIGHT, Goal::Outside { points, body: 0, part, height });
            }
            goals
        });
        let goals: Vec<_> = goals.collect();
        solver::correct(&linkage, &mut [frames], knots, &goals, LEG_ITERATIONS);
    }
}
