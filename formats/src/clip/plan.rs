//! Resolves a clip's tracks against its rig, into the lists that its [`Tables`] are made of.

use glam::{DQuat, DVec3};

use super::encoding::{Channel, Rotation, Tracks, Vector, parameters_of, rotation_from};
use super::tables::{Field, Scalar, Spin, ZERO};
use crate::Rig;
use crate::error::{Error, Result};

/// `before * channels * after`. The constants are stereographic parameters, as the channels are.
#[derive(Clone, Copy, Default)]
pub(super) struct Centred {
    pub(super) joint: u16,
    pub(super) slots: [u16; 3],
    pub(super) before: [f32; 3],
    pub(super) after: Option<[f32; 3]>,
    pub(super) stepped: bool,
}

#[derive(Default)]
pub(super) struct Plan {
    /// For each group, the step code of each lane.
    pub(super) steps: Vec<[u8; 8]>,
    /// Those that are stepped come first, and then those that have an `after`.
    pub(super) rotations: Vec<Centred>,
    pub(super) constants: Vec<Centred>,
    pub(super) spins: Vec<Spin>,
    /// In the order of their joints, and then of their morph slots.
    pub(super) scalars: Vec<Scalar>,
    /// For each group, how many of its lanes have a channel.
    taken: Vec<u8>,
}

impl Plan {
    pub(super) fn new(tracks: &Tracks, rig: &Rig, groups: usize) -> Result<Self> {
        let mut plan = Self { steps: vec![[0; 8]; groups], taken: vec![0; groups], ..Self::default() };
        for ((tracks, rest), joint) in tracks.joints.iter().zip(&rig.rest.joint_to_parent).zip(0..u16::MAX) {
            plan.add_rotation(joint, tracks.rotation, rest.rotation.as_dquat().normalize())?;
            plan.add_scalars(joint, Field::Translation, &tracks.translation, rest.translation.as_ref())?;
            plan.add_scalars(joint, Field::Scale, &tracks.scale, rest.scale.as_ref())?;
        }
        for ((morph, &rest), slot) in tracks.morphs.iter().zip(&rig.rest.morph_weights).zip(0..u16::MAX) {
            plan.add_scalars(slot, Field::MorphWeight, morph, &[rest])?;
        }
        // Deep joints go together, since a subset leaves those out.
        plan.rotations.sort_by_key(|it| (!it.stepped, it.after.is_none(), rig.hierarchy.depth(it.joint.into())));
        Ok(plan)
    }

    fn add_rotation(&mut self, joint: u16, rotation: Rotation, rest: DQuat) -> Result<()> {
        match rotation {
            Rotation::Rest => {}
            Rotation::Centred { centre, channels: [None, None, None], .. } => {
                let before = parameters(rest * rotation_from(centre.value()));
                self.constants.push(Centred { joint, before, ..Centred::default() });
            }
            Rotation::Centred { centre, axes, channels, stepped } => {
                let (slots, turn) = (self.slots(channels)?, rotation_from(axes.value()));
                let before = parameters(rest * rotation_from(centre.value()) * turn);
                let after = (axes.value() != DVec3::ZERO).then(|| parameters(turn.conjugate()));
                self.rotations.push(Centred { joint, slots, before, after, stepped });
            }
            Rotation::Spinning { channels, stepped } => {
                let slots = self.slots(channels.map(Some))?;
                self.spins.push(Spin { joint, slots, stepped: stepped.into() });
            }
        }
        Ok(())
    }

    fn add_scalars(&mut self, index: u16, field: Field, vector: &Vector, rest: &[f32]) -> Result<()> {
        let (slots, offset) = (self.slots(vector.channels)?, vector.offset.value());
        for (axis, &rest) in rest.iter().enumerate() {
            let (slot, base) = (slots[if vector.uniform { 0 } else { axis }], (f64::from(rest) + offset[axis]) as f32);
            if slot != ZERO || offset[axis] != 0.0 {
                let (component, stepped) = (field as u8 + axis as u8, vector.stepped.into());
                self.scalars.push(Scalar { base, index, slot, component, stepped });
            }
        }
        Ok(())
    }

    /// Gives each channel the next free lane of its group.
    fn slots<const N: usize>(&mut self, channels: [Option<Channel>; N]) -> Result<[u16; N]> {
        let mut slots = [ZERO; N];
        for (slot, channel) in slots.iter_mut().zip(channels) {
            let Some(Channel { group, step }) = channel else { continue };
            let taken = self.taken.get_mut(usize::from(group)).filter(|taken| **taken < 8);
            let taken = taken.ok_or(Error::Malformed("a channel's group is full or does not exist"))?;
            let lane = std::mem::replace(taken, *taken + 1);
            self.steps[usize::from(group)][usize::from(lane)] = step;
            *slot = 8 * (group + 1) + u16::from(lane);
        }
        Ok(slots)
    }
}

/// Of the quaternion or its negative, whichever keeps them within the unit ball, where they are most precise.
fn parameters(rotation: DQuat) -> [f32; 3] {
    parameters_of(rotation * 1_f64.copysign(rotation.w)).as_vec3().to_array()
}
