//! A pillar of skin, and sleeves to put on it.

use std::f32::consts::TAU;
use std::ops::Range;

use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DVec3, Vec3};
use sinew_core::model::{
    Influence, Influences, Mesh, Morph, MorphClass, MorphDeltas, Node, NodeKind, Primitive, Skin, Transform,
};
use sinew_dress::fitting::{DressReport, FitOptions, dress};

use crate::vertices_of;

pub const SKIN_RADIUS: f32 = 0.15;
/// The pillar stands from 0 to this, and has a ring of vertices every 5 cm.
pub const HEIGHT: f32 = 2.0;
const BONES: [(&str, f32); 4] = [("base", 0.0), ("lower", 0.5), ("upper", 1.0), ("tip", 2.0)];

/// An open tube around the y axis, with a seam of doubled vertices as a textured mesh has.
pub fn tube(heights: Range<f32>, sides: u32, radius_at: impl Fn(f32) -> f32) -> Primitive {
    let (mut tube, rows) = (Primitive::default(), ((heights.end - heights.start) / 0.05).round() as u32);
    for (row, side) in (0..=rows).flat_map(|row| (0..=sides).map(move |side| (row, side))) {
        let (y, (sin, cos)) =
            (heights.start + 0.05 * row as f32, (TAU * (side % sides) as f32 / sides as f32).sin_cos());
        tube.positions.push(Vec3::new(sin, 0.0, cos) * radius_at(y) + Vec3::Y * y);
        tube.normals.push(Vec3::new(sin, 0.0, cos));
        if row < rows && side < sides {
            let (here, above) = (row * (sides + 1) + side, (row + 1) * (sides + 1) + side);
            tube.indices.extend([here, here + 1, above + 1, here, above + 1, above]);
        }
    }
    tube
}

/// The weight of `upper` at a height. The rest is on `lower`.
pub fn upper_weight(y: f32) -> f32 {
    ((y - 0.7) / 0.6).clamp(0.0, 1.0)
}

/// A mesh with no skeleton.
pub fn bare(name: &str, primitive: Primitive) -> Scene {
    let (mut scene, mut mesh) = (Scene::default(), Mesh::default());
    mesh.primitives.push(primitive);
    scene.meshes.push(mesh);
    scene.nodes.push(Node::new(name, None, Transform::IDENTITY));
    scene.nodes[0].mesh = Some(0);
    scene
}

pub fn skinned(name: &str, mut primitive: Primitive) -> Scene {
    let weights = |at: &Vec3| {
        [(1, 1.0 - upper_weight(at.y)), (2, upper_weight(at.y))].map(|(joint, weight)| Influence { joint, weight })
    };
    primitive.influences = Influences::from_vertices(primitive.positions.iter().map(weights));
    let (mut scene, mut skin, mut below) = (bare(name, primitive), Skin::default(), 0.0);
    for (index, (name, y)) in BONES.into_iter().enumerate() {
        let rest = Transform { translation: Vec3::Y * (y - below), ..Transform::IDENTITY };
        let mut bone = Node::new(name, (index > 0).then_some(index), rest);
        (bone.kind, below) = (NodeKind::Bone, y);
        skin.push(scene.nodes.len(), DAffine3::from_translation(DVec3::NEG_Y * f64::from(y)));
        scene.nodes.push(bone);
    }
    scene.skins.push(skin);
    scene.nodes[0].skin = Some(0);
    scene
}

pub fn pillar_of(radius: f32, sides: u32) -> Scene {
    skinned("Pillar", tube(0.0..HEIGHT, sides, |_| radius))
}

pub fn pillar() -> Scene {
    pillar_of(SKIN_RADIUS, 32)
}

pub fn sleeve(name: &str, heights: Range<f32>, radius: f32) -> Scene {
    skinned(name, tube(heights, 32, |_| radius))
}

pub fn options(choose: impl FnOnce(&mut FitOptions)) -> FitOptions {
    let mut options = FitOptions::default();
    choose(&mut options);
    options
}

pub fn dressed(mut body: Scene, outfits: &[Scene], choose: impl FnOnce(&mut FitOptions)) -> (Scene, DressReport) {
    let report = dress(&mut body, outfits, &vec![options(choose); outfits.len()]).unwrap().value;
    (body, report)
}

pub fn radii(vertices: &[DVec3]) -> Vec<f32> {
    vertices.iter().map(|at| at.x.hypot(at.z) as f32).collect()
}

pub fn radii_at_rest(scene: &Scene, name: &str) -> Vec<f32> {
    radii(&vertices_of(scene, name, &scene.rest_pose()))
}

#[track_caller]
pub fn assert_all_within(values: &[f32], range: Range<f32>) {
    assert!(!values.is_empty());
    values.iter().for_each(|value| assert!(range.contains(value), "{value} is outside {range:?}"));
}

/// Adds a target that moves every vertex away from the axis.
pub fn with_swell(mut scene: Scene, name: &str, by: f32, class: MorphClass) -> Scene {
    let (mesh, mut deltas, mut morph) = (&mut scene.meshes[0], MorphDeltas::default(), Morph::new(name, 0.0));
    deltas.positions = mesh.primitives[0].normals.iter().map(|normal| normal * by).collect::<Vec<Vec3>>();
    (deltas.vertices, morph.class) = ((0..deltas.positions.len() as u32).collect(), class);
    mesh.primitives[0].morph_deltas.push(deltas);
    mesh.morphs.push(morph);
    scene
}
