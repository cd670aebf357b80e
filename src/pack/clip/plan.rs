//! Decides, for a whole clip, which channels there are and how finely each is stored.

use std::array::from_fn;

use glam::{DQuat, DVec3, Vec3};
use sinew_core::model::Transform;
use sinew_formats::clip::encoding::{self, BLOCK_FRAMES, JointTracks, Rotation, Tracks, Vector, step_size};

use super::curves::{
    Channel, Effect, JointCurves, RADIANS_PER_COMPONENT, RADIANS_PER_PARAMETER, RotationTrack, axes_of, split_vector,
};
use super::frames::Series;
use super::lanes::{AffineLanes, PointMoments};
use super::source::{ErrorReach, SourceClip};

// How much of a joint's points its parent must still get right. The weights gave the smallest files on real clips.
/// For a joint with three rotation channels, which corrects nearly all the error at its points.
const CORRECTED_POINTS_WEIGHT: f32 = 0.01;
/// For the origin of a joint that can translate freely too.
const CORRECTED_ORIGIN_WEIGHT: f32 = 0.2;
/// For a joint that cannot rotate freely.
const UNCORRECTED_POINTS_WEIGHT: f32 = 0.5;

/// In a track's own unit. A finer tolerance for constants would be lost in single precision.
const MIN_CONSTANT_TOLERANCE: f64 = 1e-9;
/// In a track's own unit. It caps the tolerance of a hidden or tiny joint, which another clip may show.
const MAX_CONSTANT_TOLERANCE: f64 = 1e-2;
/// In metres. For a negligible distance above this, that cap grows in proportion.
const CAP_REFERENCE_DISTANCE: f64 = 1e-5;

/// Estimated bits to store a rotation's axes coarsely, as they are when it has three channels.
const COARSE_AXES_BITS: f32 = 35.0;
/// Estimated bits to store them finely, as they must be when a channel is left out.
const FINE_AXES_BITS: f32 = 50.0;
/// Estimated bits for a channel besides its curvature: its header and first coefficients.
const CHANNEL_BITS: f32 = 24.0;
/// The estimate takes a step to be twice the bound, since quantisation errs by half a step.
const STEPS_PER_BOUND: f32 = 0.5;

/// As a multiple of a channel's largest value. A coarser step would gain nothing, as every coefficient is 0 by then.
const MAX_RELATIVE_STEP: f32 = 16.0;
/// The most steps in a channel's largest value, so that its coefficients fit in 32 bits at the finest gain.
const MAX_STEPS: f32 = (1 << 22) as f32;
/// About 2^(1/8), which is half the ratio between step codes. It makes the search pick the nearest one.
const HALF_CODE_RATIO: f32 = 1.09;

/// The exact pose on sixteen frames.
pub(super) struct PoseSamples {
    pub(super) frames: [usize; BLOCK_FRAMES],
    pub(super) transforms: Vec<[Transform; BLOCK_FRAMES]>,
    pub(super) joint_to_parent: Vec<AffineLanes>,
    /// The identity in a layered clip, where each joint's error is judged in its parent's space.
    pub(super) parent_to_world: Vec<AffineLanes>,
    /// For each joint, the points whose error it must correct. Children add theirs as they are visited.
    pub(super) moments: Vec<PointMoments>,
}

impl PoseSamples {
    pub(super) fn new(source: &SourceClip, frames: [usize; BLOCK_FRAMES]) -> Self {
        let transforms: Vec<_> = source.frames.joints.iter().map(|joint| frames.map(|frame| joint.at(frame))).collect();
        let joint_to_parent: Vec<_> =
            transforms.iter().map(|it| AffineLanes::from_frames(|lane| it[lane].to_affine())).collect();
        let mut parent_to_world = Vec::<AffineLanes>::with_capacity(transforms.len());
        for parent in &source.parents {
            parent_to_world.push(match parent.filter(|_| !source.is_layered) {
                Some(parent) => parent_to_world[parent].mul_affine(&joint_to_parent[parent]),
                None => AffineLanes::from_frames(|_| glam::Affine3A::IDENTITY),
            });
        }
        let moments =
            |(points, strictness): (&Vec<_>, &f32)| PointMoments::of(points).reweighted(strictness.powi(2), 0.0);
        let moments = source.points.iter().zip(&source.strictness).map(moments).collect();
        Self { frames, transforms, joint_to_parent, parent_to_world, moments }
    }

