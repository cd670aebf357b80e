//! Evenly spread directions.

use std::ops::Range;

use glam::Vec3;

/// The angle between one point of a Fibonacci spiral and the next, in radians.
pub const GOLDEN_ANGLE: f32 = 2.399_963;

/// Unit vectors spread evenly over the band of the sphere between two values of z, along a spiral that starts at `phase`.
pub fn spiral(count: usize, z: Range<f32>, phase: f32) -> impl Iterator<Item = Vec3> {
    (0..count).map(move |step| {
        let z = z.start + (z.end - z.start) * (step as f32 + 0.5) / count as f32;
        let (sin, cos) = (phase + step as f32 * GOLDEN_ANGLE).sin_cos();
        let radius = (1.0 - z * z).sqrt();
        Vec3::new(radius * cos, radius * sin, z)
    })
}
