//! The head, with its face and hair.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, dvec2, dvec3};

use super::palette::Color;
use crate::modelling::ramp;
use crate::modelling::rig::{Rig, Side};
use crate::modelling::surface::{Surface, oval};
use crate::modelling::weights::Weights;

const CENTRE: DVec3 = dvec3(0.0, 1.548, 0.004);
const RADII: DVec3 = dvec3(0.112, 0.135, 0.118);
/// On the face, from [`CENTRE`].
const EYE: DVec2 = dvec2(0.045, -0.014);
const EYE_RADII: DVec2 = dvec2(0.0225, 0.0225);

/// Each lock's bearing from the nose at its root and its tip and the angle of its tip from the crown, in degrees, and its half-width.
const LOCKS: [[f64; 4]; 15] = [
    [35.0, -8.0, 73.0, 0.030],
    [10.0, -34.0, 76.0, 0.031],
    [-20.0, -58.0, 88.0, 0.030],
    [50.0, 20.0, 66.0, 0.026],
    [50.0, 54.0, 82.0, 0.028],
    [80.0, 72.0, 108.0, 0.026],
    [-60.0, -74.0, 108.0, 0.026],
    [100.0, 98.0, 88.0, 0.032],
    [-90.0, -98.0, 88.0, 0.032],
    [115.0, 122.0, 120.0, 0.034],
    [-115.0, -122.0, 120.0, 0.034],
    [145.0, 152.0, 130.0, 0.036],
    [-145.0, -152.0, 130.0, 0.036],
    [180.0, 180.0, 134.0, 0.036],
    [-10.0, -46.0, 52.0, 0.034],
];

/// The head with its eyes open (0) or shut (1). The faces are the same either way.
pub fn surface(rig: &Rig, blink: f64) -> Surface<Color> {
    let head = rig.id("head");
    let on_head = |_| Weights::rigid(head);
    let mut surface = Surface::new();
    let ring =
        |step| (0..28).map(|n| on_skull(TAU * f64::from(n) / 28.0, PI * (19.3 - f64::from(step)) / 19.6)).collect();
    surface.loft(&(0..20).map(ring).collect::<Vec<_>>(), Color::Skin, &on_head);

    let nose = [DVec3::Z * 0.015, DVec3::X * 0.014, DVec3::Y * 0.012];
    surface.ellipsoid(on_face(dvec2(0.0, -0.045), -0.001), nose, Color::Skin, &on_head);
    let smile = |along: f64| dvec2(0.027 * along, -0.083 + 0.009 * along * along);
    stroke(&mut surface, smile, 0.0024, Color::Mouth, &on_head);
    for side in Side::BOTH {
        let ear = [dvec3(0.006, 0.0, 0.007), dvec3(0.004, 0.027, -0.003), dvec3(-0.017, 0.0, 0.014)];
        let ear_centre = CENTRE + side.mirror(dvec3(0.114, -0.024, -0.004));
        surface.ellipsoid(ear_centre, ear.map(|axis| side.mirror(axis)), Color::Skin, &on_head);
        let brow = |along: f64| {
            dvec2(side.sign() * (0.047 + 0.022 * along), 0.027 - 0.005 * along * along - 0.001 * along - 0.003 * blink)
        };
        stroke(&mut surface, brow, 0.0038, Color::Hair, &on_head);
        eye(&mut surface, side, blink, &on_head);
    }
    hair(&mut surface, &on_head);
    surface
}

/// The centre, half-width and half-depth of the skull at a height from -1 to 1.
fn section(height: f64) -> (DVec3, f64, f64) {
    let (radius, jaw) = ((1.0 - height.abs().powf(2.3)).powf(1.0 / 2.3), height.min(0.0).powi(2));
    let centre = CENTRE + dvec3(0.0, RADII.y * height, 0.03 * jaw);
    (centre, RADII.x * radius * (1.0 - 0.14 * jaw), RADII.z * radius * (1.0 - 0.12 * jaw))
}

/// By its bearing from the nose and its angle from the crown.
fn on_skull(bearing: f64, from_crown: f64) -> DVec3 {
    let (centre, width, depth) = section(from_crown.cos());
    centre + dvec3(width * bearing.sin(), 0.0, depth * bearing.cos())
}

