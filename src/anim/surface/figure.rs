//! A humanoid's surface: its parts as shapes, and points on its limbs to test against them.

use glam::DVec3;
use sinew_core::model::{NodeId, Side};
use sinew_rig::matching::humanoid::TrunkChain;

use super::part::Part;
use super::plain;
use super::skin::{Sample, Skin};
use crate::kinematics::body::{Biped, Body};
use crate::kinematics::frame::Frame;
use crate::kinematics::reference_pose::ReferencePose;

/// A human's height in leg lengths, roughly, for a rig with no mesh to measure.
const HEIGHT_IN_LEGS: f64 = 2.0;
/// A part with fewer samples than this has no skin to speak of, and gets the plain body's.
const MIN_SAMPLES: usize = 12;
/// Probes per forearm, hand and leg bone: they lie about 6 cm apart on an adult's arm.
const LIMB_PROBES: usize = 14;
/// Probes on the trunk and on the head, whose larger surfaces would otherwise meet between them.
const TRUNK_PROBES: usize = 56;
/// The fraction of the shin that belongs to the knee.
const KNEE_LENGTH: f64 = 0.2;
/// In hand sizes: how far apart the nearest probes of two hands that touch are, as a rule.
const PROBE_SPACING: f64 = 0.3;
/// In forearm lengths from the wrist. What a hand moves beyond this, it holds.
const MAX_HAND_LENGTH: f64 = 1.5;
/// In leg lengths. What hangs from the trunk further than this below the thighs' joints is a cape or a skirt.
const MAX_SEAT_DROP: f64 = 0.35;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Trunk,
    Head,
    UpperArm(Side),
    Forearm(Side),
    Hand(Side),
    Thigh(Side),
    Shin(Side),
}

impl Region {
    const COUNT: usize = 12;
    /// What arms must stay out of.
    pub(crate) const SOLID: [Self; 4] = [Self::Trunk, Self::Head, Self::Thigh(Side::Left), Self::Thigh(Side::Right)];

    fn all() -> impl Iterator<Item = Self> {
        let limbs = [Self::UpperArm, Self::Forearm, Self::Hand, Self::Thigh, Self::Shin];
        [Self::Trunk, Self::Head].into_iter().chain(limbs.into_iter().flat_map(|limb| Side::BOTH.map(limb)))
    }

    fn index(self) -> usize {
        match self {
            Self::Trunk => 0,
            Self::Head => 1,
            Self::UpperArm(side) => 2 + side as usize,
            Self::Forearm(side) => 4 + side as usize,
            Self::Hand(side) => 6 + side as usize,
            Self::Thigh(side) => 8 + side as usize,
            Self::Shin(side) => 10 + side as usize,
        }
    }
}

/// A point of the skin, by its offset from its node in the reference pose.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub(crate) node: NodeId,
    offset: DVec3,
}

impl Probe {
    pub(crate) fn position(&self, frame: &Frame) -> DVec3 {
        frame.positions[self.node] + frame.rotations[self.node] * self.offset
    }
}

/// Lists are by region.
pub(crate) struct Figure {
    parts: Vec<Option<Part>>,
    probes: Vec<Vec<Probe>>,
    /// How far the probes are from the first of them, at most.
    spans: Vec<f64>,
    /// The unit of what counts as touching or sinking.
    pub(crate) height: f64,
    /// The mean distance of a hand's probes from their middle.
    pub(crate) hand_size: f64,
}

