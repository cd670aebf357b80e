//! How the outfit as a whole is turned against the body.

use std::f64::consts::FRAC_PI_2;

use glam::{DMat3, DQuat, DVec3};
use sinew_core::geometry::fit::fit_rotation;

/// The turn, and if need be the mirror, that takes the outfit's landmarks to the body's.
///
/// `pairs` are (outfit, body) positions at the body's scale.
pub(super) fn orientation(pairs: &[(DVec3, DVec3)], body_size: f64) -> DMat3 {
    let count = pairs.len().max(1) as f64;
    let (from_sum, to_sum) =
        pairs.iter().fold((DVec3::ZERO, DVec3::ZERO), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1));
    let centred = || pairs.iter().map(|&(from, to)| (from - from_sum / count, to - to_sum / count));
    let miss =
        |turn: DMat3| (centred().map(|(from, to)| (turn * from).distance_squared(to)).sum::<f64>() / count).sqrt();
    let best_after =
        |first: DMat3| DMat3::from_quat(fit_rotation(centred().map(|(from, to)| (first * from, to)))) * first;

    // A trunk is nearly flat, so a mirror has to fit far better than a turn before it is believed.
    let mirror = DMat3::from_diagonal(DVec3::new(-1.0, 1.0, 1.0));
    let turned_miss = miss(best_after(DMat3::IDENTITY));
    let mirrored = turned_miss > 2e-3 * body_size && miss(best_after(mirror)) < 0.1 * turned_miss;
    let first = if mirrored { mirror } else { DMat3::IDENTITY };

    // Exports differ by quarter turns. A free fit would read small differences of build as a tilt, and
    // could put any twist on a bare spine, so the smallest quarter turn that fits about as well wins.
    let best = best_after(first);
    let good_enough = 2.0 * miss(best) + 1e-5 * body_size;
    quarter_turns().map(|turn| turn * first).find(|&turn| miss(turn) <= good_enough).unwrap_or(best)
}

/// The turns that take axes to axes, smallest first.
fn quarter_turns() -> impl Iterator<Item = DMat3> {
    let mut turns: Vec<_> = (0..64)
        .map(|n| [n % 4, n / 4 % 4, n / 16].map(|quarters| f64::from(quarters) * FRAC_PI_2))
        .map(|[x, y, z]| DQuat::from_rotation_z(z) * DQuat::from_rotation_y(y) * DQuat::from_rotation_x(x))
        .map(|turn| DMat3::from_cols_array(&DMat3::from_quat(turn).to_cols_array().map(f64::round)))
        .collect();
    turns.sort_by_key(|turn| -(turn.x_axis.x + turn.y_axis.y + turn.z_axis.z) as i32);
    turns.into_iter()
}
