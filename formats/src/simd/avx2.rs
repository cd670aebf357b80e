//! Eight joints at a time, or two columns of a matrix. A vector of two quaternions holds joints `n` and `n + 4`.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::offset_of;
use std::sync::LazyLock;

use glam::Affine3A;

use crate::Transform;

const _: () = assert!(offset_of!(Transform, translation) == 16 && offset_of!(Transform, scale) == 28);
const _: () = assert!(size_of::<Affine3A>() == 64 && offset_of!(Affine3A, translation) == 48);

/// Proof that the processor has AVX2, and the FMA and BMI instructions that came with it.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

impl Avx2 {
    #[inline]
    pub(crate) fn detect() -> Option<Self> {
        static HAS_ALL: LazyLock<bool> = LazyLock::new(|| {
            let has_bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && has_bits
        });
        HAS_ALL.then_some(Self(()))
    }

    /// For at least eight joints.
    pub(super) fn blend(self, own: &mut [Transform], other: &[Transform], weight: f32, mask: Option<&[f32]>) {
        // SAFETY: the processor has AVX2 and FMA.
        unsafe { blend(own, other, weight, mask) }
    }

    /// For at least eight joints, in increasing order.
    pub(super) fn to_matrices(self, joints: &[u16], transforms: &[Transform], matrices: &mut [Affine3A]) {
        // SAFETY: the processor has AVX2 and FMA.
        unsafe {
            if joints.len() == transforms.len() {
                to_matrices::<true>(joints, transforms, matrices)
            } else {
                to_matrices::<false>(joints, transforms, matrices)
            }
        }
    }

    pub(super) fn compose(self, links: &[[u16; 2]], matrices: &mut [Affine3A]) {
        // SAFETY: the processor has AVX2 and FMA.
        unsafe { compose(links, matrices) }
    }

    pub(super) fn bind(self, joints: &[u32], mesh_to_joint: &[Affine3A], to_model: &[Affine3A], out: &mut [Affine3A]) {
        // SAFETY: the processor has AVX2 and FMA.
        unsafe { bind(joints, mesh_to_joint, to_model, out) }
    }
}

/// Four of the ten numbers of each of two transforms, from number `FIRST` on.
#[target_feature(enable = "avx2,fma")]
#[inline]
fn numbers_of<const FIRST: usize>(low: &Transform, high: &Transform) -> __m256 {
    const { assert!(FIRST <= 6) };
    let [low, high] = [low, high].map(|it| std::ptr::from_ref(it).cast::<f32>());
    // SAFETY: a transform starts with ten numbers.
    unsafe { _mm256_loadu2_m128(high.add(FIRST), low.add(FIRST)) }
}

/// The dot product of each of eight pairs of quaternions.
#[target_feature(enable = "avx2,fma")]
#[inline]
fn dots(a: [__m256; 4], b: [__m256; 4]) -> __m256 {
    let first = _mm256_hadd_ps(_mm256_mul_ps(a[0], b[0]), _mm256_mul_ps(a[1], b[1]));
    _mm256_hadd_ps(first, _mm256_hadd_ps(_mm256_mul_ps(a[2], b[2]), _mm256_mul_ps(a[3], b[3])))
}

/// One number for each of eight joints, spread over that joint's quaternion.
#[target_feature(enable = "avx2,fma")]
#[inline]
fn spread(it: __m256) -> [__m256; 4] {
    [
        _mm256_permute_ps::<0>(it),
        _mm256_permute_ps::<0x55>(it),
        _mm256_permute_ps::<0xaa>(it),
        _mm256_permute_ps::<0xff>(it),
    ]
}

