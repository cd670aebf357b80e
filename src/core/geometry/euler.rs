//! Rotations from Euler angles.

use glam::{DQuat, DVec3};

use super::arrays::map3;

/// Degrees about x, then y, then z.
pub fn from_xyz_degrees(degrees: [f64; 3]) -> DQuat {
    from_degrees([0, 1, 2], degrees.into())
}

/// Rotates about the three fixed axes, in the order of `axes`. `degrees` has x's angle first, whatever the order.
#[inline]
pub fn from_degrees(axes: [usize; 3], degrees: DVec3) -> DQuat {
    let halves = map3(degrees.to_array(), |degrees| sin_cos_degrees(degrees / 2.0));
    let ([first, second, third], [(s1, c1), (s2, c2), (s3, c3)]) = (axes, map3(axes, |axis| halves[axis]));
    let handedness = if second == (first + 1) % 3 { 1.0 } else { -1.0 };
    let mut rotation = [c1 * c2 * c3 + handedness * s1 * s2 * s3; 4];
    rotation[first] = s1 * c2 * c3 - handedness * c1 * s2 * s3;
    rotation[second] = c1 * s2 * c3 + handedness * s1 * c2 * s3;
    rotation[third] = c1 * c2 * s3 - handedness * s1 * s2 * c3;
    DQuat::from_array(rotation)
}

/// Most of the time of baking an FBX take goes here. Multiples of 90° come off exactly, and a short Taylor series does the
/// rest, in less time than the system's library and with the same bits on every system.
#[inline]
fn sin_cos_degrees(degrees: f64) -> (f64, f64) {
    /// Adding this leaves a number's nearest integer in the lowest bits of the sum.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    /// In degrees. Below this, `ROUNDER` still has the bits to count quarter turns.
    const MAX_UNREDUCED: f64 = 1e12;
    /// The series of the cosine and of the sine over the angle, in the angle's square.
    const TERMS: [[f64; 2]; 8] = {
        let (mut terms, mut power) = ([[1.0; 2]; 8], 1);
        while power < terms.len() {
            let ([cosine, sine], n) = (terms[power - 1], 2.0 * power as f64);
            terms[power] = [-cosine / ((n - 1.0) * n), -sine / (n * (n + 1.0))];
            power += 1;
        }
        terms
    };
    let degrees = if degrees.abs() < MAX_UNREDUCED { degrees } else { degrees % 360.0 };
    let quarters = degrees * (1.0 / 90.0) + ROUNDER;
    let angle = (degrees - 90.0 * (quarters - ROUNDER)).to_radians();
    let square = angle * angle;
    let [cosine, sine] = TERMS.iter().rfold([0.0; 2], |[c, s], term| [c * square + term[0], s * square + term[1]]);
    let sine = sine * angle;
    match quarters.to_bits() % 4 {
        0 => (sine, cosine),
        1 => (cosine, -sine),
        2 => (-sine, -cosine),
        _ => (-cosine, sine),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_order_agrees_with_three_rotations_about_axes() {
        for axes in [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]] {
            for step in -500..500 {
                let degrees = DVec3::new(2.5, -7.3, 0.9) * f64::from(step);
                let rotations = axes.map(|axis| DQuat::from_axis_angle(DVec3::AXES[axis], degrees[axis].to_radians()));
                assert!(
                    from_degrees(axes, degrees).abs_diff_eq(rotations[2] * rotations[1] * rotations[0], 2e-14),
                    "{degrees}"
                );
            }
        }
    }

    #[test]
    fn absurd_angles_are_still_rotations() {
        assert!(from_xyz_degrees([3e38, -1e17, 1e300]).is_normalized());
    }
}
