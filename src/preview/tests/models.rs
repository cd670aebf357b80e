//! Flat models whose images can be worked out by hand, and ways to measure those images.
//!
//! The tests of the `preview` command use this file too.

use image::RgbImage;
use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};
use sinew_core::model::{
    Clip, Influence, Influences, Material, Mesh, Node, NodeKind, Primitive, Property, Skin, Track, Transform,
};

pub const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);
pub const GREEN: Vec4 = Vec4::new(0.0, 1.0, 0.0, 1.0);
pub const BLUE: Vec4 = Vec4::new(0.0, 0.0, 1.0, 1.0);

pub fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform { translation: Vec3::new(x, y, z), ..Transform::default() }
}

/// Adds a rectangle that faces +Z, with a node, a mesh and a material of its own. Returns the node.
pub fn add_card(scene: &mut Scene, name: &str, [left, bottom, right, top]: [f32; 4], color: Vec4) -> usize {
    let mut card = Primitive::default();
    card.positions =
        [(left, bottom), (right, bottom), (right, top), (left, top)].map(|(x, y)| Vec3::new(x, y, 0.0)).into();
    card.uv_sets = vec![vec![Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO]];
    card.indices = vec![0, 1, 2, 0, 2, 3];
    card.material = Some(scene.materials.len());
    let (mut material, mut mesh, mut node) =
        (Material::default(), Mesh::default(), Node::new(name, None, at(0.0, 0.0, 0.0)));
    material.base_color = color;
    mesh.primitives.push(card);
    node.mesh = Some(scene.meshes.len());
    scene.materials.push(material);
    scene.meshes.push(mesh);
    scene.nodes.push(node);
    scene.nodes.len() - 1
}

/// A card one metre square, which stands on the floor.
pub fn card(color: Vec4) -> Scene {
    let mut scene = Scene::default();
    add_card(&mut scene, "Card", [0.0, 0.0, 1.0, 1.0], color);
    scene
}

/// Adds a clip of one second at 30 frames, with evenly spaced keys of one track.
pub fn add_clip(scene: &mut Scene, name: &str, node: usize, property: Property, keys: &[&[f32]]) {
    let times = (0..keys.len()).map(|key| key as f32 / (keys.len() - 1) as f32).collect();
    let mut clip = Clip::new(name, 30.0, 0.0, 1.0);
    clip.tracks.push(Track::linear(node, property, times, keys.concat()));
    scene.clips.push(clip);
}

/// A red strip from y = 0 to 1 on `root`, and a green one from 1 to 2 on `elbow`, which `bend` rotates towards +X.
pub fn arm() -> Scene {
    let mut scene = Scene::default();
    let mut skin = Skin::default();
    for (joint, name) in ["root", "elbow", "tip"].into_iter().enumerate() {
        scene.nodes.push(Node::new(name, joint.checked_sub(1), at(0.0, joint.min(1) as f32, 0.0)));
        scene.nodes[joint].kind = NodeKind::Bone;
        skin.push(joint, DAffine3::from_translation(DVec3::NEG_Y * joint as f64));
    }
    scene.skins.push(skin);
    for (joint, (name, color)) in [("Lower", RED), ("Upper", GREEN)].into_iter().enumerate() {
        let node = add_card(&mut scene, name, [-0.1, joint as f32, 0.1, joint as f32 + 1.0], color);
        scene.nodes[node].skin = Some(0);
        scene.meshes[joint].primitives[0].influences =
            Influences::from_vertices([[Influence { joint: joint as u32, weight: 1.0 }]; 4]);
    }
    let half = std::f32::consts::FRAC_1_SQRT_2;
    add_clip(&mut scene, "bend", 1, Property::Rotation, &[&[0.0, 0.0, 0.0, 1.0], &[0.0, 0.0, -half, half]]);
    scene
}

pub fn frame(sheet: &RgbImage, column: u32, row: u32) -> RgbImage {
    image::imageops::crop_imm(sheet, 130 * column, 130 * row, 128, 128).to_image()
}

/// The pixels of one pure colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    pub count: usize,
    pub min: Vec2,
    pub max: Vec2,
}

impl Patch {
    pub fn find(rendered: &RgbImage, color: Vec4) -> Option<Self> {
        let fits = |channel: usize, level: u8| if color[channel] > 0.5 { level > 150 } else { level < 125 };
        let pixels = rendered.enumerate_pixels().filter(|(.., pixel)| (0..3).all(|it| fits(it, pixel[it])));
        let positions = pixels.map(|(x, y, _)| Vec2::new(x as f32, y as f32));
        let patches = positions.map(|position| Self { count: 1, min: position, max: position + 1.0 });
        patches.reduce(|a, b| Self { count: a.count + b.count, min: a.min.min(b.min), max: a.max.max(b.max) })
    }

    #[track_caller]
    pub fn of(rendered: &RgbImage, color: Vec4) -> Self {
        Self::find(rendered, color).expect("the colour is not in the image")
    }

    pub fn size(self) -> Vec2 {
        self.max - self.min
    }

    pub fn centre(self) -> Vec2 {
        self.min.midpoint(self.max)
    }
}

#[track_caller]
pub fn assert_pixels(found: Vec2, expected: Vec2) {
    assert!(found.abs_diff_eq(expected, 2.1), "found {found}, expected {expected}");
}

/// How many pixels differ by more than rounding would explain.
pub fn differences(a: &RgbImage, b: &RgbImage) -> usize {
    assert_eq!(a.dimensions(), b.dimensions());
    a.pixels().zip(b.pixels()).filter(|(a, b)| (0..3).any(|it| a[it].abs_diff(b[it]) > 12)).count()
}
