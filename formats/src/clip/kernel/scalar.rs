//! One lane, in safe and plain code: the reference for the vector paths.

use glam::Quat;

use super::{Clip, Lanes, OVERREAD, Pair, Task, Transform};

#[inline(never)]
pub(super) fn run<T: Task>(task: T, clip: &Clip, frame: usize, fraction: f32) -> T::Output {
    task.run::<f32>(clip, frame, fraction)
}

/// Eight signed numbers of any width up to 32.
#[cold]
pub(super) fn unpack_scalar(bytes: &[u8; OVERREAD], width: usize) -> [f32; 8] {
    std::array::from_fn(|lane| f32::unpack_wide(bytes, width, lane))
}

impl Lanes for f32 {
    const COUNT: usize = 1;

    fn splat(number: f32) -> Self {
        number
    }

    fn load(numbers: &[f32]) -> Self {
        numbers[0]
    }

    fn sqrt(self) -> Self {
        self.sqrt()
    }

    fn window<'a>(location: &super::FrameLocation<'a>, at: usize) -> &'a [u8; OVERREAD] {
        &location.bytes[at..at + OVERREAD].as_chunks().0[0]
    }

    fn unpack(bytes: &[u8; OVERREAD], width: usize, lane: usize) -> Self {
        Self::unpack_wide(bytes, width, lane)
    }

    fn unpack_wide(bytes: &[u8; OVERREAD], width: usize, lane: usize) -> Self {
        let (start, values) = (lane * width, 1_u64 << width);
        let bits = u64::from_le_bytes(*bytes[start / 8..].first_chunk().unwrap_or(&[0; 8])) >> (start % 8);
        (bits.wrapping_add(values / 2) & (values - 1)).wrapping_sub(values / 2) as i32 as f32
    }

    fn store_pairs(values: [Self; 2], pairs: &mut [Pair]) {
        pairs[0] = values;
    }

    fn gather_pairs(pairs: &[Pair], slots: &[u16]) -> [Self; 2] {
        pairs[usize::from(slots[0])]
    }

    fn scatter_rotations(xyzw: [Self; 4], joints: &[u16], pose: &mut [Transform]) {
        pose[usize::from(joints[0])].rotation = Quat::from_array(xyzw);
    }
}