#[target_feature(enable = "avx2,fma")]
#[inline]
fn blend_eight<const IS_MASKED: bool>(own: &mut [Transform; 8], other: &[Transform; 8], weights: &[f32; 8]) {
    // SAFETY: the array has eight numbers.
    let weight = unsafe { _mm256_loadu_ps(weights.as_ptr()) };
    let (mut from, mut to) = ([weight; 4], [weight; 4]);
    for n in 0..4 {
        (from[n], to[n]) = (numbers_of::<0>(&own[n], &own[n + 4]), numbers_of::<0>(&other[n], &other[n + 4]));
    }
    let (dots, one) = (dots(from, to), _mm256_set1_ps(1.0));
    let (signs, kept) = (_mm256_and_ps(dots, _mm256_set1_ps(-0.0)), _mm256_sub_ps(one, weight));
    // The length of a lerp between unit quaternions follows from their dot product, so it can go into the weights.
    let both = _mm256_mul_ps(_mm256_add_ps(kept, kept), weight);
    let lengths = _mm256_sqrt_ps(_mm256_fmadd_ps(both, _mm256_xor_ps(dots, signs), _mm256_sub_ps(one, both)));
    let [kept, taken] =
        [spread(_mm256_div_ps(kept, lengths)), spread(_mm256_div_ps(_mm256_xor_ps(weight, signs), lengths))];
    for n in 0..4 {
        let both = _mm256_fmadd_ps(from[n], kept[n], _mm256_mul_ps(to[n], taken[n]));
        for (joint, rotation) in [(n, _mm256_castps256_ps128(both)), (n + 4, _mm256_extractf128_ps::<1>(both))] {
            if IS_MASKED && weights[joint] == 0.0 {
                continue;
            }
            let (own, other) = ((&raw mut own[joint]).cast::<f32>(), (&raw const other[joint]).cast::<f32>());
            let weight = _mm_set1_ps(weights[joint]);
            let lerp = |from, to| _mm_fmadd_ps(_mm_sub_ps(to, from), weight, from);
            // SAFETY: a transform starts with ten numbers. They go in three pieces, so that none spans two cache lines.
            unsafe {
                let last_two = |numbers: *const f32| _mm_castsi128_ps(_mm_loadu_si64(numbers.add(8).cast()));
                _mm_storeu_ps(own, rotation);
                _mm_storeu_ps(own.add(4), lerp(_mm_loadu_ps(own.add(4)), _mm_loadu_ps(other.add(4))));
                _mm_storeu_si64(own.add(8).cast(), _mm_castps_si128(lerp(last_two(own), last_two(other))));
            }
        }
    }
}

#[target_feature(enable = "avx2,fma")]
fn blend(own: &mut [Transform], other: &[Transform], weight: f32, mask: Option<&[f32]>) {
    let (count, weight) = (own.len(), super::finite_or_zero(weight));
    for done in (0..count).step_by(8).take_while(|_| weight != 0.0) {
        // The last batch overlaps the one before it, and gives the joints that are done no weight.
        let first = done.min(count - 8);
        let (Some(own), Some(other)) = (own[first..].first_chunk_mut(), other[first..].first_chunk()) else { return };
        if mask.is_none() && first == done {
            blend_eight::<false>(own, other, &[weight; 8]);
            continue;
        }
        let mut weights = *mask.and_then(|mask| mask[first..].first_chunk()).unwrap_or(&[1.0; 8]);
        for (lane, own) in weights.iter_mut().enumerate() {
            *own = if first + lane >= done { super::finite_or_zero(*own * weight) } else { 0.0 };
        }
        if weights != [0.0; 8] {
            blend_eight::<true>(own, other, &weights);
        }
    }
}

/// Transposes the low halves of four vectors, and the high halves.
#[target_feature(enable = "avx2,fma")]
#[inline]
fn transposed([a, b, c, d]: [__m256; 4]) -> [__m256; 4] {
    let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
    let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
    [
        _mm256_shuffle_ps::<0x44>(ab_low, cd_low),
        _mm256_shuffle_ps::<0xee>(ab_low, cd_low),
        _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
        _mm256_shuffle_ps::<0xee>(ab_high, cd_high),
    ]
}

