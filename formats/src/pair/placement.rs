//! Where things stand, and the way that a root takes.

use std::f64::consts::{PI, TAU};
use std::ops::Mul;

use glam::{DAffine3, DQuat, DVec3};

use crate::error::{Result, require};

/// A position and a turn about the vertical. Products read from right to left, as with matrices.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Placement {
    /// In metres.
    pub position: DVec3,
    /// In radians. At 0 it faces +Z, and at a quarter turn +X.
    pub yaw: f64,
}

impl Placement {
    /// At the origin, facing +Z.
    pub const IDENTITY: Self = Self { position: DVec3::ZERO, yaw: 0.0 };

    /// The placement that undoes this one.
    pub fn inverse(self) -> Self {
        Self { position: -turned(self.position, -self.yaw), yaw: -self.yaw }
    }

    /// Takes a point from the space of what is placed to the space that it is placed in.
    pub fn transform_point(self, point: DVec3) -> DVec3 {
        self.position + turned(point, self.yaw)
    }

    /// The same placement as a matrix.
    pub fn to_daffine(self) -> DAffine3 {
        DAffine3::from_rotation_translation(DQuat::from_rotation_y(self.yaw), self.position)
    }

    /// The shorter turn that makes this face as another does, in radians.
    pub fn turn_to(self, other: Self) -> f64 {
        wrapped(other.yaw - self.yaw)
    }

    pub(super) fn is_finite(self) -> bool {
        self.position.is_finite() && self.yaw.is_finite()
    }
}

impl Mul for Placement {
    type Output = Self;

    // Turns about one axis compose by adding.
    #[allow(clippy::suspicious_arithmetic_impl)]
    fn mul(self, inner: Self) -> Self {
        Self { position: self.transform_point(inner.position), yaw: wrapped(self.yaw + inner.yaw) }
    }
}

pub(super) fn turned(vector: DVec3, yaw: f64) -> DVec3 {
    let (sine, cosine) = yaw.sin_cos();
    DVec3::new(cosine * vector.x + sine * vector.z, vector.y, cosine * vector.z - sine * vector.x)
}

/// The same angle, within half a turn of 0.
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
        require((0.0..=1e9).contains(&duration), "a duration is negative or too long")?;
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
        let part = along.fract();
        Placement { position: from.position.lerp(to.position, part), yaw: from.yaw + from.turn_to(to) * part }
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
