//! The loops over every joint that a frame runs after sampling, with AVX2 where the processor has it.
//!
//! The two paths agree to within rounding.

#[cfg(target_arch = "x86_64")]
mod avx2;

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
pub(crate) use avx2::Avx2;
use glam::Affine3A;

use crate::Transform;

const CACHE_LINE_BYTES: usize = 64;
/// More requests than this would only queue. The processor's own prefetcher finds the rest.
const MAX_PREFETCHED_BYTES: usize = 32 * CACHE_LINE_BYTES;

/// Starts loading some of a slice into the cache.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn prefetch(bytes: &[u8], range: Range<usize>) {
    if range.is_empty() {
        return;
    }
    // A range that starts within a line may reach into one more than its length suggests.
    let into_line = bytes.as_ptr().addr().wrapping_add(range.start) % CACHE_LINE_BYTES;
    let (mut at, end) = (range.start, range.end.min(range.start + MAX_PREFETCHED_BYTES) + into_line);
    while at < end {
        let _address = bytes.as_ptr().wrapping_add(at);
        // SAFETY: a prefetch reads nothing, and never faults.
        #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
        }
        // SAFETY: the same.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
        }
        at += CACHE_LINE_BYTES;
    }
}

/// Moves each transform towards another, by `weight` times its entry of the mask. A weight of 0 changes nothing.
pub(crate) fn blend(own: &mut [Transform], other: &[Transform], weight: f32, mask: Option<&[f32]>) {
    let (other, mask) = (&other[..own.len()], mask.map(|mask| &mask[..own.len()]));
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect().filter(|_| own.len() >= 8) {
        return avx2.blend(own, other, weight, mask);
    }
    for (joint, (own, other)) in own.iter_mut().zip(other).enumerate() {
        let weight = finite_or_zero(weight * mask.map_or(1.0, |mask| mask[joint]));
        if weight != 0.0 {
            own.translation = own.translation.lerp(other.translation, weight);
            own.rotation = own.rotation.lerp(other.rotation, weight);
            own.scale = own.scale.lerp(other.scale, weight);
        }
    }
}

#[inline]
pub(crate) fn finite_or_zero(number: f32) -> f32 {
    if number.is_finite() { number } else { 0.0 }
}

/// Sets the matrices of some joints to their local transforms.
pub(crate) fn to_matrices(joints: &[u16], transforms: &[Transform], matrices: &mut [Affine3A]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect().filter(|_| joints.len() >= 8) {
        return avx2.to_matrices(joints, transforms, matrices);
    }
    joints.iter().for_each(|&joint| matrices[usize::from(joint)] = transforms[usize::from(joint)].to_affine());
}

/// For each joint and its parent in turn, multiplies the joint's matrix by the parent's.
pub(crate) fn compose(links: &[[u16; 2]], matrices: &mut [Affine3A]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect() {
        return avx2.compose(links, matrices);
    }
    for &[joint, parent] in links {
        matrices[usize::from(joint)] = matrices[usize::from(parent)] * matrices[usize::from(joint)];
    }
}

/// Multiplies each inverse bind matrix by its joint's. A joint that does not exist has the identity.
pub(crate) fn bind(joints: &[u32], mesh_to_joint: &[Affine3A], joint_to_model: &[Affine3A], out: &mut [Affine3A]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Avx2::detect() {
        return avx2.bind(joints, mesh_to_joint, joint_to_model, out);
    }
    for ((out, &joint), mesh_to_joint) in out.iter_mut().zip(joints).zip(mesh_to_joint) {
        *out = *joint_to_model.get(joint as usize).unwrap_or(&Affine3A::IDENTITY) * *mesh_to_joint;
    }
}