#[target_feature(enable = "avx2,fma")]
fn to_matrices<const IS_ALL: bool>(joints: &[u16], transforms: &[Transform], matrices: &mut [Affine3A]) {
    let (matrices, one) = (&mut matrices[..transforms.len()], _mm256_set1_ps(1.0));
    let (add, sub, mul) = (|a, b| _mm256_add_ps(a, b), |a, b| _mm256_sub_ps(a, b), |a, b| _mm256_mul_ps(a, b));
    // The last batch overlaps the one before it.
    for batch in 0..joints.len().div_ceil(8) {
        let first = (8 * batch).min(joints.len() - 8);
        let window = if IS_ALL { first..first + 8 } else { 0..transforms.len() };
        let (joints, transforms, matrices) =
            (&joints[first..][..8], &transforms[window.clone()], &mut matrices[window]);
        let joint = |lane: usize| if IS_ALL { lane } else { joints[lane].into() };
        let (mut rotations, mut scales, mut translations) = ([one; 4], [one; 4], [one; 4]);
        for n in 0..4 {
            let (low, high) = (&transforms[joint(n)], &transforms[joint(n + 4)]);
            rotations[n] = numbers_of::<0>(low, high);
            (translations[n], scales[n]) = (numbers_of::<4>(low, high), numbers_of::<6>(low, high));
        }
        let ([x, y, z, w], [_, sx, sy, sz]) = (transposed(rotations), transposed(scales));
        let (x2, y2, z2) = (add(x, x), add(y, y), add(z, z));
        let (xx, xy, xz, yy, yz, zz) = (mul(x, x2), mul(x, y2), mul(x, z2), mul(y, y2), mul(y, z2), mul(z, z2));
        let (wx, wy, wz) = (mul(w, x2), mul(w, y2), mul(w, z2));
        let axis = |[x, y, z]: [__m256; 3], by| transposed([mul(x, by), mul(y, by), mul(z, by), mul(z, by)]);
        let x_axes = axis([sub(one, add(yy, zz)), add(xy, wz), sub(xz, wy)], sx);
        let y_axes = axis([sub(xy, wz), sub(one, add(xx, zz)), add(yz, wx)], sy);
        let z_axes = axis([add(xz, wy), sub(yz, wx), sub(one, add(xx, yy))], sz);
        for n in 0..4 {
            let (x, y, z, t) = (x_axes[n], y_axes[n], z_axes[n], translations[n]);
            let low = [_mm256_permute2f128_ps::<0x20>(x, y), _mm256_permute2f128_ps::<0x20>(z, t)];
            let high = [_mm256_permute2f128_ps::<0x31>(x, y), _mm256_permute2f128_ps::<0x31>(z, t)];
            store(low, &mut matrices[joint(n)]);
            store(high, &mut matrices[joint(n + 4)]);
        }
    }
}

#[target_feature(enable = "avx2,fma")]
#[inline]
fn store([first, second]: [__m256; 2], matrix: &mut Affine3A) {
    let numbers = std::ptr::from_mut(matrix).cast::<f32>();
    // SAFETY: a matrix is four columns of four numbers, of which the last may be anything.
    unsafe {
        _mm256_storeu_ps(numbers, first);
        _mm256_storeu_ps(numbers.add(8), second);
    }
}

/// Two columns in each vector.
#[target_feature(enable = "avx2,fma")]
#[inline]
fn product(left: &Affine3A, right: &Affine3A) -> [__m256; 2] {
    let (left, right) = (std::ptr::from_ref(left).cast::<f32>(), std::ptr::from_ref(right).cast::<f32>());
    // SAFETY: a matrix is four columns of four numbers.
    let (column, columns) = unsafe {
        let twice = |column: usize| _mm256_loadu2_m128(left.add(4 * column), left.add(4 * column));
        ([twice(0), twice(1), twice(2), twice(3)], [_mm256_loadu_ps(right), _mm256_loadu_ps(right.add(8))])
    };
    let ([x, y, z, _], translation) = (spread(columns[0]), _mm256_blend_ps::<0xf0>(_mm256_setzero_ps(), column[3]));
    let first = _mm256_fmadd_ps(column[2], z, _mm256_fmadd_ps(column[1], y, _mm256_mul_ps(column[0], x)));
    let [x, y, z, _] = spread(columns[1]);
    [first, _mm256_fmadd_ps(column[2], z, _mm256_fmadd_ps(column[1], y, _mm256_fmadd_ps(column[0], x, translation)))]
}

#[target_feature(enable = "avx2,fma")]
fn compose(links: &[[u16; 2]], matrices: &mut [Affine3A]) {
    for &[joint, parent] in links {
        let (joint, parent) = (usize::from(joint), usize::from(parent));
        store(product(&matrices[parent], &matrices[joint]), &mut matrices[joint]);
    }
}

#[target_feature(enable = "avx2,fma")]
fn bind(joints: &[u32], mesh_to_joint: &[Affine3A], joint_to_model: &[Affine3A], out: &mut [Affine3A]) {
    for ((out, &joint), mesh_to_joint) in out.iter_mut().zip(joints).zip(mesh_to_joint) {
        store(product(joint_to_model.get(joint as usize).unwrap_or(&Affine3A::IDENTITY), mesh_to_joint), out);
    }
}
