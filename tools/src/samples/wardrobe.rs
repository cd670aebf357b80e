//! Clothes. They are cut from the figure's own surface and keep its weights, so they move as it does.

use std::collections::BTreeSet;
use std::f64::consts::PI;

use glam::{DVec3, dvec3};

use super::figure::{self, Part};
use super::palette::Color;
use crate::modelling::rig::{Rig, Side};
use crate::modelling::surface::{Face, Surface, oval};
use crate::modelling::weights::Weights;
use crate::modelling::{bump, ramp};

/// A boot's outline at each height: its half-width, heel and toe.
const BOOT: [[f64; 4]; 12] = [
    [0.000, 0.054, -0.090, 0.200],
    [0.000, 0.064, -0.102, 0.216],
    [0.020, 0.066, -0.104, 0.219],
    [0.024, 0.062, -0.099, 0.213],
    [0.058, 0.062, -0.098, 0.208],
    [0.085, 0.056, -0.090, 0.120],
    [0.125, 0.051, -0.075, 0.056],
    [0.200, 0.057, -0.076, 0.052],
    [0.215, 0.066, -0.084, 0.060],
    [0.255, 0.072, -0.088, 0.066],
    [0.262, 0.066, -0.082, 0.060],
    [0.245, 0.040, -0.055, 0.035],
];
/// How many of the boot's rings outline its sole.
const SOLE_RINGS: usize = 4;

/// The figure in a painted T-shirt and shorts.
pub fn underclothes(rig: &Rig, figure: &Surface<Part>) -> Surface<Color> {
    figure.select(|face| {
        let centre = figure.centre(&face.corners);
        Some(match face.tag {
            Part::Arm(side) if rig.reach_of(side, centre) < 0.137 => Color::Shirt,
            Part::Torso if centre.y < 0.955 => Color::Shorts,
            Part::Torso if !is_neck(centre) => Color::Shirt,
            Part::Leg if centre.y > 0.65 => Color::Shorts,
            _ => Color::Skin,
        })
    })
}

fn is_neck(point: DVec3) -> bool {
    point.y > 1.376 + 0.012 * (point.x / 0.076).powi(2)
}

/// An open jacket with a hood and two cords, whose bones it adds to the rig.
pub fn jacket(rig: &mut Rig, figure: &Surface<Part>) -> Surface<Color> {
    let is_on_middle = |&corner: &usize| figure.vertices[corner].position.x.abs() < 1e-6;
    let mut jacket = figure.select(|face| {
        let centre = figure.centre(&face.corners);
        let is_opening = centre.z > 0.0 && face.corners.iter().any(is_on_middle);
        let is_covered = match face.tag {
            Part::Torso => centre.y > 0.925 && !is_neck(centre) && !is_opening,
            Part::Arm(side) => rig.reach_of(side, centre) < 0.471,
            Part::Leg => false,
        };
        is_covered.then_some(Color::Jacket)
    });
    let on_edge: BTreeSet<_> = jacket.open_edges().into_iter().map(|(from, _)| from).collect();
    for face in &mut jacket.faces {
        if face.corners.iter().any(|corner| on_edge.contains(corner)) {
            face.tag = Color::Ribbing;
        }
    }
    let clearance = |point: DVec3| {
        let reach = rig.reach_of(Side::of(point), point);
        let (sleeve, waist) = (ramp(0.2, 0.26, point.x.abs()), ramp(1.2, 1.0, point.y));
        0.012
            + sleeve * (0.009 * bump(0.38, 0.2, reach) - 0.012 * ramp(0.42, 0.46, reach))
            + (1.0 - sleeve) * 0.013 * waist
    };
    lift(&mut jacket, &figure.normals(), clearance, Color::Ribbing);
    hood(&mut jacket, rig);
    Side::BOTH.into_iter().for_each(|side| cord(&mut jacket, rig, side));
    jacket
}

