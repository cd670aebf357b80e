//! A perspective camera. Its view space has Y up and looks down −Z, with the target one unit away.

use glam::{DMat3, DVec3, Vec2, Vec3};

#[derive(Clone, Copy)]
pub(super) struct Camera {
    pub target: DVec3,
    /// From the target, in metres.
    pub distance: f64,
    pub view_to_world: DMat3,
    /// The pixels that one unit spans at the target.
    pub focal_length: f32,
    /// The pixel that the target falls on.
    pub centre: Vec2,
}

impl Camera {
    /// The angles are radians. Until the focal length is set, [`project`](Self::project) gives metres at the target.
    pub(super) fn new(target: DVec3, distance: f64, azimuth: f64, elevation: f64) -> Self {
        let view_to_world = DMat3::from_rotation_y(azimuth) * DMat3::from_rotation_x(-elevation);
        Self { target, distance, view_to_world, focal_length: distance as f32, centre: Vec2::ZERO }
    }

    pub(super) fn eye(&self) -> DVec3 {
        self.target + self.view_to_world.z_axis * self.distance
    }

    pub(super) fn direction_in_view(&self, direction: DVec3) -> Vec3 {
        self.view_to_world.transpose_mul_vec3(direction).as_vec3()
    }

    pub(super) fn point_in_view(&self, point: DVec3) -> Vec3 {
        self.direction_in_view((point - self.target) / self.distance) - Vec3::Z
    }

    pub(super) fn project(&self, in_view: Vec3) -> Vec2 {
        self.centre + Vec2::new(in_view.x, -in_view.y) * (self.focal_length / -in_view.z)
    }

    /// The world-space direction of the ray through a pixel.
    pub(super) fn ray(&self, pixel: Vec2) -> DVec3 {
        let slope = ((pixel - self.centre) / self.focal_length).as_dvec2();
        self.view_to_world * DVec3::new(slope.x, -slope.y, -1.0)
    }
}
