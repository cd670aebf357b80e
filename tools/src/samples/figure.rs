//! The body below the head: one closed surface, which clothes are cut from too.

use glam::{DVec3, dvec3};
use sinew::model::Morph;

use crate::modelling::assembly::Target;
use crate::modelling::rig::{FINGERS, Proportions, Rig, Side, finger_joints};
use crate::modelling::surface::{Surface, VertexId, oval};
use crate::modelling::weights::Weights;
use crate::modelling::{bump, ramp};

/// The tables below are drawn round a rig of these proportions.
pub const PROPORTIONS: Proportions = Proportions {
    hip_height: 0.86,
    hip_half_width: 0.088,
    neck_height: 1.375,
    shoulder_half_width: 0.17,
    upper_arm: 0.26,
    forearm: 0.235,
    arm_droop: 42.0,
};

/// Leaves room for the soles of shoes.
const SOLE_HEIGHT: f64 = 0.005;

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Torso,
    Arm(Side),
    Leg,
}

/// Height, half-width, front, back, and how far the sides rise above the middle.
const TORSO: [[f64; 5]; 11] = [
    [0.825, 0.172, 0.085, -0.112, 0.035],
    [0.925, 0.160, 0.094, -0.114, 0.0],
    [0.985, 0.144, 0.096, -0.090, 0.0],
    [1.045, 0.132, 0.094, -0.078, 0.0],
    [1.120, 0.138, 0.102, -0.086, 0.0],
    [1.205, 0.150, 0.116, -0.100, 0.0],
    [1.280, 0.160, 0.108, -0.104, 0.01],
    [1.340, 0.160, 0.074, -0.090, 0.035],
    [1.378, 0.076, 0.044, -0.070, 0.012],
    [1.412, 0.048, 0.036, -0.056, 0.0],
    [1.500, 0.050, 0.044, -0.054, 0.0],
];
const ARMHOLE_RING: usize = 6;

/// Distance from the shoulder, offset forwards, half-thickness and half-width.
const ARM: [[f64; 4]; 9] = [
    [0.110, -0.002, 0.051, 0.055],
    [0.165, -0.006, 0.047, 0.051],
    [0.222, -0.010, 0.040, 0.042],
    [0.260, -0.012, 0.038, 0.040],
    [0.305, -0.010, 0.042, 0.045],
    [0.390, -0.005, 0.034, 0.038],
    [0.450, -0.002, 0.025, 0.030],
    [0.492, 0.000, 0.021, 0.028],
    [0.520, 0.000, 0.022, 0.041],
];

/// The centre's x, y and z, the half-width, and the y and z from the centre to the front or top.
const LEG: [[f64; 6]; 14] = [
    [0.093, 0.755, -0.003, 0.082, 0.0, 0.094],
    [0.094, 0.650, 0.003, 0.076, 0.0, 0.085],
    [0.096, 0.545, 0.010, 0.061, 0.0, 0.066],
    [0.096, 0.480, 0.014, 0.055, 0.0, 0.059],
    [0.098, 0.420, 0.004, 0.054, 0.0, 0.059],
    [0.100, 0.340, -0.006, 0.059, 0.0, 0.067],
    [0.102, 0.240, -0.010, 0.046, 0.0, 0.050],
    [0.103, 0.165, -0.013, 0.036, 0.0, 0.040],
    [0.104, 0.095, -0.016, 0.035, 0.014, 0.043],
    [0.104, 0.040, -0.026, 0.042, 0.052, 0.064],
    [0.104, 0.032, 0.042, 0.044, 0.040, 0.022],
    [0.104, 0.021, 0.110, 0.051, 0.026, 0.0],
    [0.103, 0.016, 0.160, 0.047, 0.020, 0.0],
    [0.100, 0.014, 0.184, 0.032, 0.013, 0.0],
];

