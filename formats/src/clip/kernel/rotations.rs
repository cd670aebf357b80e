//! Turns channels into rotations. Quaternions are left at any length until the end.

use glam::{Quat, Vec4};

use super::Lanes;
use crate::clip::tables::Lists;

/// The rotations from `first` on: each frame's from its stereographic parameters, and an nlerp between the two.
#[inline(always)]
pub(super) fn animated<L: Lanes>(lists: &Lists, first: usize, channels: [[L; 2]; 3], fraction: f32) -> [L; 4] {
    let ([[x0, x1], [y0, y1], [z0, z1]], one) = (channels, L::splat(1.0));
    let fraction = L::splat(fraction) * (one - ones_before::<L>(lists.stepped, first));
    let (square0, square1) = (x0 * x0 + y0 * y0 + z0 * z0, x1 * x1 + y1 * y1 + z1 * z1);
    // Each frame's quaternion is weighted by the other's length, which spares a division.
    let (weight0, weight1) = ((one - fraction) * (one + square1), fraction * (one + square0));
    let w = weight0 * (one - square0) + weight1 * (one - square1);
    let (weight0, weight1) = (weight0 + weight0, weight1 + weight1);
    let between = [weight0 * x0 + weight1 * x1, weight0 * y0 + weight1 * y1, weight0 * z0 + weight1 * z1, w];

    let mut rotation = product(quaternion(load(lists.before, first)), between);
    if first < lists.with_after {
        let (count, kept) = (lists.with_after, ones_before::<L>(lists.with_after, first));
        let [x, y, z] = load::<L>([lists.after, &lists.after[count..], &lists.after[2 * count..]], first);
        // The lanes beyond the list get half of the identity, which changes no bit of the result.
        rotation = product(rotation, quaternion([x * kept, y * kept, z * kept]));
    }
    normalised(rotation)
}

#[inline(always)]
pub(super) fn constant<L: Lanes>(lists: &Lists, first: usize) -> [L; 4] {
    let [x, y, z, w] = quaternion::<L>(load(lists.constants, first));
    let inverse_length = L::splat(1.0) / (L::splat(1.0) - w);
    [x * inverse_length, y * inverse_length, z * inverse_length, w * inverse_length]
}

/// A rotation that is stored as a whole quaternion.
#[inline(always)]
pub(super) fn spinning(xyzw: [f32; 4]) -> Quat {
    Quat::from_vec4(Vec4::from_array(normalised(xyzw)))
}

/// 1 in the lanes whose number, counted from `first`, is below `count`, and 0 in the others.
#[inline(always)]
fn ones_before<L: Lanes>(count: usize, first: usize) -> L {
    static ONES_THEN_ZEROS: [f32; 16] = [1., 1., 1., 1., 1., 1., 1., 1., 0., 0., 0., 0., 0., 0., 0., 0.];
    L::load(&ONES_THEN_ZEROS[8 - count.saturating_sub(first).min(8)..])
}

#[inline(always)]
fn load<L: Lanes>([x, y, z]: [&[f32]; 3], first: usize) -> [L; 3] {
    [L::load(&x[first..]), L::load(&y[first..]), L::load(&z[first..])]
}

/// Its length is 1 − w.
#[inline(always)]
fn quaternion<L: Lanes>([x, y, z]: [L; 3]) -> [L; 4] {
    [x, y, z, (L::splat(1.0) - (x * x + y * y + z * z)) * L::splat(0.5)]
}

#[inline(always)]
fn normalised<L: Lanes>([x, y, z, w]: [L; 4]) -> [L; 4] {
    let inverse_length = L::splat(1.0) / ((x * x + y * y) + (z * z + w * w)).sqrt();
    [x * inverse_length, y * inverse_length, z * inverse_length, w * inverse_length]
}

#[inline(always)]
fn product<L: Lanes>([ax, ay, az, aw]: [L; 4], [bx, by, bz, bw]: [L; 4]) -> [L; 4] {
    [
        (aw * bx + ax * bw) + (ay * bz - az * by),
        (aw * by + ay * bw) + (az * bx - ax * bz),
        (aw * bz + az * bw) + (ax * by - ay * bx),
        (aw * bw - ax * bx) - (ay * by + az * bz),
    ]
}