impl Figure {
    pub(crate) fn of(body: &Body, biped: &Biped, skin: &Skin) -> Self {
        let mut samples = by_region(body, biped, &skin.samples);
        if samples.iter().any(|own| own.len() < MIN_SAMPLES) {
            let plain = by_region(body, biped, &plain::samples(body, biped));
            samples
                .iter_mut()
                .zip(plain)
                .filter(|(own, _)| own.len() < MIN_SAMPLES)
                .for_each(|(own, plain)| *own = plain);
        }
        let pose = ReferencePose::of(body, *biped);
        let trunk = [&[biped.hips], body.humanoid.chain(TrunkChain::Spine)].concat();
        let up = pose.lean[biped.head] * DVec3::Y * biped.leg_length;
        let part = |region: Region| {
            let own = &samples[region.index()];
            let of_limb = |limb: [NodeId; 3], bone: usize, hinge| {
                Part::new(body, &[limb[bone]], body.positions[limb[bone + 1]], hinge, own)
            };
            match region {
                Region::Trunk => {
                    let top =
                        body.positions[biped.hips] + body.midpoint(biped.upper_arms()) - body.midpoint(biped.thighs());
                    Part::new(body, &trunk, top, pose.forward(), own)
                }
                Region::Head => Part::new(
                    body,
                    &[biped.head],
                    body.positions[biped.head] + up,
                    pose.lean[biped.head] * pose.forward(),
                    own,
                ),
                Region::UpperArm(side) => of_limb(biped.arms[side as usize], 0, pose.elbow_hinge(side)),
                Region::Forearm(side) => of_limb(biped.arms[side as usize], 1, pose.elbow_hinge(side)),
                Region::Thigh(side) => {
                    // Two shapes that each round off at the knee would leave it out.
                    let [thigh, knee, ankle] = biped.legs[side as usize];
                    let (shin, knee) = (body.offset(knee, ankle), body.positions[knee]);
                    let is_on_knee =
                        |it: &&Sample| (it.position - knee).dot(shin) < KNEE_LENGTH * shin.length_squared();
                    let own: Vec<_> =
                        samples[Region::Shin(side).index()].iter().filter(is_on_knee).chain(own).copied().collect();
                    Part::new(body, &[thigh], knee, pose.knee_hinge(side), &own)
                }
                Region::Shin(side) => of_limb(biped.legs[side as usize], 1, pose.knee_hinge(side)),
                // Fingers keep no shape.
                Region::Hand(_) => None,
            }
        };
        let count = |region| if matches!(region, Region::Trunk | Region::Head) { TRUNK_PROBES } else { LIMB_PROBES };
        let probes: Vec<_> = Region::all().map(|it| spread_probes(body, &samples[it.index()], count(it))).collect();
        let at_rest = |probe: &Probe| body.anchor(probe.node) + probe.offset;
        let span = |own: &Vec<Probe>| own.iter().map(|it| at_rest(it).distance(at_rest(&own[0]))).fold(0.0, f64::max);
        let hand: Vec<_> = probes[Region::Hand(Side::Left).index()].iter().map(at_rest).collect();
        let middle = hand.iter().sum::<DVec3>() / hand.len() as f64;
        Self {
            parts: Region::all().map(part).collect(),
            spans: probes.iter().map(span).collect(),
            probes,
            height: height_of(biped, skin),
            hand_size: hand.iter().map(|point| point.distance(middle)).sum::<f64>() / hand.len() as f64,
        }
    }

    pub(crate) fn part(&self, region: Region) -> Option<&Part> {
        self.parts[region.index()].as_ref()
    }

    pub(crate) fn probes(&self, region: Region) -> &[Probe] {
        &self.probes[region.index()]
    }

    pub(crate) fn centre(&self, region: Region, frame: &Frame) -> DVec3 {
        self.probes(region).iter().map(|probe| probe.position(frame)).sum::<DVec3>() / self.probes(region).len() as f64
    }

    /// Whether one region may be within a distance of another's surface, by bounds that are quick to test.
    pub(crate) fn is_near(&self, frame: &Frame, from: Region, to: Region, within: f64) -> bool {
        let Some((first, part)) = self.probes(from).first().zip(self.part(to)) else { return true };
        part.in_frame(frame).least_height(first.position(frame)) - self.spans[from.index()] < within
    }

    /// The fraction of a region's probes that are more than a depth inside the solid parts.
    pub(crate) fn sunk_fraction(&self, frame: &Frame, region: Region, depth: f64) -> f64 {
        let near = Region::SOLID.into_iter().filter(|&solid| self.is_near(frame, region, solid, -depth));
        let parts: Vec<_> = near.filter_map(|solid| Some(self.part(solid)?.in_frame(frame))).collect();
        let is_sunk =
            |probe: &&Probe| parts.iter().any(|part| part.locate_within(probe.position(frame), -depth).is_some());
        self.probes(region).iter().filter(is_sunk).count() as f64 / LIMB_PROBES as f64
    }

