//! What the sampler runs through, in one small allocation: a cold clip waits for memory once, and not for each list.

use bytemuck::{Pod, Zeroable, cast_slice};

use super::plan::{Centred, Plan};
use super::{Motion, Target};

/// The slot among a pose's channels that always holds zero. The groups follow, from slot 8.
pub(super) const ZERO: u16 = 0;
/// Rotations are decoded this many at a time. The last batch overlaps the one before it, so only a shorter list is padded.
pub(super) const BATCH: usize = 8;

/// The [`Scalar::component`] of each kind's first number.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Translation = 0,
    Scale = 4,
    MorphWeight = 8,
}

/// One component of a translation or scale, or one morph weight.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(2))]
pub(super) struct Scalar {
    pub(super) base: f32,
    /// A joint, or a morph slot.
    pub(super) index: u16,
    pub(super) slot: u16,
    /// A [`Field`], plus the axis.
    pub(super) component: u8,
    pub(super) stepped: u8,
}

impl Scalar {
    #[inline(always)]
    pub(super) fn joint(&self) -> Option<usize> {
        (self.component < Field::MorphWeight as u8).then_some(self.index.into())
    }
}

/// A rotation that is stored as a whole quaternion.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Spin {
    pub(super) joint: u16,
    pub(super) slots: [u16; 4],
    pub(super) stepped: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Tables {
    /// The lists of [`Lists`], in its order.
    words: Box<[u32]>,
    scalars: u32,
    rotations: u16,
    constants: u16,
    spins: u16,
    groups: u16,
    /// How many of the first rotations are stepped, and how many have an `after`.
    stepped: u16,
    with_after: u16,
}

/// Vectors are stored as all their x, then all their y, then all their z.
pub(super) struct Lists<'a> {
    /// It runs on into `before`, so that a whole batch can be loaded from any of its entries.
    pub(super) after: &'a [f32],
    pub(super) before: [&'a [f32]; 3],
    pub(super) constants: [&'a [f32]; 3],
    pub(super) joints: &'a [u16],
    pub(super) slots: [&'a [u16]; 3],
    pub(super) constant_joints: &'a [u16],
    pub(super) scalars: &'a [Scalar],
    pub(super) spins: &'a [Spin],
    pub(super) steps: &'a [[u8; 8]],
    /// Where each block starts, and where the last ends.
    pub(super) block_starts: &'a [[u8; 4]],
    pub(super) stepped: usize,
    pub(super) with_after: usize,
}

impl Tables {
    pub(super) fn new(mut plan: Plan, block_starts: &[u32]) -> Self {
        for list in [&mut plan.rotations, &mut plan.constants] {
            list.last().copied().into_iter().for_each(|last| list.resize(list.len().max(BATCH), last));
        }
        let Plan { steps, rotations, constants, spins, scalars, .. } = &plan;
        let with_after = rotations.iter().rposition(|it| it.after.is_some()).map_or(0, |last| last + 1);
        fn by_axis<T: Pod>(list: &[Centred], vector: impl Fn(&Centred) -> [T; 3]) -> Vec<u8> {
            let all = [0, 1, 2].map(|axis| Vec::from_iter(list.iter().map(|it| vector(it)[axis])));
            cast_slice(&all.concat()).to_vec()
        }
        let joints = |list: &[Centred]| Vec::from_iter(list.iter().flat_map(|it| it.joint.to_ne_bytes()));
        let bytes = [
            &by_axis(&rotations[..with_after], |it| it.after.unwrap_or_default())[..],
            &by_axis(rotations, |it| it.before),
            &by_axis(constants, |it| it.before),
            &joints(rotations),
            &by_axis(rotations, |it| it.slots),
            &joints(constants),
            cast_slice(scalars),
            cast_slice(spins),
            steps.as_flattened(),
            cast_slice(block_starts),
        ]
        .concat();
        let mut words: Box<[u32]> = vec![0; bytes.len().div_ceil(4)].into();
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
        Self {
            words,
            scalars: scalars.len() as u32,
            rotations: rotations.len() as u16,
            constants: constants.len() as u16,
            spins: spins.len() as u16,
            groups: steps.len() as u16,
            stepped: rotations.iter().filter(|it| it.stepped).count() as u16,
            with_after: with_after as u16,
        }
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> &[u8] {
        cast_slice(&self.words)
    }

    #[inline(always)]
    pub(super) fn lists(&self) -> Lists<'_> {
        #[inline(always)]
        fn thirds<T>(all: &[T], count: usize) -> [&[T]; 3] {
            [&all[..count], &all[count..][..count], &all[2 * count..][..count]]
        }
        let (rotations, constants) = (usize::from(self.rotations), usize::from(self.constants));
        let (with_after, spins, scalars) =
            (usize::from(self.with_after), usize::from(self.spins), self.scalars as usize);
        let (floats, rest) = self.words.split_at(3 * (with_after + rotations + constants));
        let floats: &[f32] = cast_slice(floats);
        let (numbers, rest) = cast_slice::<_, u16>(rest).split_at(4 * rotations + constants);
        let (scalars, rest) = rest.split_at(scalars * size_of::<Scalar>() / 2);
        let (spins, rest) = rest.split_at(spins * size_of::<Spin>() / 2);
        let (steps, rest) = cast_slice::<_, u8>(rest).split_at(8 * usize::from(self.groups));
        Lists {
            after: floats,
            before: thirds(&floats[3 * with_after..], rotations),
            constants: thirds(&floats[3 * (with_after + rotations)..], constants),
            joints: &numbers[..rotations],
            slots: thirds(&numbers[rotations..], rotations),
            constant_joints: &numbers[4 * rotations..],
            scalars: cast_slice(scalars),
            spins: cast_slice(spins),
            steps: steps.as_chunks().0,
            block_starts: rest.as_chunks().0,
            stepped: self.stepped.into(),
            with_after,
        }
    }

    pub(super) fn targets(&self) -> Vec<(Target, Motion)> {
        let (lists, moving) = (self.lists(), |stepped| if stepped { Motion::Stepped } else { Motion::Linear });
        let rotation = |joint: u16, motion| (Target::Rotation { joint: joint.into() }, motion);
        let mut targets: Vec<_> = lists.constant_joints.iter().map(|&it| rotation(it, Motion::Constant)).collect();
        targets.extend(lists.joints.iter().zip(0..).map(|(&joint, at)| rotation(joint, moving(at < lists.stepped))));
        targets.extend(lists.spins.iter().map(|spin| rotation(spin.joint, moving(spin.stepped != 0))));
        targets.extend(lists.scalars.iter().map(|&scalar| {
            let target = match scalar.joint() {
                Some(joint) if scalar.component < Field::Scale as u8 => Target::Translation { joint },
                Some(joint) => Target::Scale { joint },
                None => Target::MorphWeight { slot: scalar.index.into() },
            };
            (target, if scalar.slot == ZERO { Motion::Constant } else { moving(scalar.stepped != 0) })
        }));
        // A vector moves if any of its components does.
        targets.sort_by_key(|&(target, motion)| (target, std::cmp::Reverse(motion)));
        targets.dedup_by_key(|&mut (target, _)| target);
        targets
    }
}
