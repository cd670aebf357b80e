//! Placements, which are a position and a yaw, and a root's path of them.

use std::f64::consts::{PI, TAU};
use std::ops::Mul;

use glam::{DAffine3, DQuat, DVec3};

use crate::error::{Result, require};

/// In seconds. The format's limit on a root path, far beyond any real clip.
const MAX_DURATION: f64 = 1e9;

/// A position and a yaw, which is a rotation about the vertical. Products read from right to left, as with matrices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Placement {
    /// In metres.
    pub position: DVec3,
    /// In radians. At 0 it faces +Z, and at π/2 +X.
    pub yaw: f64,
}

impl Placement {
    /// At the origin, facing +Z.
    pub const IDENTITY: Self = Self { position: DVec3::ZERO, yaw: 0.0 };

    /// The placement that undoes this one.
    #[inline]
    pub fn inverse(self) -> Self {
        Self { position: -rotated_by_yaw(self.position, -self.yaw), yaw: -self.yaw }
    }

    /// Takes a point from the space of what is placed to the space that it is placed in.
    #[inline]
    pub fn transform_point(self, point: DVec3) -> DVec3 {
        self.position + rotated_by_yaw(point, self.yaw)
    }

    /// The same placement as a matrix.
    #[inline]
    pub fn to_daffine(self) -> DAffine3 {
        DAffine3::from_rotation_translation(DQuat::from_rotation_y(self.yaw), self.position)
    }

    /// The change of yaw, from −π to π, that makes this face as another does.
    #[inline]
    pub fn turn_to(self, other: Self) -> f64 {
        wrapped(other.yaw - self.yaw)
    }

    pub(super) fn is_finite(self) -> bool {
        self.position.is_finite() && self.yaw.is_finite()
    }
}

impl Mul for Placement {
    type Output = Self;

    // Rotations about one axis compose by adding.
    #[allow(clippy::suspicious_arithmetic_impl)]
    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self { position: self.transform_point(inner.position), yaw: wrapped(self.yaw + inner.yaw) }
    }
}

#[inline]
pub(super) fn rotated_by_yaw(vector: DVec3, yaw: f64) -> DVec3 {
    let (sine, cosine) = yaw.sin_cos();
    DVec3::new(cosine * vector.x + sine * vector.z, vector.y, cosine * vector.z - sine * vector.x)
}

/// The same angle, from −π to π.
#[inline]
pub(super) fn wrapped(radians: f64) -> f64 {
    if radians.abs() <= PI { radians } else { (radians + PI).rem_euclid(TAU) - PI }
}

/// The root's placement in its clip's space, all through the clip.
#[derive(Clone, Debug, PartialEq)]
pub struct RootPath {
    duration: f64,
    keys: Vec<Placement>,
}

impl RootPath {
    /// A path through keys that are evenly spaced from 0 to `duration` seconds. One key stands still.
    pub fn new(duration: f64, keys: Vec<Placement>) -> Result<Self> {
        require((0.0..=MAX_DURATION).contains(&duration), "a duration is negative or too long")?;
        require(!keys.is_empty(), "a root path has no keys")?;
        require(keys.iter().all(|key| key.is_finite()), "a number is not finite")?;
        Ok(Self { duration, keys })
    }

    /// In seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    pub(super) fn keys(&self) -> &[Placement] {
        &self.keys
    }

    /// The root's placement at a time. The ends hold beyond them.
    pub fn root_to_clip(&self, seconds: f64) -> Placement {
        let last = self.keys.len() - 1;
        let along = if seconds > 0.0 { (seconds / self.duration).min(1.0) * last as f64 } else { 0.0 };
        let [from, to] = [along as usize, along as usize + 1].map(|key| self.keys[key.min(last)]);
        let fraction = along.fract();
        Placement { position: from.position.lerp(to.position, fraction), yaw: from.yaw + from.turn_to(to) * fraction }
    }

    /// How the root moves between two times, in its own space at `from`.
    pub(super) fn travel(&self, from: f64, to: f64) -> Placement {
        self.root_to_clip(from).inverse() * self.root_to_clip(to)
    }
}

impl Default for RootPath {
    fn default() -> Self {
        Self { duration: 0.0, keys: vec![Placement::IDENTITY] }
    }
}