    /// The derivative of a joint's world matrix by one of its channels.
    pub(super) fn jacobian(&self, joint: usize, curves: &JointCurves, effect: Effect) -> AffineLanes {
        let jacobian = curves.jacobian(effect);
        self.parent_to_world[joint]
            .mul_linear(&AffineLanes::from_frames(|lane| jacobian(self.frames[lane], &self.transforms[joint][lane])))
    }

    /// Adds a joint's points to its parent's, weighted by how little of their error its own channels can correct.
    pub(super) fn propagate_to_parent(&mut self, joint: usize, source: &SourceClip, curves: &JointCurves) {
        let Some(parent) = source.parents[joint] else { return };
        let free = |wanted: fn(Effect) -> bool| {
            curves.channels.iter().filter(|it| !it.stepped && wanted(it.effect)).count() >= 3
        };
        let can_rotate = free(|effect| matches!(effect, Effect::Rotation(_) | Effect::Quaternion(_)));
        let can_translate = free(|effect| matches!(effect, Effect::Translation(_)));
        let (moments, weight) = (&self.moments[joint], source.strictness[joint].powi(2));
        let uncorrected = match (can_rotate, can_translate) {
            (true, true) => moments.reweighted(CORRECTED_POINTS_WEIGHT, CORRECTED_ORIGIN_WEIGHT * weight),
            (true, false) => moments.reweighted(CORRECTED_POINTS_WEIGHT, weight),
            (false, _) => moments.reweighted(UNCORRECTED_POINTS_WEIGHT, 0.0),
        };
        self.moments[parent].add_transformed(&uncorrected, &self.joint_to_parent[joint]);
    }

    fn set_sensitivities(&self, joint: usize, curves: &mut JointCurves) {
        for index in 0..curves.channels.len() {
            let jacobian = self.jacobian(joint, curves, curves.channels[index].effect);
            curves.channels[index].sensitivity =
                (self.moments[joint].weighted(&jacobian).dot(&jacobian).sum() / BLOCK_FRAMES as f32).sqrt();
        }
        // Each component of a spinning quaternion matters most on other frames.
        let mut components: Vec<_> =
            curves.channels.iter_mut().filter(|it| matches!(it.effect, Effect::Quaternion(_))).collect();
        let longest = components.iter().map(|it| it.sensitivity).fold(0.0, f32::max);
        components.iter_mut().for_each(|it| it.sensitivity = longest);
    }
}

/// The channels of a whole clip.
pub(super) struct ChannelPlan {
    pub(super) joints: Vec<JointCurves>,
    pub(super) morphs: Vec<(Vector, Option<Channel>)>,
    /// For each channel, in the order of the file.
    pub(super) steps: Vec<u8>,
}

impl ChannelPlan {
    /// A channel that moves no point by more than `negligible` metres is left out.
    pub(super) fn new(source: &SourceClip, bound: f64, negligible: f64) -> Self {
        let last = source.frames.timeline.frame_count() - 1;
        let mut samples = PoseSamples::new(source, from_fn(|lane| lane * last / (BLOCK_FRAMES - 1)));
        let mut joints = vec![JointCurves::default(); source.parents.len()];
        for (joint, error_reach) in source.error_reaches().into_iter().enumerate().rev() {
            joints[joint] = plan_joint(source, &samples, joint, error_reach, bound, negligible);
            samples.propagate_to_parent(joint, source, &joints[joint]);
        }
        let slots = source.frames.morphs.iter().zip(source.rig.morph_slots()).zip(&source.max_morph_deltas);
        let morphs = slots.map(|((series, slot), &reach)| {
            let values: Vec<_> =
                series.values.iter().map(|&it| DVec3::X * (f64::from(it) - f64::from(slot.rest))).collect();
            let (vector, mut channels) = split_vector(&values, series.stepped, negligible / reach, |_| Effect::Morph);
            (vector, channels.pop().map(|channel| Channel { sensitivity: reach as f32, ..channel }))
        });
        let mut plan = Self { joints, morphs: morphs.collect(), steps: Vec::new() };
        plan.steps = plan.channels().map(|channel| step_code(channel, bound)).collect();
        plan
    }

    pub(super) fn channels(&self) -> impl Iterator<Item = &Channel> {
        self.joints.iter().flat_map(|joint| &joint.channels).chain(self.morphs.iter().flat_map(|(_, channel)| channel))
    }

    /// The tracks as the file holds them, given each channel's group.
    pub(super) fn tracks(&self, groups: &[u16]) -> Tracks {
        let joints = self.joints.iter().map(|joint| joint.tracks).collect();
        let mut tracks = Tracks { joints, morphs: self.morphs.iter().map(|&(vector, _)| vector).collect() };
        for ((channel, &group), &step) in tracks.channels_mut().zip(groups).zip(&self.steps) {
            *channel = encoding::Channel { group, step };
        }
        tracks
    }
}

