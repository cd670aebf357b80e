//! Decides, for a whole clip, which channels there are and how finely each is stored.

use std::array::from_fn;

use glam::{DQuat, DVec3, Vec3};
use sinew_core::model::Transform;
use sinew_formats::clip::encoding::{self, BLOCK_FRAMES, JointTracks, Rotation, Tracks, Vector, step_size};

use super::curves::{Channel, Effect, JointCurves, Turning, axes_of, split_vector};
use super::frames::Series;
use super::lanes::{Cloud, Matrix};
use super::subject::{Leverage, Subject};

/// The true pose on sixteen frames.
pub(super) struct Stage {
    pub(super) frames: [usize; BLOCK_FRAMES],
    pub(super) transforms: Vec<[Transform; BLOCK_FRAMES]>,
    pub(super) joint_to_parent: Vec<Matrix>,
    /// The identity in a layered clip, where each joint's error is judged in its parent's space.
    pub(super) parent_to_world: Vec<Matrix>,
    /// For each joint, the points whose error it answers for. Children add theirs as they are visited.
    pub(super) clouds: Vec<Cloud>,
}

impl Stage {
    pub(super) fn new(subject: &Subject, frames: [usize; BLOCK_FRAMES]) -> Self {
        let transforms: Vec<_> =
            subject.frames.joints.iter().map(|joint| frames.map(|frame| joint.at(frame))).collect();
        let joint_to_parent: Vec<_> =
            transforms.iter().map(|it| Matrix::from_frames(|lane| it[lane].to_affine())).collect();
        let mut parent_to_world = Vec::<Matrix>::with_capacity(transforms.len());
        for parent in &subject.parents {
            parent_to_world.push(match parent.filter(|_| !subject.is_layered) {
                Some(parent) => parent_to_world[parent].times(&joint_to_parent[parent]),
                None => Matrix::from_frames(|_| glam::Affine3A::IDENTITY),
            });
        }
        let cloud = |(points, strictness): (&Vec<_>, &f32)| Cloud::of(points).reweighted(strictness.powi(2), 0.0);
        let clouds = subject.points.iter().zip(&subject.strictness).map(cloud).collect();
        Self { frames, transforms, joint_to_parent, parent_to_world, clouds }
    }

    /// How a joint's world matrix changes with one of its channels.
    pub(super) fn slope(&self, joint: usize, curves: &JointCurves, effect: Effect) -> Matrix {
        let slope = curves.slope(effect);
        self.parent_to_world[joint]
            .turning(&Matrix::from_frames(|lane| slope(self.frames[lane], &self.transforms[joint][lane])))
    }

    /// Hands a joint's parent the part of its points that the joint's own channels cannot put right.
    pub(super) fn pass_up(&mut self, joint: usize, subject: &Subject, curves: &JointCurves) {
        let Some(parent) = subject.parents[joint] else { return };
        let free = |wanted: fn(Effect) -> bool| {
            curves.channels.iter().filter(|it| !it.stepped && wanted(it.effect)).count() >= 3
        };
        let turns = free(|effect| matches!(effect, Effect::Turn(_) | Effect::Spin(_)));
        let moves = free(|effect| matches!(effect, Effect::Move(_)));
        let (cloud, weight) = (&self.clouds[joint], subject.strictness[joint].powi(2));
        // The weights gave the smallest files on real clips.
        let left = match (turns, moves) {
            (true, true) => cloud.reweighted(0.01, 0.2 * weight),
            (true, false) => cloud.reweighted(0.01, weight),
            (false, _) => cloud.reweighted(0.5, 0.0),
        };
        self.clouds[parent].add_moved(&left, &self.joint_to_parent[joint]);
    }

    fn set_levers(&self, joint: usize, curves: &mut JointCurves) {
        for index in 0..curves.channels.len() {
            let slope = self.slope(joint, curves, curves.channels[index].effect);
            curves.channels[index].lever =
                (self.clouds[joint].weighing(&slope).dot(&slope).sum() / BLOCK_FRAMES as f32).sqrt();
        }
        // Each component of a spinning quaternion matters most on other frames.
        let mut spins: Vec<_> = curves.channels.iter_mut().filter(|it| matches!(it.effect, Effect::Spin(_))).collect();
        let longest = spins.iter().map(|it| it.lever).fold(0.0, f32::max);
        spins.iter_mut().for_each(|it| it.lever = longest);
    }
}

/// The channels of a whole clip.
pub(super) struct Design {
    pub(super) joints: Vec<JointCurves>,
    pub(super) morphs: Vec<(Vector, Option<Channel>)>,
    /// For each channel, in the order of the file.
    pub(super) steps: Vec<u8>,
}

