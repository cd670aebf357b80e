//! A plain body of a skeleton's proportions, for a rig that has no mesh.

use std::f64::consts::{PI, TAU};

use glam::DVec3;
use sinew_core::model::NodeId;
use sinew_rig::matching::humanoid::TrunkChain;

use super::skin::Sample;
use crate::kinematics::body::{Biped, Body};

// Radii in leg lengths, of a slim adult whose thigh and shin make 85 cm.
const TRUNK_WIDTH: f64 = 0.17;
const TRUNK_DEPTH: f64 = 0.125;
const HEAD: f64 = 0.11;
/// Of the upper arm, forearm and hand.
const ARM: [f64; 3] = [0.05, 0.04, 0.03];
/// Of the thigh and shin.
const LEG: [f64; 2] = [0.085, 0.06];
/// In leg lengths: from the head's joint to its middle, and from the wrist to the middle of the fingers.
const HEAD_RISE: f64 = 0.09;
const HAND_LENGTH: f64 = 0.17;
/// Per capsule, which is enough for most cells of a shape's grid to get one.
const SAMPLES: u32 = 300;
/// In radians. Points that each turn by this on from the last spread evenly.
const GOLDEN_ANGLE: f64 = TAU * 0.381_966;

pub(crate) fn samples(body: &Body, biped: &Biped) -> Vec<Sample> {
    let (left, leg) = (body.facing * biped.left, biped.leg_length);
    let mut samples = Vec::new();
    let mut add = |nodes: &[NodeId], [start, end]: [DVec3; 2], [width, depth]: [f64; 2]| {
        let along = (end - start).normalize_or(DVec3::Y);
        let across = left.reject_from_normalized(along).normalize_or(along.any_orthonormal_vector());
        let (length, cap) = (start.distance(end), depth * leg);
        for index in 0..SAMPLES {
            // A sphere's area is even along its axis, as a cylinder's is.
            let at = (f64::from(index) + 0.5) / f64::from(SAMPLES) * (length + 2.0 * cap) - cap;
            let ring = (1.0 - ((at - at.clamp(0.0, length)) / cap).powi(2)).sqrt() * leg;
            let (sine, cosine) = (f64::from(index) * GOLDEN_ANGLE % (2.0 * PI)).sin_cos();
            let position = start + at * along + ring * (width * cosine * across + depth * sine * along.cross(across));
            let node =
                nodes.iter().rfind(|&&node| (position - body.positions[node]).dot(along) > 0.0).unwrap_or(&nodes[0]);
            samples.push(Sample {
                node: *node,
                position,
                weights: [1.0, 0.0, 0.0, 0.0].map(|weight| (*node as u32, weight)),
                is_skinned: true,
            });
        }
    };
    let [base, shoulders] = [biped.thighs(), biped.upper_arms()].map(|pair| body.midpoint(pair));
    let up = (shoulders - base).normalize_or(DVec3::Y);
    let trunk = [&[biped.hips], body.humanoid.chain(TrunkChain::Spine)].concat();
    add(&trunk, [base, shoulders - up * TRUNK_DEPTH * leg / 2.0], [TRUNK_WIDTH, TRUNK_DEPTH]);
    add(&[biped.head], [body.positions[biped.head] + up * HEAD_RISE * leg; 2], [HEAD; 2]);
    for (limb, radii) in
        biped.arms.iter().map(|arm| (arm, &ARM[..])).chain(biped.legs.iter().map(|leg| (leg, &LEG[..])))
    {
        let [a, b, c] = limb.map(|joint| body.positions[joint]);
        let points = [a, b, c, c + (c - b).normalize_or_zero() * HAND_LENGTH * leg];
        for (bone, &radius) in radii.iter().enumerate() {
            add(&[limb[bone]], [points[bone], points[bone + 1]], [radius; 2]);
        }
    }
    samples
}
