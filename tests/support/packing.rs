//! Small scenes, and a measure of packed clips that owes nothing to the packer's own.

use std::sync::Arc;

use sinew_core::Length;
use sinew_core::Warned;
use sinew_core::glam::{DVec3, Mat4, Quat, Vec2, Vec3, Vec4};
use sinew_core::model::*;
use sinew_formats::{Pose, Rig};
use sinew_io::import;
use sinew_pack::{PackOptions, Packed};

use crate::Scratch;

pub const BOUND: f64 = 1e-4;

pub fn at(translation: Vec3) -> Transform {
    Transform { translation, ..Transform::IDENTITY }
}

/// Bones of 30 cm, one above another.
pub fn chain(bones: usize) -> Scene {
    let mut scene = Scene::default();
    for bone in 0..bones {
        let mut node = Node::new(format!("bone{bone}"), bone.checked_sub(1), at(Vec3::Y * 0.3));
        node.kind = NodeKind::Bone;
        scene.nodes.push(node);
    }
    scene
}

pub fn frames(count: usize) -> Arc<[f32]> {
    (0..count).map(|frame| frame as f32 / 30.0).collect()
}

pub fn track<const N: usize>(
    node: NodeId,
    property: Property,
    times: &Arc<[f32]>,
    value: impl Fn(f32) -> [f32; N],
) -> Track {
    Track::linear(node, property, Arc::clone(times), times.iter().flat_map(|&time| value(time)).collect())
}

pub fn clip(name: &str, tracks: Vec<Track>) -> Clip {
    let keys = || tracks.iter().flat_map(|track| track.times.iter().copied().map(f64::from));
    let (start, end) = (keys().fold(f64::INFINITY, f64::min), keys().fold(0.0, f64::max));
    let mut clip = Clip::new(name, 30.0, start, end - start);
    clip.tracks = tracks;
    clip
}

pub fn sway(node: NodeId, times: &Arc<[f32]>) -> Track {
    let angles = |t: f32| Vec3::new((3.0 * t + node as f32).sin(), (5.0 * t).cos() * 0.4, (2.0 * t).sin() * 0.7);
    track(node, Property::Rotation, times, |t| Quat::from_scaled_axis(angles(t) * 0.6).to_array())
}