pub fn surface(rig: &Rig) -> Surface<Part> {
    let mut cage = Surface::new();
    let rings = torso(&mut cage, rig);
    let pelvis = rig.id("pelvis");
    let between_legs = |_| Weights::rigid(pelvis).towards(rig.id("thigh_l"), 0.25).towards(rig.id("thigh_r"), 0.2);
    let crotch = cage.add_vertices(&[dvec3(0.0, 0.78, -0.008)], &between_legs)[0];
    for (side, column) in [(Side::Left, 3), (Side::Right, 9)] {
        cage.cut_out(rings[ARMHOLE_RING][column]);
        let round_the_hole = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)];
        arm(&mut cage, rig, side, &round_the_hole.map(|(up, on)| rings[ARMHOLE_RING - 1 + up][column - 1 + on]));
        let half = (column - 3..=column + 3).rev().map(|column| rings[0][column % 12]);
        leg(&mut cage, rig, side, half.chain([crotch]).collect());
    }
    let mut surface = cage.subdivided();
    for vertex in surface.vertices.iter_mut().filter(|vertex| vertex.position.y < 0.2) {
        vertex.position.y = vertex.position.y.max(SOLE_HEIGHT);
        // Unsmoothed, so that a shoe with other edges can bend in just the same way.
        vertex.weights = leg_weights(rig, Side::of(vertex.position), vertex.position);
    }
    surface
}

/// The slider that fills out the waist. It bends space, so it fits the body and its clothes alike.
pub fn stout<Tag>(surface: &Surface<Tag>) -> Target {
    let swollen = |point: DVec3| {
        let strength = bump(1.02, 0.34, point.y) * ramp(0.29, 0.18, point.x.abs());
        point + dvec3(0.24 * point.x, 0.0, 0.42 * point.z + 0.02) * strength
    };
    let positions = surface.vertices.iter().map(|vertex| swollen(vertex.position)).collect();
    Target { morph: Morph::new("stout", 0.0), positions }
}

/// Rings of twelve from the hips to the neck, each starting at the front and passing the left side first.
fn torso(cage: &mut Surface<Part>, rig: &Rig) -> Vec<Vec<VertexId>> {
    let rings = TORSO.map(|[y, half_width, front, back, rise]| {
        let centre = dvec3(0.0, y, front.midpoint(back));
        let mut points = oval(12, centre, DVec3::Z * (front - back) / 2.0, DVec3::X * half_width, 2.25);
        points.iter_mut().for_each(|point| point.y += rise * (point.x / half_width).powi(2));
        cage.add_vertices(&points, &|point| torso_weights(rig, point))
    });
    rings.windows(2).for_each(|pair| cage.bridge(&pair[0], &pair[1], Part::Torso));
    cage.cap(&rings[TORSO.len() - 1], Part::Torso);
    rings.into()
}

fn torso_weights(rig: &Rig, point: DVec3) -> Weights {
    let (side, out, y) = (Side::of(point), point.x.abs(), point.y);
    let sided = |stem| rig.id(&side.name(stem));
    Weights::rigid(rig.id("pelvis"))
        .towards(sided("thigh"), 0.45 * ramp(0.92, 0.83, y) * ramp(0.0, 0.1, out))
        .towards(rig.id("spine_01"), ramp(0.93, 1.05, y))
        .towards(rig.id("spine_02"), ramp(1.04, 1.15, y))
        .towards(rig.id("spine_03"), ramp(1.13, 1.26, y))
        .towards(sided("clavicle"), 0.8 * ramp(1.2, 1.34, y) * ramp(0.05, 0.15, out))
        .towards(sided("upperarm"), 0.25 * ramp(1.15, 1.28, y) * ramp(0.11, 0.16, out))
        .towards(rig.id("neck_01"), ramp(1.36, 1.42, y) * ramp(0.12, 0.06, out))
        .towards(rig.id("head"), ramp(1.41, 1.49, y))
}