fn plan_joint(
    source: &SourceClip,
    samples: &PoseSamples,
    joint: usize,
    ErrorReach { reach, weight }: ErrorReach,
    bound: f64,
    negligible: f64,
) -> JointCurves {
    let (frames, rest) = (&source.frames.joints[joint], source.rig.joints()[joint].rest);
    let farthest = reach * f64::from(source.extents[joint].scale);
    let max_tolerance = MAX_CONSTANT_TOLERANCE * (negligible / CAP_REFERENCE_DISTANCE).max(1.0);
    let tolerance =
        |sensitivity: f64| (negligible / (weight * sensitivity)).clamp(MIN_CONSTANT_TOLERANCE, max_tolerance);

    let rotation = RotationTrack::new(&frames.rotation, rest.rotation, tolerance(farthest));
    let with_sensitivities = |mut curves: JointCurves| {
        if !source.is_layered {
            samples.set_sensitivities(joint, &mut curves);
            return curves;
        }
        for channel in &mut curves.channels {
            let sensitivity = match channel.effect {
                Effect::Rotation(_) => RADIANS_PER_PARAMETER * farthest,
                Effect::Quaternion(_) => RADIANS_PER_COMPONENT * farthest,
                Effect::Translation(_) => 1.0,
                Effect::Scale(_) | Effect::UniformScale | Effect::Morph => reach,
            };
            channel.sensitivity = (sensitivity * weight) as f32;
        }
        curves
    };
    let mut curves = rotation.as_quaternions().unwrap_or_else(|| {
        let plain = with_sensitivities(rotation.along(DQuat::IDENTITY));
        if plain.channels.len() < 2 {
            return plain;
        }
        let others = [rotation.axes_of_motion(), axes_of(samples.moments[joint].mean_moments())];
        let splits = [plain].into_iter().chain(others.map(|axes| with_sensitivities(rotation.along(axes))));
        let cheapest = splits.map(|split| (estimated_bits(&split, bound), split)).min_by(|a, b| a.0.total_cmp(&b.0));
        cheapest.unwrap_or_default().1
    });
    let mut split = |series: &Series<Vec3>, rest: Vec3, sensitivity: f64, effect: fn(usize) -> Effect| {
        let values: Vec<_> = series.values.iter().map(|it| it.as_dvec3() - rest.as_dvec3()).collect();
        let (vector, channels) = split_vector(&values, series.stepped, tolerance(sensitivity), effect);
        curves.channels.extend(channels);
        vector
    };
    let translation = split(&frames.translation, rest.translation, 1.0, Effect::Translation);
    let scale = split(&frames.scale, rest.scale, reach, Effect::Scale);
    curves.tracks = JointTracks { translation, scale, ..curves.tracks };
    with_sensitivities(curves)
}

/// Roughly what a split of a rotation costs, from its channels' second differences.
fn estimated_bits(curves: &JointCurves, bound: f64) -> f32 {
    let header = match curves.tracks.rotation {
        Rotation::Centred { axes, .. } if !axes.is_zero() => {
            if curves.channels.len() < 3 {
                FINE_AXES_BITS
            } else {
                COARSE_AXES_BITS
            }
        }
        _ => 0.0,
    };
    let bits_of = |channel: &Channel| {
        let per_step = STEPS_PER_BOUND * channel.sensitivity / bound as f32;
        let second_differences = channel.values.windows(3).map(|it| (it[0] - 2.0 * it[1] + it[2]).abs());
        // The bits of a float are a logarithm that every machine computes alike.
        let log2 = |number: f32| number.to_bits() as f32 / (1 << 23) as f32 - 127.0;
        CHANNEL_BITS + second_differences.map(|difference| 1.0 + log2(1.0 + difference * per_step)).sum::<f32>()
    };
    header + curves.channels.iter().map(bits_of).sum::<f32>()
}

/// The step that moves a channel's points by about the bound, but never so fine that a coefficient overflows.
fn step_code(channel: &Channel, bound: f64) -> u8 {
    let largest = channel.values.iter().fold(0.0_f32, |most, value| most.max(value.abs()));
    let step = (bound as f32 / channel.sensitivity).min(largest * MAX_RELATIVE_STEP).max(largest / MAX_STEPS);
    let codes: [u8; 256] = from_fn(|code| code as u8);
    codes[codes.partition_point(|&code| step_size(code) * HALF_CODE_RATIO < step).min(255)]
}