/// A ribbon up a chain of five bones, with every attribute, a morph target, a texture, a rigid prop and a clip.
pub fn character() -> Scene {
    let mut scene = chain(5);
    let mut ribbon = Primitive::default();
    ribbon.positions =
        (0..12).map(|n| Vec3::new((n % 2) as f32 * 0.2 - 0.1, (n / 2) as f32 * 0.31, 0.01 * n as f32)).collect();
    ribbon.indices = (0..10).flat_map(|n| [n, n + 1 + n % 2, n + 2 - n % 2]).collect();
    ribbon.normals = vec![Vec3::new(0.0, 0.6, 0.8); 12];
    ribbon.tangents = vec![Vec4::new(1.0, 0.0, 0.0, -1.0); 12];
    ribbon.uv_sets = [0.08, 3.0].map(|size| (0..12).map(|n| Vec2::splat(n as f32 * size)).collect()).into();
    ribbon.color_sets = vec![vec![Vec4::new(0.2, 0.4, 0.6, 1.0); 12]];
    ribbon.material = Some(0);
    let mut prop = Mesh::default();
    prop.primitives = vec![ribbon.clone()];

    let influences =
        |n: u32| (0..5).map(move |joint| Influence { joint, weight: 1.0 / (1 + (n / 2).abs_diff(joint)) as f32 });
    ribbon.influences = Influences::from_vertices((0..12).map(influences));
    let mut deltas = MorphDeltas::default();
    (deltas.vertices, deltas.positions) = (vec![3, 7], vec![Vec3::Z * 0.2, Vec3::X * 0.1]);
    ribbon.morph_deltas = vec![deltas];
    let mut body = Mesh::default();
    (body.name, body.primitives, body.morphs) = ("ribbon".into(), vec![ribbon], vec![Morph::new("bulge", 0.25)]);
    let mut skin = Skin::default();
    skin.joints = (0..5).collect();
    skin.mesh_to_joint = (1..=5).map(|n| Mat4::from_translation(Vec3::NEG_Y * 0.3 * n as f32)).collect();
    (scene.meshes, scene.skins) = (vec![body, prop], vec![skin]);
    scene.nodes.extend([Node::new("Body", None, Transform::IDENTITY), Node::new("Sword", Some(4), at(Vec3::X * 0.1))]);
    (scene.nodes[5].mesh, scene.nodes[5].skin, scene.nodes[6].mesh) = (Some(0), Some(0), Some(1));

    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbImage::new(2, 2).write_to(&mut png, image::ImageFormat::Png).unwrap();
    scene.images.extend(Image::new("cloth", png.into_inner()));
    let mut texture = Texture::new(0);
    (texture.uv_set, texture.sampler.wrap, texture.sampler.mag_filter) = (1, [Wrap::Clamp, Wrap::Mirror], Some(9728));
    texture.transform = Some(UvTransform { offset: Vec2::X, rotation: 0.5, scale: Vec2::new(2.0, 3.0) });
    let mut material = Material::default();
    (material.name, material.roughness, material.alpha_mode) = ("Cloth".into(), 0.3, AlphaMode::Mask(0.4));
    (material.base_color_texture, material.normal_texture) = (Some(texture), Some(Texture::new(0)));
    material.extensions.insert("KHR_materials_sheen".into(), serde_json::json!({ "sheenRoughnessFactor": 0.5 }));
    material.extension_textures.insert(("KHR_materials_sheen".into(), "sheenColorTexture".into()), Texture::new(0));
    scene.materials.push(material);

    let times = frames(40);
    let mut tracks: Vec<_> = (0..4).map(|bone| sway(bone, &times)).collect();
    tracks.push(track(0, Property::Translation, &times, |t| [t * 9.0, 0.3, t.sin()]));
    tracks.push(track(4, Property::Rotation, &times, |t| Quat::from_rotation_y(t * 12.0).to_array()));
    tracks.push(track(2, Property::Scale, &times, |t| [1.0 + 0.2 * t; 3]));
    tracks.push(track(5, Property::MorphWeights, &times, |t| [(t * 4.0).sin()]));
    let mut wave = clip("Wave", tracks);
    for (name, time) in [("left", 0.0), ("right", 0.5)] {
        let mut event = Event::default();
        (event.name, event.time) = (name.into(), time);
        wave.events.push(event);
    }
    let mut curve = Curve::default();
    (curve.name, curve.times, curve.values) = ("grip".into(), vec![0.25, 0.75], vec![2.0, 4.0]);
    wave.curves.push(curve);
    scene.clips.push(wave);
    scene
}

pub fn sorted(triangles: &[[u32; 3]]) -> Vec<[u32; 3]> {
    let mut sorted = triangles.to_vec();
    sorted.sort_unstable();
    sorted
}

/// A sheet of `side` by `side` squares over the character's five bones, with its triangles shuffled.
pub fn sheet(side: u32) -> Primitive {
    let mut sheet = Primitive::default();
    let grid = (0..=side).flat_map(|y| (0..=side).map(move |x| Vec2::new(x as f32, y as f32) / side as f32));
    sheet.positions = grid.clone().map(|at| Vec3::new(at.x - 0.5, 0.3 + at.y, 0.05 * (6.0 * at.x).sin())).collect();
    sheet.normals = vec![Vec3::Z; sheet.positions.len()];
    sheet.uv_sets = vec![grid.clone().map(|at| Vec2::new(at.x, 1.0 - at.y)).collect()];
    let influences = |at: Vec2| [(0, 1.0 - at.y), (3, at.y)].map(|(joint, weight)| Influence { joint, weight });
    sheet.influences = Influences::from_vertices(grid.map(influences));
    let squares = (0..side * side).map(|n| n * 7919 % (side * side)).map(|n| n + n / side);
    sheet.indices = squares.flat_map(|n| [n, n + 1, n + side + 1, n + 1, n + side + 2, n + side + 1]).collect();
    sheet
}

