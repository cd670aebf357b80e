//! A clip's tracks, rearranged at load into the lists that the sampler runs through.

use std::array::from_fn;

use glam::{DQuat, DVec3, Quat};

use super::encoding::{Channel, Rotation, Tracks, Vector, rotation_from, step_size};
use super::{Motion, Target};
use crate::error::{Error, Result};
use crate::rig::Rest;

/// The place among a pose's channels that always holds zero. The groups follow, from place 8.
const ZERO: u16 = 0;

/// Eight rotations, a lane each. A short group repeats its last.
#[derive(Clone, Debug)]
pub(super) struct Turns {
    pub(super) joints: [u16; 8],
    pub(super) channels: [[u16; 8]; 3],
    pub(super) before: [[f32; 8]; 4],
    pub(super) after: Option<Box<[[f32; 8]; 4]>>,
    pub(super) stepped: bool,
}

struct Turn {
    joint: u16,
    channels: [u16; 3],
    before: DQuat,
    after: Option<DQuat>,
    stepped: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Spin {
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
    pub(super) held: Vec<(u16, [f32; 4])>,
    pub(super) turns: Vec<Turns>,
    pub(super) spins: Vec<Spin>,
    pub(super) translations: Vec<Scalar>,
    pub(super) scales: Vec<Scalar>,
    pub(super) morphs: Vec<Scalar>,
}

/// Gives each channel the next free lane of its group.
struct Seating {
    steps: Vec<[f32; 8]>,
    taken: Vec<u8>,
}

impl Seating {
    fn seat(&mut self, channel: Option<Channel>) -> Result<u16> {
        let Some(Channel { group, step }) = channel else { return Ok(ZERO) };
        let taken = self.taken.get_mut(usize::from(group)).filter(|taken| **taken < 8);
        let taken = taken.ok_or(Error::Malformed("a channel's group is full or does not exist"))?;
        let lane = std::mem::replace(taken, *taken + 1);
        self.steps[usize::from(group)][usize::from(lane)] = step_size(step);
        Ok(8 * (group + 1) + u16::from(lane))
    }

    fn seat_all<const N: usize>(&mut self, channels: [Option<Channel>; N]) -> Result<[u16; N]> {
        let mut places = [ZERO; N];
        for (place, channel) in places.iter_mut().zip(channels) {
            *place = self.seat(channel)?;
        }
        Ok(places)
    }

    fn add_scalars(&mut self, list: &mut Vec<Scalar>, index: u16, vector: &Vector, rest: &[f32]) -> Result<()> {
        let (places, offset) = (self.seat_all(vector.channels)?, vector.offset.value());
        for (axis, &rest) in rest.iter().enumerate() {
            let channel = places[if vector.uniform { 0 } else { axis }];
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
        let mut seating = Seating { steps: vec![[0.0; 8]; groups], taken: vec![0; groups] };
        let (mut plan, mut turns) = (Self::default(), Vec::new());
        for ((tracks, rest), joint) in tracks.joints.iter().zip(&rest.joint_to_parent).zip(0..u16::MAX) {
            match tracks.rotation {
                Rotation::Rest => {}
                Rotation::Centred { centre, axes, channels, stepped } => {
                    let centre = rest.rotation.as_dquat().normalize() * rotation_from(centre.value());
                    if channels == [None; 3] {
                        plan.held.push((joint, centre.as_quat().to_array()));
                    } else {
                        let axes = (axes.value() != DVec3::ZERO).then(|| rotation_from(axes.value()));
                        let (before, after) = (axes.map_or(centre, |axes| centre * axes), axes.map(DQuat::conjugate));
                        turns.push(Turn { joint, channels: seating.seat_all(channels)?, before, after, stepped });
                    }
                }
                Rotation::Spinning { channels, stepped } => {
                    plan.spins.push(Spin { joint, channels: seating.seat_all(channels.map(Some))?, stepped });
                }
            }
            seating.add_scalars(&mut plan.translations, joint, &tracks.translation, rest.translation.as_ref())?;
            seating.add_scalars(&mut plan.scales, joint, &tracks.scale, rest.scale.as_ref())?;
        }
        for ((morph, &rest), slot) in tracks.morphs.iter().zip(&rest.morph_weights).zip(0..u16::MAX) {
            seating.add_scalars(&mut plan.morphs, slot, morph, &[rest])?;
        }
        turns.sort_by_key(|turn| (turn.stepped, turn.after.is_some()));
        plan.turns =
            turns.chunk_by(|a, b| a.stepped == b.stepped).flat_map(|run| run.chunks(8)).map(side_by_side).collect();
        plan.turns.shrink_to_fit();
        plan.held.shrink_to_fit();
        [&mut plan.translations, &mut plan.scales, &mut plan.morphs].into_iter().for_each(Vec::shrink_to_fit);
        Ok(Self { steps: seating.steps, ..plan })
    }

    pub(super) fn targets(&self) -> Vec<(Target, Motion)> {
        let moving = |stepped| if stepped { Motion::Stepped } else { Motion::Linear };
        let rotation = |joint: u16, motion| (Target::Rotation { joint: joint.into() }, motion);
        let mut targets: Vec<_> = self.held.iter().map(|&(joint, _)| rotation(joint, Motion::Constant)).collect();
        targets.extend(self.turns.iter().flat_map(|t| t.joints.map(|joint| rotation(joint, moving(t.stepped)))));
        targets.extend(self.spins.iter().map(|spin| rotation(spin.joint, moving(spin.stepped))));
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

fn side_by_side(turns: &[Turn]) -> Turns {
    let lanes: [&Turn; 8] = from_fn(|lane| &turns[lane.min(turns.len() - 1)]);
    let components = |rotations: [Quat; 8]| from_fn(|axis| rotations.map(|rotation| rotation.to_array()[axis]));
    let after = || Box::new(components(lanes.map(|turn| turn.after.unwrap_or_default().as_quat())));
    Turns {
        joints: lanes.map(|turn| turn.joint),
        channels: from_fn(|axis| lanes.map(|turn| turn.channels[axis])),
        before: components(lanes.map(|turn| turn.before.as_quat())),
        after: turns.iter().any(|turn| turn.after.is_some()).then(after),
        stepped: turns[0].stepped,
    }
}
