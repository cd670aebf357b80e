//! A clip's tracks, rearranged at load into the lists that the sampler runs through.

use std::array::from_fn;

use glam::{DQuat, DVec3, Quat};

use super::encoding::{Channel, Rotation, Tracks, Vector, rotation_from, step_size};
use super::{Motion, Target};
use crate::error::{Error, Result};
use crate::rig::Rest;

/// The slot among a pose's channels that always holds zero. The groups follow, from slot 8.
const ZERO: u16 = 0;

/// Eight rotations, a lane each. A short batch repeats its last.
#[derive(Clone, Debug)]
pub(super) struct RotationBatch {
    pub(super) joints: [u16; 8],
    pub(super) channels: [[u16; 8]; 3],
    pub(super) before: [[f32; 8]; 4],
    pub(super) after: Option<Box<[[f32; 8]; 4]>>,
    pub(super) stepped: bool,
}

struct CentredRotation {
    joint: u16,
    channels: [u16; 3],
    before: DQuat,
    after: Option<DQuat>,
    stepped: bool,
}

#[derive(Clone, Debug)]
pub(super) struct QuaternionRotation {
    pub(super) joint: u16,
    pub(super) channels: [u16; 4],
    pub(super) stepped: bool,
}

/// One component of a translation or scale, or one morph weight.
#[derive(Clone, Debug)]
pub(super) struct Scalar {
    pub(super) index: u16,
    pub(super) axis: u8,
    pub(super) stepped: bool,
    pub(super) channel: u16,
    pub(super) base: f32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Plan {
    pub(super) steps: Vec<[f32; 8]>,
    pub(super) constant_rotations: Vec<(u16, [f32; 4])>,
    pub(super) rotations: Vec<RotationBatch>,
    pub(super) quaternions: Vec<QuaternionRotation>,
    pub(super) translations: Vec<Scalar>,
    pub(super) scales: Vec<Scalar>,
    pub(super) morphs: Vec<Scalar>,
}

/// Gives each channel the next free lane of its group.
struct LaneAllocator {
    steps: Vec<[f32; 8]>,
    taken: Vec<u8>,
}

impl LaneAllocator {
    fn allocate(&mut self, channel: Option<Channel>) -> Result<u16> {
        let Some(Channel { group, step }) = channel else { return Ok(ZERO) };
        let taken = self.taken.get_mut(usize::from(group)).filter(|taken| **taken < 8);
        let taken = taken.ok_or(Error::Malformed("a channel's group is full or does not exist"))?;
        let lane = std::mem::replace(taken, *taken + 1);
        self.steps[usize::from(group)][usize::from(lane)] = step_size(step);
        Ok(8 * (group + 1) + u16::from(lane))
    }

    fn allocate_all<const N: usize>(&mut self, channels: [Option<Channel>; N]) -> Result<[u16; N]> {
        let mut slots = [ZERO; N];
        for (slot, channel) in slots.iter_mut().zip(channels) {
            *slot = self.allocate(channel)?;
        }
        Ok(slots)
    }

