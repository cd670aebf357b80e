//! The shapes that springs collide with.

use glam::{Affine3A, Vec3, Vec3A};

/// A shape that moves with a joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collider {
    /// Its joint number.
    pub joint: usize,
    /// Points are in the joint's space. A radius is in metres, whatever the joint's scale.
    pub shape: Shape,
}

/// Tails stay outside a sphere or a capsule, or within it if it is `inside`, and in front of a plane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs)]
pub enum Shape {
    Sphere { center: Vec3, radius: f32, inside: bool },
    Capsule { ends: [Vec3; 2], radius: f32, inside: bool },
    Plane { point: Vec3, normal: Vec3 },
}

impl Shape {
    /// The same shape in another space, with its radius multiplied by `radius_factor`.
    #[inline]
    #[must_use]
    pub fn transformed(self, old_to_new: Affine3A, radius_factor: f32) -> Self {
        let moved = |point| old_to_new.transform_point3(point);
        match self {
            Self::Sphere { center, radius, inside } => {
                Self::Sphere { center: moved(center), radius: radius * radius_factor, inside }
            }
            Self::Capsule { ends, radius, inside } => {
                Self::Capsule { ends: ends.map(moved), radius: radius * radius_factor, inside }
            }
            Self::Plane { point, normal } => {
                let normal = (old_to_new.matrix3.inverse().transpose() * normal).normalize_or_zero();
                Self::Plane { point: moved(point), normal }
            }
        }
    }

    /// The ends of its axis, its radius, and whether it holds things in. `None` for a plane.
    #[inline]
    pub fn as_capsule(self) -> Option<([Vec3; 2], f32, bool)> {
        match self {
            Self::Sphere { center, radius, inside } => Some(([center; 2], radius, inside)),
            Self::Capsule { ends, radius, inside } => Some((ends, radius, inside)),
            Self::Plane { .. } => None,
        }
    }

    /// The shortest move that takes a ball to the allowed side, if it is not there.
    #[inline]
    pub fn push_on_ball(self, center: Vec3A, ball_radius: f32) -> Option<Vec3A> {
        if let Self::Plane { point, normal } = self {
            let depth = ball_radius - (center - Vec3A::from(point)).dot(normal.into());
            return (depth > 0.0).then(|| Vec3A::from(normal) * depth);
        }
        let (ends, radius, inside) = self.as_capsule()?;
        let [start, end] = ends.map(Vec3A::from);
        let away = center - start.lerp(end, nearest_fraction([start, end], center));
        let push = if inside { radius - ball_radius } else { radius + ball_radius } - away.length();
        (if inside { push < 0.0 } else { push > 0.0 }).then(|| away.normalize_or_zero() * push)
    }

    /// The fraction along a thick line at which it is deepest in the shape, and the move that takes that point out.
    ///
    /// Where the allowed side is convex, a line is there if its ends are, and this is `None`.
    #[inline]
    pub fn push_on_line(self, line: [Vec3A; 2], line_radius: f32) -> Option<(f32, Vec3A)> {
        let (ends, ..) = self.as_capsule().filter(|&(.., inside)| !inside)?;
        let fraction = nearest_fraction_to_segment(line, ends.map(Vec3A::from));
        Some((fraction, self.push_on_ball(line[0].lerp(line[1], fraction), line_radius)?))
    }
}

/// How far along a segment it comes nearest to a point.
#[inline]
fn nearest_fraction([start, end]: [Vec3A; 2], point: Vec3A) -> f32 {
    let along = end - start;
    ((point - start).dot(along) / along.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// How far along a segment it comes nearest to another.
#[inline]
fn nearest_fraction_to_segment(own: [Vec3A; 2], other: [Vec3A; 2]) -> f32 {
    let (along, other_along) = (own[1] - own[0], other[1] - other[0]);
    let normal = along.cross(other_along);
    // Where the two infinite lines are nearest. For parallel ones any start will do.
    let on_line = (other[0] - own[0]).cross(other_along).dot(normal) / normal.length_squared().max(f32::MIN_POSITIVE);
    let on_other = nearest_fraction(other, own[0] + along * on_line.clamp(0.0, 1.0));
    nearest_fraction(own, other[0] + other_along * on_other)
}