/// By where it is as seen from the front, and its distance off the skin.
fn on_face(position: DVec2, lift: f64) -> DVec3 {
    let (centre, width, depth) = section(position.y / RADII.y);
    let point = centre + dvec3(position.x, 0.0, depth * (1.0 - (position.x / width).powi(2)).sqrt());
    point + outwards(point) * lift
}

fn outwards(point: DVec3) -> DVec3 {
    (point - CENTRE).normalize()
}

/// A raised line with thin ends, along a path from -1 to 1 on the face.
fn stroke(
    surface: &mut Surface<Color>,
    path: impl Fn(f64) -> DVec2,
    width: f64,
    color: Color,
    weights_at: &impl Fn(DVec3) -> Weights,
) {
    let section = |part: f64| {
        let along = 2.0 * part - 1.0;
        let (centre, girth) = (on_face(path(along), 0.001), (1.0 - 0.9 * along * along).sqrt());
        (centre, outwards(centre) * 0.002 * girth, width * girth)
    };
    surface.sweep((4, 10), section, color, weights_at);
}

/// A shallow dome under a line of lashes. Blinking lowers the lashes and folds the dome away behind them.
fn eye(surface: &mut Surface<Color>, side: Side, blink: f64, weights_at: &impl Fn(DVec3) -> Weights) {
    let position = |on_disc: DVec2| {
        let shut = -0.15 - 0.4 * (1.0 - on_disc.x * on_disc.x);
        let open = on_disc.y * if on_disc.y < 0.0 { 0.85 } else { 1.0 };
        (EYE + EYE_RADII * on_disc.with_y(open + (shut - open) * blink * 0.98)) * dvec2(side.sign(), 1.0)
    };
    let rings = [1.0, 0.7, 0.35].map(|radius| {
        let disc = oval(16, DVec3::ZERO, DVec3::X * radius * side.sign(), DVec3::Y * radius, 2.0);
        let lift = 0.0006 + 0.003 * (1.0 - radius * radius) * (1.0 - blink);
        let points: Vec<_> = disc.iter().map(|point| on_face(position(point.truncate()), lift)).collect();
        let ring = surface.add_vertices(&points, weights_at);
        for (&vertex, point) in ring.iter().zip(disc) {
            // The iris sits a little towards the nose, so that the eyes do not stare apart.
            surface.vertices[vertex].uv = 0.5 + 0.45 * dvec2((point.x + 0.1) * side.sign(), -point.y);
        }
        ring
    });
    rings.windows(2).for_each(|pair| surface.bridge(&pair[0], &pair[1], Color::Eyes));
    surface.cap(&rings[2], Color::Eyes);
    stroke(surface, |along| position(DVec2::from_angle(1.5 - 1.6 * along)), 0.0026, Color::Lashes, weights_at);
}

/// A cap, and locks that lie over it.
fn hair(surface: &mut Surface<Color>, weights_at: &impl Fn(DVec3) -> Weights) {
    let lifted = |bearing, from_crown, lift: f64| {
        let point = on_skull(bearing, from_crown);
        point + outwards(point) * lift
    };
    let cap_ring = |(part, lift): (f64, f64)| {
        let point = |n| {
            let from_nose = PI - (TAU * f64::from(n) / 28.0 - PI).abs();
            let hairline = 0.95 + 0.6 * ramp(0.6, 1.4, from_nose) + 0.72 * ramp(1.6, 2.5, from_nose);
            lifted(TAU * f64::from(n) / 28.0, hairline * part, lift)
        };
        (0..28).map(point).collect()
    };
    let profile = [
        (1.0, -0.004),
        (0.97, 0.007),
        (0.85, 0.013),
        (0.7, 0.016),
        (0.55, 0.018),
        (0.4, 0.019),
        (0.22, 0.02),
        (0.05, 0.02),
    ];
    surface.loft(&profile.map(cap_ring), Color::Hair, weights_at);
    for [root, tip, length, width] in LOCKS {
        let section = |along: f64| {
            let bearing = (root + (tip - root) * along).to_radians();
            let centre = lifted(
                bearing,
                (6.0 + (length - 6.0) * along).to_radians(),
                0.014 + 0.006 * (PI * along).sin() - 0.004 * along,
            );
            let girth = (PI * (0.12 + 0.875 * along)).sin().powf(0.7);
            (centre, outwards(centre) * 0.012 * girth, width * girth)
        };
        surface.sweep((6, 9), section, Color::Hair, weights_at);
    }
}
