//! The rotation of the outfit as a whole, relative to the body.

use std::f64::consts::FRAC_PI_2;

use glam::{DMat3, DQuat, DVec3};
use sinew_core::geometry::fit::fit_rotation;
use sinew_core::sort::sort_by_number;

/// A reflection is considered only if the best rotation leaves this RMS error, as a fraction of the body's size.
const MIN_MIRROR_ERROR: f64 = 2e-3;
/// It must then cut the error to this fraction. A trunk is nearly flat, so its mirror image fits nearly as well.
const MIRROR_ERROR_RATIO: f64 = 0.1;
/// An axis-aligned rotation is preferred if its error is at most this many times the best rotation's.
const SNAP_ERROR_RATIO: f64 = 2.0;
/// Added to that limit, as a fraction of the body's size, so that rounding does not decide between exact fits.
const SNAP_ERROR_FLOOR: f64 = 1e-5;
/// In radians, about 20°. It must also leave the outfit's left this near the body's. Where the proportions differ much,
/// the errors hardly change with the heading, and would let an outfit go on sideways.
const MAX_SNAP_HEADING_ERROR: f64 = 0.35;

/// The rotation, with a reflection if need be, that takes the outfit's landmarks to the body's.
///
/// `pairs` are (outfit, body) positions at the body's scale, and `leftwards` is such a pair of directions.
pub(super) fn global_orientation(pairs: &[(DVec3, DVec3)], leftwards: Option<(DVec3, DVec3)>, body_size: f64) -> DMat3 {
    let count = pairs.len().max(1) as f64;
    let (from_sum, to_sum) =
        pairs.iter().fold((DVec3::ZERO, DVec3::ZERO), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1));
    let centred = || pairs.iter().map(|&(from, to)| (from - from_sum / count, to - to_sum / count));
    let rms_error = |rotation: DMat3| {
        (centred().map(|(from, to)| (rotation * from).distance_squared(to)).sum::<f64>() / count).sqrt()
    };
    let best_after = |reflection: DMat3| {
        DMat3::from_quat(fit_rotation(centred().map(|(from, to)| (reflection * from, to)))) * reflection
    };

    let mirror = DMat3::from_diagonal(DVec3::new(-1.0, 1.0, 1.0));
    let unmirrored_error = rms_error(best_after(DMat3::IDENTITY));
    let mirrored = unmirrored_error > MIN_MIRROR_ERROR * body_size
        && rms_error(best_after(mirror)) < MIRROR_ERROR_RATIO * unmirrored_error;
    let reflection = if mirrored { mirror } else { DMat3::IDENTITY };

    // Exports differ by multiples of 90°. An unconstrained fit would read small differences of proportion as a tilt,
    // and could put any twist on a bare spine, so the smallest axis-aligned rotation that fits about as well wins.
    let best = best_after(reflection);
    let good_enough = SNAP_ERROR_RATIO * rms_error(best) + SNAP_ERROR_FLOOR * body_size;
    axis_aligned_rotations()
        .map(|rotation| rotation * reflection)
        .filter(|rotation| {
            leftwards.is_none_or(|(from, to)| (rotation * from).angle_between(to) < MAX_SNAP_HEADING_ERROR)
        })
        .find(|&rotation| rms_error(rotation) <= good_enough)
        .unwrap_or(best)
}

/// The rotations that take axes to axes, smallest first.
fn axis_aligned_rotations() -> impl Iterator<Item = DMat3> {
    let mut rotations: Vec<_> = (0..64)
        .map(|n| [n % 4, n / 4 % 4, n / 16].map(|quarters| f64::from(quarters) * FRAC_PI_2))
        .map(|[x, y, z]| DQuat::from_rotation_z(z) * DQuat::from_rotation_y(y) * DQuat::from_rotation_x(x))
        .map(|rotation| DMat3::from_cols_array(&DMat3::from_quat(rotation).to_cols_array().map(f64::round)))
        .collect();
    sort_by_number(&mut rotations, |rotation| {
        (-(rotation.x_axis.x + rotation.y_axis.y + rotation.z_axis.z) as i32).into()
    });
    rotations.into_iter()
}
