//! Samples one joint, from only the groups that hold its channels.

use glam::Quat;

use super::channels::Cursor;
use super::pose::{between, set_component};
use super::{Lanes, Pair, Task, rotations};
use crate::clip::tables::{Lists, ZERO};
use crate::{Clip, Transform};

/// A spinning rotation's four, and three each for the translation and the scale.
const MAX_CHANNELS: usize = 10;

pub(in crate::clip) struct OneJoint(pub(in crate::clip) usize);

impl Task for OneJoint {
    type Output = Transform;

    #[inline(always)]
    fn run<L: Lanes>(self, clip: &Clip, frame: usize, fraction: f32) -> Transform {
        let (lists, mut transform, joint) = (&clip.tables.lists(), clip.rest.joint_to_parent[self.0], self.0 as u16);
        let rotation = position(lists.joints, joint);
        let spin = lists.spins.iter().find(|spin| spin.joint == joint);
        let scalars = &lists.scalars[lists.scalars.partition_point(|it| it.joint().is_some_and(|it| it < self.0))..];
        let scalars = &scalars[..scalars.iter().take_while(|it| it.joint() == Some(self.0)).count()];

        let mut slots = [ZERO; MAX_CHANNELS];
        match (rotation, spin) {
            (Some(at), _) => slots[..3].copy_from_slice(&[lists.slots[0][at], lists.slots[1][at], lists.slots[2][at]]),
            (None, Some(spin)) => slots[..4].copy_from_slice(&spin.slots),
            (None, None) => {
                if let Some(at) = position(lists.constant_joints, joint) {
                    transform.rotation = Quat::from_array(rotations::constant(lists, at));
                }
                if scalars.is_empty() {
                    return transform;
                }
            }
        }
        slots[4..].iter_mut().zip(scalars).for_each(|(slot, scalar)| *slot = scalar.slot);

        let (slots, mut pairs) = (&slots[..4 + scalars.len()], [[0.0; 2]; MAX_CHANNELS]);
        if let Some(cursor) = Cursor::new(clip, lists, frame) {
            let is_split = fraction > 0.0 && cursor.is_on_last_frame();
            decode::<L, false>(cursor, lists, slots, &mut pairs);
            if is_split && let Some(next) = Cursor::new(clip, lists, frame + 1) {
                decode::<L, true>(next, lists, slots, &mut pairs);
            }
        }
        if let Some(at) = rotation {
            transform.rotation =
                Quat::from_array(rotations::animated(lists, at, [pairs[0], pairs[1], pairs[2]], fraction));
        } else if let Some(spin) = spin {
            transform.rotation =
                rotations::spinning([0, 1, 2, 3].map(|it| between(pairs[it], spin.stepped != 0, fraction)));
        }
        for (scalar, &pair) in scalars.iter().zip(&pairs[4..]) {
            set_component(&mut transform, scalar, scalar.base + between(pair, scalar.stepped != 0, fraction));
        }
        transform
    }
}

#[inline(always)]
fn position(joints: &[u16], joint: u16) -> Option<usize> {
    joints.iter().position(|&other| other == joint)
}

/// Finds the values of some slots. With `AS_SECOND`, the block's first frame becomes the second of each pair.
#[inline(always)]
fn decode<L: Lanes, const AS_SECOND: bool>(mut cursor: Cursor, lists: &Lists, slots: &[u16], pairs: &mut [Pair]) {
    let group_of = |slot: u16| usize::from(slot / 8).wrapping_sub(1);
    let mut next = 0;
    loop {
        // The zero slot, and groups that are done, wrap round to beyond every group.
        let ahead = slots.iter().map(|&slot| group_of(slot).wrapping_sub(next)).fold(usize::MAX, usize::min);
        let Some(steps) = lists.steps[next..].get(ahead) else { return };
        (0..ahead).for_each(|_| cursor.skip::<L>());
        let mut group = [[0.0; 2]; 8];
        cursor.decode::<L, false>(steps, &mut group);
        for (&slot, pair) in slots.iter().zip(&mut *pairs) {
            let own = group[usize::from(slot % 8)];
            let found = if AS_SECOND { [pair[0], own[0]] } else { own };
            *pair = std::hint::select_unpredictable(group_of(slot) == next + ahead, found, *pair);
        }
        next += ahead + 1;
    }
}