impl Design {
    /// A channel that moves no point by more than `negligible` metres is left out.
    pub(super) fn new(subject: &Subject, bound: f64, negligible: f64) -> Self {
        let last = subject.frames.timeline.frame_count() - 1;
        let mut stage = Stage::new(subject, from_fn(|lane| lane * last / (BLOCK_FRAMES - 1)));
        let mut joints = vec![JointCurves::default(); subject.parents.len()];
        for (joint, leverage) in subject.leverages().into_iter().enumerate().rev() {
            joints[joint] = design_joint(subject, &stage, joint, leverage, bound, negligible);
            stage.pass_up(joint, subject, &joints[joint]);
        }
        let slots = subject.frames.morphs.iter().zip(subject.rig.morph_slots()).zip(&subject.morph_reaches);
        let morphs = slots.map(|((series, slot), &reach)| {
            let values: Vec<_> =
                series.values.iter().map(|&it| DVec3::X * (f64::from(it) - f64::from(slot.rest))).collect();
            let (vector, mut channels) = split_vector(&values, series.stepped, negligible / reach, |_| Effect::Morph);
            (vector, channels.pop().map(|channel| Channel { lever: reach as f32, ..channel }))
        });
        let mut design = Self { joints, morphs: morphs.collect(), steps: Vec::new() };
        design.steps = design.channels().map(|channel| step_code(channel, bound)).collect();
        design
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

fn design_joint(
    subject: &Subject,
    stage: &Stage,
    joint: usize,
    Leverage { reach, weight }: Leverage,
    bound: f64,
    negligible: f64,
) -> JointCurves {
    let (frames, rest) = (&subject.frames.joints[joint], subject.rig.joints()[joint].rest);
    let farthest = reach * f64::from(subject.links[joint].scale);
    // What a hidden or tiny joint does must still be right when another clip shows it.
    let tolerance = |lever: f64| (negligible / (weight * lever)).clamp(1e-9, 1e-2 * (negligible / 1e-5).max(1.0));

    let turning = Turning::new(&frames.rotation, rest.rotation, tolerance(farthest));
    let with_levers = |mut curves: JointCurves| {
        if !subject.is_layered {
            stage.set_levers(joint, &mut curves);
            return curves;
        }
        for channel in &mut curves.channels {
            let lever = match channel.effect {
                Effect::Turn(_) => 4.0 * farthest,
                Effect::Spin(_) => 2.0 * farthest,
                Effect::Move(_) => 1.0,
                Effect::Stretch(_) | Effect::Grow | Effect::Morph => reach,
            };
            channel.lever = (lever * weight) as f32;
        }
        curves
    };
    let mut curves = turning.as_spinning().unwrap_or_else(|| {
        let plain = with_levers(turning.along(DQuat::IDENTITY));
        if plain.channels.len() < 2 {
            return plain;
        }
        let others = [turning.axes_of_motion(), axes_of(stage.clouds[joint].mean_moments())];
        let splits = [plain].into_iter().chain(others.map(|axes| with_levers(turning.along(axes))));
        let cheapest = splits.map(|split| (estimated_bits(&split, bound), split)).min_by(|a, b| a.0.total_cmp(&b.0));
        cheapest.unwrap_or_default().1
    });
    let mut split = |series: &Series<Vec3>, rest: Vec3, lever: f64, effect: fn(usize) -> Effect| {
        let values: Vec<_> = series.values.iter().map(|it| it.as_dvec3() - rest.as_dvec3()).collect();
        let (vector, channels) = split_vector(&values, series.stepped, tolerance(lever), effect);
        curves.channels.extend(channels);
        vector
    };
    let translation = split(&frames.translation, rest.translation, 1.0, Effect::Move);
    let scale = split(&frames.scale, rest.scale, reach, Effect::Stretch);
    curves.tracks = JointTracks { translation, scale, ..curves.tracks };
    with_levers(curves)
}

/// Roughly what a split of a rotation costs, from how much its channels bend.
fn estimated_bits(curves: &JointCurves, bound: f64) -> f32 {
    let header = match curves.tracks.rotation {
        Rotation::Centred { axes, .. } if !axes.is_zero() => [35.0, 50.0][usize::from(curves.channels.len() < 3)],
        _ => 0.0,
    };
    let bits_of = |channel: &Channel| {
        let per_step = 0.5 * channel.lever / bound as f32;
        let bends = channel.values.windows(3).map(|it| (it[0] - 2.0 * it[1] + it[2]).abs());
        // The bits of a float are a logarithm that every machine computes alike.
        let log2 = |number: f32| number.to_bits() as f32 / (1 << 23) as f32 - 127.0;
        24.0 + bends.map(|bend| 1.0 + log2(1.0 + bend * per_step)).sum::<f32>()
    };
    header + curves.channels.iter().map(bits_of).sum::<f32>()
}

/// The step that moves a channel's points by about the bound, but never so fine that a coefficient overflows.
fn step_code(channel: &Channel, bound: f64) -> u8 {
    let largest = channel.values.iter().fold(0.0_f32, |most, value| most.max(value.abs()));
    let step = (bound as f32 / channel.lever).min(largest * 16.0).max(largest / (1 << 22) as f32);
    let codes: [u8; 256] = from_fn(|code| code as u8);
    codes[codes.partition_point(|&code| step_size(code) * 1.09 < step).min(255)]
}
