//! A closed surface around each bone of [`Rig::human`], for what is judged by the skin.

use std::f64::consts::TAU;

use sinew_core::Scene;
use sinew_core::glam::{DQuat, DVec3, dvec3};

use crate::rigs::{RATE, Rig};

/// Radii in metres.
#[derive(Clone, Copy)]
pub struct Flesh {
    pub trunk: f64,
    pub head: f64,
    pub limb: f64,
}

pub const SLIM: Flesh = Flesh { trunk: 0.12, head: 0.1, limb: 0.045 };

const SIDES: u32 = 8;

impl Rig {
    /// With a skin in place of its own, every vertex of which is on one joint.
    pub fn fleshed(mut self, flesh: Flesh) -> Self {
        (self.vertices, self.triangles) = (Vec::new(), Vec::new());
        let is_trunk = |name: &&String| ["pelvis", "spine", "neck", "head"].iter().any(|it| name.starts_with(it));
        let trunk: Vec<_> = self.joints.iter().map(|joint| &joint.name).filter(is_trunk).cloned().collect();
        for pair in trunk.windows(2) {
            let radius = if pair[0].starts_with("neck") { flesh.limb } else { flesh.trunk };
            self.add_limb(&pair[0], [self.at(&pair[0]), self.at(&pair[1])], radius);
        }
        self.add_limb("head", [self.at("head"), self.at("head") + DVec3::Y * 2.0 * flesh.head], flesh.head);
        for side in ["l", "r"] {
            let limbs = ["clavicle upperarm lowerarm hand middle_03", "thigh calf foot"];
            for names in limbs.map(|names| names.split(' ').map(|it| format!("{it}_{side}")).collect::<Vec<_>>()) {
                for pair in names.windows(2) {
                    self.add_limb(&pair[0], [self.at(&pair[0]), self.at(&pair[1])], flesh.limb);
                }
            }
            let [foot, ball, tip] = ["foot", "ball", "ball_leaf"].map(|name| format!("{name}_{side}"));
            let over_sole = |at: DVec3| at.with_y(0.035);
            self.add_limb(&foot, [self.at(&foot) - DVec3::Z * 0.05, self.at(&ball)].map(over_sole), 0.035);
            self.add_limb(&ball, [self.at(&ball), self.at(&tip)].map(over_sole), 0.035);
        }
        self
    }

    /// Adds a capped tube to the skin.
    pub fn add_limb(&mut self, joint: &str, [start, end]: [DVec3; 2], radius: f64) {
        let (first, to_axis) =
            (self.vertices.len() as u32, DQuat::from_rotation_arc(DVec3::Y, (end - start).normalize()));
        for (along, radius) in [(0.0, 0.0), (0.0, radius), (0.5, radius), (1.0, radius), (1.0, 0.0)] {
            for side in 0..SIDES {
                let (sine, cosine) = (TAU * f64::from(side) / f64::from(SIDES)).sin_cos();
                self.vertices
                    .push((joint.to_owned(), start.lerp(end, along) + to_axis * dvec3(sine, 0.0, cosine) * radius));
            }
        }
        for (ring, side) in (0..4).flat_map(|ring| (0..SIDES).map(move |side| (first + ring * SIDES, side))) {
            let (a, b) = (ring + side, ring + (side + 1) % SIDES);
            self.triangles.extend([[a, b, b + SIDES], [a, b + SIDES, a + SIDES]]);
        }
    }

    /// With each vertex moved to the joint that a rule names for its own.
    pub fn reweighted(mut self, rule: impl Fn(&str) -> String) -> Self {
        self.vertices.iter_mut().for_each(|(joint, _)| *joint = rule(joint));
        self
    }
}

/// The vertices of a mesh in a frame of the scene's first clip.
pub fn skin_at(scene: &Scene, mesh: &str, frame: usize) -> Vec<DVec3> {
    crate::vertices_of(scene, mesh, &scene.pose_at(&scene.clips[0], frame as f64 / RATE))
}