    /// The least height of one region's probes above another's surface, if that is under `within`.
    pub(crate) fn gap(&self, frame: &Frame, from: Region, to: Region, within: f64) -> Option<f64> {
        if self.part(to).is_some() {
            return self.gap_to((frame, from), (self, frame, to), within);
        }
        let [a, b] = [from, to].map(|region| self.probes(region).first().map(|probe| probe.position(frame)));
        (a?.distance(b?) - self.spans[from.index()] - self.spans[to.index()] < within).then_some(())?;
        let others: Vec<_> = self.probes(to).iter().map(|probe| probe.position(frame)).collect();
        let points = self.probes(from).iter().map(|probe| probe.position(frame));
        let least =
            points.flat_map(|point| others.iter().map(move |other| point.distance_squared(*other))).reduce(f64::min)?;
        // Two hands have no shapes, and their surfaces meet between the probes.
        Some(least.sqrt() - PROBE_SPACING * self.hand_size).filter(|&gap| gap < within)
    }

    /// The same from a region of this figure to a part of another, each in its own frame.
    pub(crate) fn gap_to(
        &self,
        (frame, from): (&Frame, Region),
        (other, other_frame, to): (&Self, &Frame, Region),
        within: f64,
    ) -> Option<f64> {
        let (part, first) = (other.part(to)?.in_frame(other_frame), self.probes(from).first()?);
        (part.least_height(first.position(frame)) - self.spans[from.index()] < within).then_some(())?;
        let lower = |least: Option<f64>, probe: &Probe| {
            part.locate_within(probe.position(frame), least.unwrap_or(within)).map(|spot| spot.height).or(least)
        };
        self.probes(from).iter().fold(None, lower)
    }
}

fn height_of(biped: &Biped, skin: &Skin) -> f64 {
    let measured = skin.extent.map(|[low, high]| high - low).filter(|&height| height > biped.leg_length);
    measured.unwrap_or(HEIGHT_IN_LEGS * biped.leg_length)
}

/// Leaves out feet, props and what hangs from the trunk.
fn by_region(body: &Body, biped: &Biped, samples: &[Sample]) -> Vec<Vec<Sample>> {
    let mut region_of = vec![None; body.positions.len()];
    let mut mark = |top: NodeId, region| body.subtree(top).into_iter().for_each(|node| region_of[node] = region);
    mark(biped.hips, Some(Region::Trunk));
    mark(biped.head, Some(Region::Head));
    for side in Side::BOTH {
        let arm = [Region::UpperArm, Region::Forearm, Region::Hand].map(|region| Some(region(side)));
        let leg = [Some(Region::Thigh(side)), Some(Region::Shin(side)), None];
        let limbs =
            biped.arms[side as usize].into_iter().zip(arm).chain(biped.legs[side as usize].into_iter().zip(leg));
        limbs.for_each(|(joint, region)| mark(joint, region));
    }
    let has_skin = samples.iter().any(|sample| sample.is_skinned);
    let seat = body.midpoint(biped.thighs()).y - MAX_SEAT_DROP * biped.leg_length;
    let mut by_region = vec![Vec::new(); Region::COUNT];
    for sample in samples {
        let Some(region) = region_of[sample.node] else { continue };
        let belongs = match region {
            Region::Trunk => sample.position.y > seat,
            Region::Hand(side) => {
                let [_, elbow, wrist] = biped.arms[side as usize].map(|joint| body.positions[joint]);
                (sample.is_skinned || !has_skin)
                    && sample.position.distance(wrist) < MAX_HAND_LENGTH * elbow.distance(wrist)
            }
            _ => true,
        };
        by_region[region.index()].extend(belongs.then_some(*sample));
    }
    by_region
}

/// Farthest point sampling, which starts with the extremes.
fn spread_probes(body: &Body, samples: &[Sample], count: usize) -> Vec<Probe> {
    let middle = samples.iter().map(|sample| sample.position).sum::<DVec3>() / samples.len() as f64;
    let mut distances: Vec<_> = samples.iter().map(|sample| sample.position.distance_squared(middle)).collect();
    let next = |index: usize| {
        let farthest = samples[(0..samples.len()).max_by(|&a, &b| distances[a].total_cmp(&distances[b]))?];
        for (distance, sample) in distances.iter_mut().zip(samples) {
            let new = sample.position.distance_squared(farthest.position);
            *distance = if index == 0 { new } else { distance.min(new) };
        }
        Some(Probe { node: farthest.node, offset: farthest.position - body.anchor(farthest.node) })
    };
    (0..count).map_while(next).collect()
}