/// Adds a node that shows these primitives on the character's skin.
pub fn add_mesh(scene: &mut Scene, name: &str, primitives: Vec<Primitive>) -> NodeId {
    let (mut mesh, mut node) = (Mesh::default(), Node::new(name, None, Transform::IDENTITY));
    (mesh.primitives, node.mesh, node.skin) = (primitives, Some(scene.meshes.len()), Some(0));
    scene.meshes.push(mesh);
    scene.nodes.push(node);
    scene.nodes.len() - 1
}

pub fn pack_within(scene: &Scene, bound: f64) -> Warned<Packed> {
    let mut options = PackOptions::default();
    options.error = Length::from_metres(bound);
    sinew_pack::pack(scene, "rig", &options).unwrap()
}

/// With options as a manifest gives them.
pub fn pack_with(scene: &Scene, options: &str) -> sinew_core::Result<Warned<Packed>> {
    sinew_pack::pack(scene, "rig", &toml::from_str(options).unwrap())
}

pub fn rig_of(packed: &Packed) -> Rig {
    Rig::parse(file(packed, ".rig")).unwrap()
}

pub fn pack(scene: &Scene) -> Packed {
    pack_within(scene, BOUND).value
}

/// The first file whose name ends so.
pub fn file<'a>(packed: &'a Packed, ending: &str) -> &'a [u8] {
    &packed.files.iter().find(|file| file.name.ends_with(ending)).unwrap().bytes
}

/// The worst error of a scene's first clip at some times on its clock, 3 cm along each axis of each joint at rest.
pub fn shell_error(scene: &Scene, packed: &Packed, times: impl IntoIterator<Item = f64>) -> f64 {
    let rig = Rig::parse(file(packed, ".rig")).unwrap();
    let (source, clip) = (&scene.clips[0], sinew_formats::Clip::parse(file(packed, ".clip"), &rig).unwrap());
    let nodes: Vec<_> = rig.joints().iter().map(|joint| scene.node_named(&joint.name).unwrap()).collect();
    let rest = scene.node_to_world(&scene.rest_pose());
    let (mut pose, mut worst) = (Pose::new(&rig), 0.0_f64);
    for seconds in times {
        let wanted = scene.pose_at(source, seconds);
        let mut found = wanted.clone();
        clip.sample(seconds - source.start, &mut pose);
        nodes.iter().zip(pose.joint_to_parent()).for_each(|(&node, &transform)| found.node_to_parent[node] = transform);
        let (wanted, found) = (scene.node_to_world(&wanted), scene.node_to_world(&found));
        for &node in &nodes {
            for point in DVec3::AXES.map(|axis| axis * 0.03 / rest[node].matrix3.x_axis.length()) {
                let error = wanted[node].transform_point3(point).distance(found[node].transform_point3(point));
                assert!(error.is_finite());
                worst = worst.max(error);
            }
        }
    }
    worst
}

pub const ENDINGS: [&str; 3] = [".rig", "Body.skin", ".clip"];

pub fn swaying(bones: usize) -> Scene {
    let mut scene = chain(bones);
    scene.clips.push(clip("Sway", (0..bones).map(|bone| sway(bone, &frames(50))).collect()));
    scene
}

pub fn unpack(packed: &Packed) -> Scene {
    let scratch = Scratch::new();
    let mut paths: Vec<_> = packed.files.iter().rev().map(|file| scratch.write(&file.name, &file.bytes)).collect();
    paths.retain(|path| path.extension().unwrap() != "png");
    let unpacked = import::unpack(&paths, &Default::default()).unwrap();
    assert_eq!(unpacked.warnings, []);
    unpacked.value
}