fn hood(jacket: &mut Surface<Color>, rig: &mut Rig) {
    rig.add_chain("spine_03", ["hood".to_owned()], &[dvec3(0.0, 1.39, -0.085), dvec3(0.0, 1.27, -0.135)]);
    let weights_at =
        |point: DVec3| Weights::rigid(rig.id("spine_03")).towards(rig.id("hood"), ramp(-0.06, -0.13, point.z));
    let roll = |along: f64| {
        let (bearing, fullness) = (0.36 + (2.0 * PI - 0.72) * along, (PI * along).sin());
        let outwards = dvec3(bearing.sin(), 0.0, bearing.cos());
        let centre =
            dvec3(0.0, 1.335 + 0.062 * fullness.abs().powf(0.55), -0.004) + outwards * dvec3(0.092, 0.0, 0.098);
        (centre, (outwards - DVec3::Y * 0.4).normalize() * (0.008 + 0.027 * fullness), 0.009 + 0.018 * fullness)
    };
    jacket.sweep((10, 24), roll, Color::Ribbing, &weights_at);
    let pouch = [dvec3(0.0, 0.066, 0.014), DVec3::X * 0.1, dvec3(0.0, -0.006, 0.036)];
    jacket.ellipsoid(dvec3(0.0, 1.34, -0.11), pouch, Color::Ribbing, &weights_at);
}

fn cord(jacket: &mut Surface<Color>, rig: &mut Rig, side: Side) {
    let path = |along: f64| {
        side.mirror(dvec3(0.046 + 0.014 * along, 1.345 - 0.14 * along, 0.09 + along * (0.088 - 0.046 * along)))
    };
    let names = ["cord_01", "cord_02"].map(|stem| side.name(stem));
    rig.add_chain("spine_03", names.clone(), &[0.0, 0.5, 1.0].map(path));
    let weights_at =
        |point: DVec3| Weights::rigid(rig.id(&names[0])).towards(rig.id(&names[1]), ramp(1.3, 1.25, point.y));
    let section = |along| {
        let radius = 0.0035 + 0.002 * ramp(0.7, 0.9, along);
        (path(along), DVec3::X * radius, radius)
    };
    jacket.sweep((6, 8), section, Color::Cord, &weights_at);
}

/// Trousers with a belt, tucked into boots.
pub fn trousers(rig: &Rig, figure: &Surface<Part>) -> Surface<Color> {
    let mut trousers = figure.select(|face| match (face.tag, figure.centre(&face.corners).y) {
        (Part::Torso, 0.955..0.985) => Some(Color::Leather),
        (Part::Torso, ..0.955) | (Part::Leg, 0.2..) => Some(Color::Denim),
        _ => None,
    });
    let clearance = |point: DVec3| 0.009 + 0.011 * bump(0.44, 0.24, point.y) + 0.005 * bump(0.29, 0.08, point.y);
    lift(&mut trousers, &figure.normals(), clearance, Color::Leather);
    Side::BOTH.into_iter().for_each(|side| trousers.append(boot(rig, side)));
    trousers
}

fn boot(rig: &Rig, side: Side) -> Surface<Color> {
    let rings = BOOT.map(|[y, half_width, heel, toe]| {
        let centre = side.mirror(dvec3(0.103, y, heel.midpoint(toe)));
        oval(16, centre, DVec3::Z * (toe - heel) / 2.0, DVec3::X * half_width, 2.0 + ramp(0.125, 0.05, y))
    });
    let mut cage = Surface::new();
    cage.loft(&rings, Color::Leather, &|point| figure::leg_weights(rig, side, point));
    // Strips across the sole bend with the foot, which the one face that closes the loft would not.
    let count = cage.faces.remove(0).corners.len();
    for strip in 0..count / 2 {
        let mut corners = vec![(count - strip) % count, count - strip - 1, strip + 1, strip];
        corners.dedup();
        cage.cap(&corners[usize::from(strip == 0)..], Color::Sole);
    }
    let is_sole = |face: &Face<Color>| face.corners.iter().all(|&corner| corner < SOLE_RINGS * count);
    let mut boot = cage.select(|face| Some(if is_sole(face) { Color::Sole } else { face.tag })).subdivided();
    boot.vertices.iter_mut().for_each(|vertex| vertex.weights = figure::leg_weights(rig, side, vertex.position));
    boot
}

/// Lifts cloth off the skin by `clearance`, and closes the gap at its edges with a hem.
fn lift(cloth: &mut Surface<Color>, normals: &[DVec3], clearance: impl Fn(DVec3) -> f64, hem: Color) {
    let on_skin = cloth.vertices.clone();
    for (vertex, normal) in cloth.vertices.iter_mut().zip(normals) {
        vertex.position += normal * clearance(vertex.position).max(0.007);
    }
    // The hem has vertices of its own, so that it meets the cloth at a sharp edge.
    let mut hems = Surface { vertices: [cloth.vertices.clone(), on_skin].concat(), faces: Vec::new() };
    for (from, to) in cloth.open_edges() {
        hems.cap(&[to, from, from + normals.len(), to + normals.len()], hem);
    }
    cloth.append(hems);
}
