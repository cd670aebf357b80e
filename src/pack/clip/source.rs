//! The uncompressed clip, with the points and weights of its error metric.

use glam::{Mat3A, Vec3};
use sinew_core::diagnostic::Result;
use sinew_formats::Rig;
use sinew_rig::measure::worst_case::{JointExtent, max_displacements};
use sinew_rig::measure::{WorstError, corners, shell_points};

use super::frames::{Frames, Series};
use crate::layout::RigLayout;
use crate::options::{DEFAULT_SHELL, any_matches};
use crate::{PackOptions, joints};

/// A long clip's sizes are judged from at most this many of its frames, which bounds the memory.
const MAX_SURVEYED_FRAMES: usize = 4096;
/// The relative error that decoding in single precision can leave in a value, however finely it is stored.
const PRECISION: f32 = 4.0 * f32::EPSILON;

pub(super) struct SourceClip<'a> {
    pub(super) rig: &'a Rig,
    pub(super) frames: Frames,
    pub(super) parents: Vec<Option<usize>>,
    /// For each joint, in its own space.
    pub(super) points: Vec<Vec<Vec3>>,
    /// For each joint, the clip's bound over its own. Its errors count as so many times their length.
    pub(super) strictness: Vec<f32>,
    /// For each morph slot, how far a weight of 1 moves a point.
    pub(super) max_morph_deltas: Vec<f64>,
    /// Whether the bound must hold under any mask, so that no joint may rely on another to cancel its error.
    pub(super) is_layered: bool,
    /// For each joint.
    pub(super) extents: Vec<JointExtent>,
    /// For each joint, the longest that any of its axes gets in the world.
    largest_scales: Vec<f32>,
}

/// How far an error in one joint can reach.
#[derive(Clone, Copy)]
pub(super) struct ErrorReach {
    /// At least the distance, in the joint's space, to the farthest point that it moves.
    pub(super) reach: f64,
    /// How much a length in its parent's space counts against the bound.
    pub(super) weight: f64,
}

impl<'a> SourceClip<'a> {
    pub(super) fn new(layout: &'a RigLayout, frames: Frames, name: &str, options: &PackOptions) -> Result<Self> {
        let (rig, shell) = (&layout.rig, options.shell.unwrap_or(DEFAULT_SHELL));
        let shells = joints::lengths(layout, shell, &options.joint_shells)?;
        let errors = joints::lengths(layout, options.error, &options.joint_errors)?;
        let bounds = if options.shell.is_some() { Vec::new() } else { layout.joint_bounds() };
        let parents: Vec<_> = rig.joints().iter().map(|joint| joint.parent).collect();

        let mut scales = world_scales(&frames, &parents);
        let points = scales.iter_mut().enumerate().map(|(joint, scales)| {
            let skin = bounds.get(joint).copied().flatten().map(corners);
            shell_points(shells[joint], scales).into_iter().chain(skin.into_iter().flatten()).collect()
        });
        let points: Vec<_> = points.collect();
        Ok(Self {
            strictness: errors.iter().map(|error| (options.error.metres() / error) as f32).collect(),
            max_morph_deltas: layout.max_morph_deltas().into_iter().map(|reach| reach.max(shell.metres())).collect(),
            is_layered: any_matches(&options.layered, name),
            extents: extents(rig, &frames, &points),
            largest_scales: scales.iter().map(|scales| scales.iter().copied().fold(0.0, f32::max)).collect(),
            rig,
            frames,
            parents,
            points,
        })
    }

    /// For each joint.
    pub(super) fn error_reaches(&self) -> Vec<ErrorReach> {
        let mut reaches: Vec<_> = self.extents.iter().map(|extent| extent.radius).collect();
        let (mut strictest, mut below) = (self.strictness.clone(), vec![1_u16; self.extents.len()]);
        for (joint, extent) in self.extents.iter().enumerate().rev() {
            if let Some(parent) = extent.parent {
                reaches[parent] = reaches[parent].max(extent.offset + reaches[joint] * extent.scale);
                strictest[parent] = strictest[parent].max(strictest[joint]);
                below[parent] = below[parent].max(below[joint] + 1);
            }
        }
        let mut above = Vec::<u16>::new();
        let error_reaches = self.extents.iter().enumerate().map(|(joint, extent)| {
            above.push(extent.parent.map_or(0, |parent| above[parent] + 1));
            let weight = match self.is_layered {
                // The bound is divided among the joints of its longest chain.
                true => extent.parent_scale * f32::from(above[joint] + below[joint]),
                false => extent.parent.map_or(1.0, |parent| self.largest_scales[parent]),
            };
            ErrorReach { reach: reaches[joint].into(), weight: (weight * strictest[joint]).into() }
        });
        error_reaches.collect()
    }

    /// Whether an error is no more than single precision can cause.
    pub(super) fn is_at_precision_limit(&self, worst: WorstError) -> bool {
        let own = |joint: usize| [self.extents[joint].offset, self.extents[joint].scale].map(|size| size * PRECISION);
        let limit = match worst.index.checked_sub(self.extents.len()) {
            None => f64::from(
                max_displacements(&self.extents, own).nth(worst.index).unwrap_or(0.0) * self.strictness[worst.index],
            ),
            Some(slot) => {
                let weights = self.frames.morphs[slot].values.iter().chain([&self.rig.morph_slots()[slot].rest]);
                f64::from(weights.fold(0.0, |largest, weight| weight.abs().max(largest)) * PRECISION)
                    * self.max_morph_deltas[slot]
            }
        };
        worst.metres <= limit
    }
}

/// For each joint, the world length of each of its axes on each surveyed frame.
fn world_scales(frames: &Frames, parents: &[Option<usize>]) -> Vec<Vec<f32>> {
    let count = frames.timeline.frame_count();
    let mut scales = vec![Vec::new(); parents.len()];
    let mut joint_to_world = vec![Mat3A::IDENTITY; parents.len()];
    for frame in (0..count).step_by(count.div_ceil(MAX_SURVEYED_FRAMES)) {
        for (joint, parent) in parents.iter().enumerate() {
            let local = frames.joints[joint].at(frame).to_affine().matrix3;
            joint_to_world[joint] = parent.map_or(local, |parent| joint_to_world[parent] * local);
            scales[joint].extend([0, 1, 2].map(|axis| joint_to_world[joint].col(axis).length()));
        }
    }
    scales
}

fn extents(rig: &Rig, frames: &Frames, points: &[Vec<Vec3>]) -> Vec<JointExtent> {
    let largest = |series: &Series<Vec3>, rest: Vec3, size: fn(Vec3) -> f32| {
        series.values.iter().copied().map(size).fold(size(rest), f32::max)
    };
    let mut extents = Vec::<JointExtent>::new();
    for ((joint, frames), points) in rig.joints().iter().zip(&frames.joints).zip(points) {
        extents.push(JointExtent {
            parent: joint.parent,
            parent_scale: joint.parent.map_or(1.0, |parent| extents[parent].parent_scale * extents[parent].scale),
            offset: largest(&frames.translation, joint.rest.translation, Vec3::length),
            scale: largest(&frames.scale, joint.rest.scale, |scale| scale.abs().max_element()),
            radius: points.iter().copied().map(Vec3::length).fold(0.0, f32::max),
        });
    }
    extents
}
