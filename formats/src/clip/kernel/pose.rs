//! Samples a pose.

use super::channels::Cursor;
use super::{Lanes, Pair, Task, rotations};
use crate::clip::tables::{BATCH, Field, Lists, Scalar};
use crate::simd::prefetch;
use crate::{Clip, Pose, Subset, Transform};

pub(in crate::clip) struct WholePose<'a>(pub(in crate::clip) &'a mut Pose);
pub(in crate::clip) struct SomeJoints<'a>(pub(in crate::clip) &'a Subset, pub(in crate::clip) &'a mut Pose);

impl Task for WholePose<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, clip: &Clip, frame: usize, fraction: f32) {
        sample::<L>(clip, frame, fraction, None, self.0);
    }
}

impl Task for SomeJoints<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, clip: &Clip, frame: usize, fraction: f32) {
        let Self(subset, pose) = self;
        sample::<L>(clip, frame, fraction, Some(&subset.is_member), pose);
        for &joint in &subset.others {
            pose.joint_to_parent[usize::from(joint)] = clip.rest.joint_to_parent[usize::from(joint)];
        }
    }
}

/// Joints that are not `wanted` may be left with any transform.
#[inline(always)]
fn sample<L: Lanes>(clip: &Clip, frame: usize, fraction: f32, wanted: Option<&[bool]>, pose: &mut Pose) {
    let Pose { joint_to_parent, morph_weights, workspace } = pose;
    // The rest pose is copied while the tables and the block are on their way.
    prefetch(clip.tables.bytes(), 0..clip.tables.bytes().len());
    let guess = clip.blocks.prefetch_guess(frame);
    joint_to_parent.copy_from_slice(&clip.rest.joint_to_parent);
    let lists = &clip.tables.lists();
    clip.blocks.prefetch_remainder(frame, guess, lists.block_starts);
    if !morph_weights.is_empty() {
        morph_weights.copy_from_slice(&clip.rest.morph_weights);
    }

    let groups = wanted.map_or(u64::MAX, |wanted| wanted_groups(lists, wanted));
    let pairs = workspace[8..][..8 * lists.steps.len()].as_chunks_mut().0;
    if let Some(cursor) = Cursor::new(clip, lists, frame) {
        let is_split = fraction > 0.0 && cursor.is_on_last_frame();
        decode::<L, false>(cursor, lists, groups, pairs);
        if is_split && let Some(next) = Cursor::new(clip, lists, frame + 1) {
            decode::<L, true>(next, lists, groups, pairs);
        }
    }

    for first in batches::<L>(lists.joints.len()) {
        if !has_wanted(&lists.joints[first..][..L::COUNT], wanted) {
            continue;
        }
        let [x, y, z] = lists.slots;
        let channels = [
            L::gather_pairs(workspace, &x[first..][..L::COUNT]),
            L::gather_pairs(workspace, &y[first..][..L::COUNT]),
            L::gather_pairs(workspace, &z[first..][..L::COUNT]),
        ];
        let rotations = rotations::animated(lists, first, channels, fraction);
        L::scatter_rotations(rotations, &lists.joints[first..], joint_to_parent);
    }
    let joints = lists.constant_joints;
    for first in batches::<L>(joints.len()) {
        if has_wanted(&joints[first..][..L::COUNT], wanted) {
            L::scatter_rotations(rotations::constant(lists, first), &joints[first..], joint_to_parent);
        }
    }

    // These are too rare or too cheap to be worth SIMD.
    for spin in lists.spins {
        let xyzw = spin.slots.map(|slot| between(workspace[usize::from(slot)], spin.stepped != 0, fraction));
        joint_to_parent[usize::from(spin.joint)].rotation = rotations::spinning(xyzw);
    }
    for scalar in lists.scalars {
        let value = scalar.base + between(workspace[usize::from(scalar.slot)], scalar.stepped != 0, fraction);
        match scalar.joint() {
            Some(joint) => set_component(&mut joint_to_parent[joint], scalar, value),
            None => morph_weights[usize::from(scalar.index)] = value,
        }
    }
}

/// The first of each run of lanes in a list that is empty, or at least a [`BATCH`] long.
#[inline(always)]
fn batches<L: Lanes>(count: usize) -> impl Iterator<Item = usize> {
    debug_assert!(count == 0 || count >= BATCH);
    (0..count.div_ceil(L::COUNT)).map(move |batch| (batch * L::COUNT).min(count - L::COUNT))
}

#[inline(always)]
fn has_wanted(joints: &[u16], wanted: Option<&[bool]>) -> bool {
    let Some(wanted) = wanted else { return true };
    joints.iter().any(|&joint| wanted[usize::from(joint)])
}

/// A group's bit in a set of them. Those beyond the last bit share it.
#[inline(always)]
fn bit_of(group: usize) -> u64 {
    1 << group.min(63)
}

#[inline(always)]
fn wanted_groups(lists: &Lists, wanted: &[bool]) -> u64 {
    let bit = |slot: u16| u64::from(slot >= 8) * bit_of(usize::from(slot / 8).wrapping_sub(1));
    let ([x, y, z], mut groups) = (lists.slots, 0);
    for (((&joint, &x), &y), &z) in lists.joints.iter().zip(x).zip(y).zip(z) {
        if wanted[usize::from(joint)] {
            groups |= bit(x) | bit(y) | bit(z);
        }
    }
    let spins = lists.spins.iter().filter(|spin| wanted[usize::from(spin.joint)]).flat_map(|spin| spin.slots);
    let scalars = lists.scalars.iter().filter(|it| it.joint().is_none_or(|joint| wanted[joint])).map(|it| it.slot);
    spins.chain(scalars).fold(groups, |groups, slot| groups | bit(slot))
}

#[inline(always)]
fn decode<L: Lanes, const AS_SECOND: bool>(mut cursor: Cursor, lists: &Lists, groups: u64, pairs: &mut [[Pair; 8]]) {
    for (group, (steps, pairs)) in lists.steps.iter().zip(pairs).enumerate() {
        if groups & bit_of(group) != 0 {
            cursor.decode::<L, AS_SECOND>(steps, pairs);
        } else {
            cursor.skip::<L>();
        }
    }
}

#[inline(always)]
pub(super) fn between([from, to]: Pair, is_stepped: bool, fraction: f32) -> f32 {
    from + (to - from) * [fraction, 0.0][usize::from(is_stepped)]
}

#[inline(always)]
pub(super) fn set_component(transform: &mut Transform, scalar: &Scalar, value: f32) {
    let vector = if scalar.component < Field::Scale as u8 { &mut transform.translation } else { &mut transform.scale };
    vector.as_mut()[usize::from(scalar.component % 4)] = value;
}