    fn add_scalars(&mut self, list: &mut Vec<Scalar>, index: u16, vector: &Vector, rest: &[f32]) -> Result<()> {
        let (slots, offset) = (self.allocate_all(vector.channels)?, vector.offset.value());
        for (axis, &rest) in rest.iter().enumerate() {
            let channel = slots[if vector.uniform { 0 } else { axis }];
            if channel != ZERO || offset[axis] != 0.0 {
                let base = (f64::from(rest) + offset[axis]) as f32;
                list.push(Scalar { index, axis: axis as u8, stepped: vector.stepped, channel, base });
            }
        }
        Ok(())
    }
}

impl Plan {
    pub(super) fn new(tracks: &Tracks, rest: &Rest, groups: usize) -> Result<Self> {
        let mut allocator = LaneAllocator { steps: vec![[0.0; 8]; groups], taken: vec![0; groups] };
        let (mut plan, mut rotations) = (Self::default(), Vec::new());
        for ((tracks, rest), joint) in tracks.joints.iter().zip(&rest.joint_to_parent).zip(0..u16::MAX) {
            match tracks.rotation {
                Rotation::Rest => {}
                Rotation::Centred { centre, axes, channels, stepped } => {
                    let centre = rest.rotation.as_dquat().normalize() * rotation_from(centre.value());
                    if channels == [None; 3] {
                        plan.constant_rotations.push((joint, centre.as_quat().to_array()));
                    } else {
                        let axes = (axes.value() != DVec3::ZERO).then(|| rotation_from(axes.value()));
                        let (before, after) = (axes.map_or(centre, |axes| centre * axes), axes.map(DQuat::conjugate));
                        rotations.push(CentredRotation {
                            joint,
                            channels: allocator.allocate_all(channels)?,
                            before,
                            after,
                            stepped,
                        });
                    }
                }
                Rotation::Spinning { channels, stepped } => {
                    plan.quaternions.push(QuaternionRotation {
                        joint,
                        channels: allocator.allocate_all(channels.map(Some))?,
                        stepped,
                    });
                }
            }
            allocator.add_scalars(&mut plan.translations, joint, &tracks.translation, rest.translation.as_ref())?;
            allocator.add_scalars(&mut plan.scales, joint, &tracks.scale, rest.scale.as_ref())?;
        }
        for ((morph, &rest), slot) in tracks.morphs.iter().zip(&rest.morph_weights).zip(0..u16::MAX) {
            allocator.add_scalars(&mut plan.morphs, slot, morph, &[rest])?;
        }
        rotations.sort_by_key(|rotation| (rotation.stepped, rotation.after.is_some()));
        plan.rotations =
            rotations.chunk_by(|a, b| a.stepped == b.stepped).flat_map(|run| run.chunks(8)).map(batch).collect();
        plan.rotations.shrink_to_fit();
        plan.constant_rotations.shrink_to_fit();
        [&mut plan.translations, &mut plan.scales, &mut plan.morphs].into_iter().for_each(Vec::shrink_to_fit);
        Ok(Self { steps: allocator.steps, ..plan })
    }

    pub(super) fn targets(&self) -> Vec<(Target, Motion)> {
        let moving = |stepped| if stepped { Motion::Stepped } else { Motion::Linear };
        let rotation = |joint: u16, motion| (Target::Rotation { joint: joint.into() }, motion);
        let mut targets: Vec<_> =
            self.constant_rotations.iter().map(|&(joint, _)| rotation(joint, Motion::Constant)).collect();
        targets.extend(self.rotations.iter().flat_map(|t| t.joints.map(|joint| rotation(joint, moving(t.stepped)))));
        targets
            .extend(self.quaternions.iter().map(|quaternion| rotation(quaternion.joint, moving(quaternion.stepped))));
        let mut add = |scalars: &[Scalar], target: fn(usize) -> Target| {
            let motion = |s: &Scalar| if s.channel == ZERO { Motion::Constant } else { moving(s.stepped) };
            targets.extend(scalars.iter().map(|scalar| (target(scalar.index.into()), motion(scalar))));
        };
        add(&self.translations, |joint| Target::Translation { joint });
        add(&self.scales, |joint| Target::Scale { joint });
        add(&self.morphs, |slot| Target::MorphWeight { slot });
        // A vector moves if any of its components does.
        targets.sort_by_key(|&(target, motion)| (target, std::cmp::Reverse(motion)));
        targets.dedup_by_key(|&mut (target, _)| target);
        targets
    }
}

fn batch(rotations: &[CentredRotation]) -> RotationBatch {
    let lanes: [&CentredRotation; 8] = from_fn(|lane| &rotations[lane.min(rotations.len() - 1)]);
    let components = |rotations: [Quat; 8]| from_fn(|axis| rotations.map(|rotation| rotation.to_array()[axis]));
    let after = || Box::new(components(lanes.map(|rotation| rotation.after.unwrap_or_default().as_quat())));
    RotationBatch {
        joints: lanes.map(|rotation| rotation.joint),
        channels: from_fn(|axis| lanes.map(|rotation| rotation.channels[axis])),
        before: components(lanes.map(|rotation| rotation.before.as_quat())),
        after: rotations.iter().any(|rotation| rotation.after.is_some()).then(after),
        stepped: rotations[0].stepped,
    }
}
