//! Small scenes to export.

use sinew_core::Scene;
use sinew_core::glam::{DAffine3, Quat, Vec3, vec2, vec3};
use sinew_core::model::{
    Clip, Influence, Influences, Mesh, Morph, MorphDeltas, Node, NodeKind, Primitive, Property, Skin, Track, Transform,
};

pub fn trs(translation: Vec3, rotation: Quat, scale: Vec3) -> Transform {
    Transform { translation, rotation, scale }
}

/// A unit square in the xy plane whose left edge is at `x`.
pub fn square(x: f32) -> Primitive {
    let corners = [vec2(0.0, 0.0), vec2(1.0, 0.0), vec2(1.0, 1.0), vec2(0.0, 1.0)];
    let mut square = Primitive::default();
    square.indices = vec![0, 1, 2, 0, 2, 3];
    square.positions = corners.map(|corner| vec3(corner.x + x, corner.y, 0.0)).into();
    square.uv_sets = vec![corners.map(|corner| corner * 0.25).into()];
    square
}

/// One node that shows the primitives.
pub fn rigid(primitives: Vec<Primitive>) -> Scene {
    let (mut scene, mut mesh, mut node) =
        (Scene::default(), Mesh::default(), Node::new("panel", None, Transform::IDENTITY));
    mesh.primitives = primitives;
    node.mesh = Some(0);
    scene.meshes.push(mesh);
    scene.nodes.push(node);
    scene
}

/// A square with a morph target on node 0, skinned to the bones 1 and 2, which rest away from their bind pose.
pub fn flag() -> Scene {
    let mut cloth = square(0.0);
    let influences = |weight: f32| [Influence { joint: 0, weight: 1.0 - weight }, Influence { joint: 1, weight }];
    cloth.influences = Influences::from_vertices([0.0, 1.0, 0.75, 0.25].map(influences));
    let mut bulge = MorphDeltas::default();
    (bulge.vertices, bulge.positions) = (vec![1, 2], vec![Vec3::Z, vec3(0.5, 0.0, -0.25)]);
    cloth.morph_deltas = vec![MorphDeltas::default(), bulge];
    let mut scene = rigid(vec![cloth]);
    scene.meshes[0].morphs = vec![Morph::new("idle", 0.0), Morph::new("bulge", 0.3)];
    let mut skin = Skin::default();
    for (name, parent, x) in [("pole", None, 0.0), ("tip", Some(1), 1.0)] {
        let mut bone = Node::new(
            name,
            parent,
            trs(Vec3::X * x, Quat::from_rotation_y(0.4) * Quat::from_rotation_x(1.0), Vec3::ONE),
        );
        bone.kind = NodeKind::Bone;
        skin.push(scene.nodes.len(), DAffine3::from_translation((Vec3::NEG_X * x).into()));
        scene.nodes.push(bone);
    }
    scene.skins.push(skin);
    scene.nodes[0].skin = Some(0);
    scene
}

/// A second at 30 frames a second.
pub fn clip(name: &str, tracks: Vec<Track>) -> Clip {
    let mut clip = Clip::new(name, 30.0, 0.0, 1.0);
    clip.tracks = tracks;
    clip
}

/// A track whose keys are spread evenly over a second.
pub fn track<const N: usize>(node: usize, property: Property, keys: &[[f32; N]]) -> Track {
    let times = (0..keys.len()).map(|key| key as f32 / (keys.len() - 1) as f32).collect();
    Track::linear(node, property, times, keys.as_flattened().to_vec())
}

/// A rotation of a node by 90° about an axis, over a second.
pub fn quarter_turn(node: usize, axis: Vec3) -> Track {
    let keys = [0.0, std::f32::consts::FRAC_PI_2].map(|angle| Quat::from_axis_angle(axis, angle).to_array());
    track(node, Property::Rotation, &keys)
}

/// The [`flag`] in its bind pose, with `pole` at the origin and `tip` a metre along x, and a clip `wave` that rotates `tip`.
pub fn waving_flag() -> Scene {
    let mut scene = flag();
    scene.nodes.iter_mut().for_each(|node| node.rest.rotation = Quat::IDENTITY);
    scene.clips.push(clip("wave", vec![quarter_turn(2, Vec3::Y)]));
    scene
}

/// Adds a bone a quarter of a metre above its parent.
pub fn add_bone(scene: &mut Scene, name: &str, parent: Option<usize>) -> usize {
    let mut bone = Node::new(name, parent, trs(Vec3::Y * 0.25, Quat::IDENTITY, Vec3::ONE));
    bone.kind = NodeKind::Bone;
    scene.nodes.push(bone);
    scene.nodes.len() - 1
}