fn arm(cage: &mut Surface<Part>, rig: &Rig, side: Side, armhole: &[VertexId]) {
    let (tag, [along, up, front]) = (Part::Arm(side), rig.arm_axes(side));
    let wrist = PROPORTIONS.upper_arm + PROPORTIONS.forearm;
    let weights_at = |point| {
        let (reach, sided) = (rig.reach_of(side, point), |stem| rig.id(&side.name(stem)));
        Weights::rigid(sided("clavicle"))
            .towards(sided("upperarm"), ramp(-0.07, 0.09, reach))
            .towards(sided("lowerarm"), ramp(-0.05, 0.05, reach - PROPORTIONS.upper_arm))
            .towards(sided("hand"), ramp(-0.03, 0.03, reach - wrist))
    };
    // The shoulder's ring leans half-way between the armhole and the arm.
    let shoulder =
        oval(8, rig.on_arm(side, 0.042, 0.002, 0.0), (up + DVec3::Y).normalize() * 0.064, front * 0.061, 2.0);
    let sleeve = ARM.map(|[reach, forward, thickness, width]| {
        oval(8, rig.on_arm(side, reach, 0.0, forward), up * thickness, front * width, 2.0)
    });
    let rings = [shoulder].into_iter().chain(sleeve);
    let heel = rings.fold(armhole.to_vec(), |ring, points| cage.extend(&ring, &points, tag, &weights_at));

    // From here a ring has five points over the hand and five under it, between which the fingers start.
    let across_hand = |reach: f64, thickness: f64| {
        let point = |index: i32, up| {
            let across = f64::from(index - 2) * 0.022;
            rig.on_arm(side, wrist + reach - 4.0 * across * across, up * (1.0 - 120.0 * across * across), across)
        };
        (0..5)
            .map(|index| point(index, thickness))
            .chain((0..5).rev().map(|index| point(index, -thickness)))
            .collect::<Vec<_>>()
    };
    let palm = cage.extend(&heel, &across_hand(0.058, 0.018), tag, &weights_at);
    let knuckles = cage.extend(&palm, &across_hand(0.094, 0.014), tag, &weights_at);
    let mut by_depth = knuckles.clone();
    by_depth.sort_by_key(|&vertex| (-1e4 * cage.vertices[vertex].position.z).round() as i64);
    for (index, (name, ..)) in FINGERS.into_iter().enumerate() {
        let base = knuckles.iter().copied().filter(|vertex| by_depth[2 * index..2 * index + 4].contains(vertex));
        finger(cage, rig, side, name, base.collect(), 0.0108);
    }
    let thumb_base = rig.on_arm(side, wrist, -0.012, 0.045) + along * 0.035;
    let distance = |face: usize| cage.centre(&cage.faces[face].corners).distance(thumb_base);
    let quads = (0..cage.faces.len()).filter(|&face| cage.faces[face].corners.len() == 4);
    let nearest = quads.min_by(|&a, &b| distance(a).total_cmp(&distance(b))).expect("the hand has quads");
    let base = cage.faces.remove(nearest).corners;
    finger(cage, rig, side, "thumb", base, 0.0128);
}

fn finger(cage: &mut Surface<Part>, rig: &Rig, side: Side, name: &str, mut ring: Vec<VertexId>, radius: f64) {
    let joints = finger_joints(side, name).map(|joint| rig.id(&joint));
    let hand = rig.id(&side.name("hand"));
    // The bone, the position along it, the girth, and the bone's weight.
    let stations =
        [(0, 0.45, 1.0, 0.9), (1, 0.0, 1.0, 0.5), (2, 0.0, 0.94, 0.5), (2, 0.75, 0.88, 1.0), (2, 1.1, 0.6, 1.0)];
    for (bone, part, girth, weight) in stations.into_iter().skip(usize::from(name == "thumb")) {
        let joint = &rig.joints[joints[bone]];
        let across = (joint.tip - joint.position).cross(rig.arm_axes(side)[1]).normalize() * radius * girth;
        let up = across.cross((joint.tip - joint.position).normalize());
        let points = oval(4, joint.position.lerp(joint.tip, part), up + across, up - across, 2.0);
        let weights = Weights::rigid(if bone == 0 { hand } else { joints[bone - 1] }).towards(joints[bone], weight);
        ring = cage.extend(&ring, &points, Part::Arm(side), &|_| weights.clone());
    }
    cage.cap(&ring, Part::Arm(side));
}

fn leg(cage: &mut Surface<Part>, rig: &Rig, side: Side, mut ring: Vec<VertexId>) {
    for [x, y, z, half_width, rise, run] in LEG {
        let squareness = if y < 0.05 { 3.0 } else { 2.0 };
        let points = oval(8, side.mirror(dvec3(x, y, z)), dvec3(0.0, rise, run), DVec3::X * half_width, squareness);
        ring = cage.extend(&ring, &points, Part::Leg, &|point| leg_weights(rig, side, point));
    }
    cage.cap(&ring, Part::Leg);
}

pub fn leg_weights(rig: &Rig, side: Side, point: DVec3) -> Weights {
    let sided = |stem| rig.id(&side.name(stem));
    Weights::rigid(rig.id("pelvis"))
        .towards(sided("thigh"), ramp(0.95, 0.71, point.y))
        .towards(sided("calf"), ramp(0.555, 0.405, point.y))
        .towards(sided("foot"), ramp(0.15, 0.06, point.y))
        .towards(sided("ball"), ramp(0.06, 0.15, point.z) * ramp(0.15, 0.1, point.y))
}
