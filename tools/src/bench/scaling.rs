//! Converts generated FBX files with ten times the vertices, joints or frames of a base file, and a large
//! file to FBX and to GLB.

use glam::{DAffine3, Quat, Vec2, Vec3};
use sinew::model::{Clip, Influence, Influences, Mesh, Node, NodeKind, Primitive, Property, Skin, Track, Transform};
use sinew::{Scene, export};

use super::{Cost, judge, sinew_program, verdict};
use crate::Result;

const RUNS: usize = 7;
const FRAME_RATE: f64 = 30.0;
const COLUMNS: usize = 100;

#[derive(Clone, Copy)]
struct Size {
    vertices: usize,
    joints: usize,
    frames: usize,
}

pub fn run() -> Result<()> {
    let (sinew, scratch) = (sinew_program()?, tempfile::tempdir()?);
    let (input, output) = (scratch.path().join("in.fbx"), scratch.path().join("out.glb"));
    let cost = |size| {
        let _ = export::write(&ribbon(size), &input)?;
        Cost::of_converting(&sinew, &input, &output, RUNS)
    };
    // In each pair the part that grows is most of the work, so that nothing else hides its growth.
    let small = Size { vertices: 200, joints: 20, frames: 30 };
    let pairs = [
        ("vertices", [50_000, 500_000].map(|vertices| Size { vertices, ..small })),
        ("joints", [500, 5000].map(|joints| Size { joints, ..small })),
        ("frames", [3000, 30_000].map(|frames| Size { frames, ..small })),
    ];
    let mut all_hold = true;
    for (name, [base, tenfold]) in pairs {
        let (base, tenfold) = (cost(base)?, cost(tenfold)?);
        all_hold &= judge(&format!("time for ten times the {name}"), tenfold.seconds / base.seconds, 0.0..=12.0);
        all_hold &=
            judge(&format!("memory for ten times the {name}"), tenfold.peak_bytes / base.peak_bytes, 0.0..=12.0);
    }
    let large = ribbon(Size { vertices: 500_000, joints: 100, frames: 3000 });
    let _ = export::write(&large, &output)?;
    let [fbx, glb] =
        ["again.fbx", "again.glb"].map(|it| Cost::of_converting(&sinew, &output, &scratch.path().join(it), RUNS));
    all_hold &= judge("time to convert to FBX, over GLB", fbx?.seconds / glb?.seconds, 0.0..=3.0);
    verdict(all_hold)
}

/// A sheet one metre long, skinned to a waving chain of bones.
fn ribbon(size: Size) -> Scene {
    let (mut scene, mut skin) = (Scene::default(), Skin::default());
    let mut clip = Clip::new("wave", FRAME_RATE, 0.0, size.frames as f64 / FRAME_RATE);
    let times: std::sync::Arc<[f32]> = clip.frame_times().into_iter().map(|time| time as f32).collect();
    let step = Vec3::Y / size.joints as f32;
    for joint in 0..size.joints {
        let rest = Transform { translation: step, ..Transform::IDENTITY };
        let mut node = Node::new(format!("bone{joint}"), joint.checked_sub(1), rest);
        node.kind = NodeKind::Bone;
        scene.nodes.push(node);
        skin.push(joint, DAffine3::from_translation(-step.as_dvec3() * (joint + 1) as f64));
        let rotation = |time: &f32| Quat::from_rotation_z(0.1 * (3.0 * time + joint as f32).sin()).to_array();
        clip.tracks.push(Track::linear(
            joint,
            Property::Rotation,
            times.clone(),
            times.iter().flat_map(rotation).collect(),
        ));
    }
    let (mut mesh, mut node) = (Mesh::default(), Node::new("ribbon", None, Transform::IDENTITY));
    mesh.primitives.push(sheet(size));
    (node.mesh, node.skin) = (Some(0), Some(0));
    scene.nodes.push(node);
    (scene.meshes, scene.skins, scene.clips) = (vec![mesh], vec![skin], vec![clip]);
    scene
}

fn sheet(size: Size) -> Primitive {
    let rows = size.vertices / COLUMNS;
    let uv_of =
        |vertex: usize| Vec2::new((vertex % COLUMNS) as f32 / COLUMNS as f32, (vertex / COLUMNS) as f32 / rows as f32);
    let uvs: Vec<_> = (0..size.vertices).map(uv_of).collect();
    let mut sheet = Primitive::default();
    let cells = (0..size.vertices - COLUMNS).filter(|vertex| vertex % COLUMNS != COLUMNS - 1);
    sheet.indices =
        cells.flat_map(|v| [v, v + 1, v + COLUMNS, v + 1, v + COLUMNS + 1, v + COLUMNS].map(|v| v as u32)).collect();
    sheet.positions = uvs.iter().map(|uv| uv.extend(0.0)).collect();
    sheet.normals = vec![Vec3::Z; size.vertices];
    sheet.influences = Influences::from_vertices(uvs.iter().map(|uv| {
        let along = uv.y * (size.joints - 1) as f32;
        [(0, 1.0 - along.fract()), (1, along.fract())]
            .map(|(next, weight)| Influence { joint: along as u32 + next, weight })
    }));
    sheet.uv_sets.push(uvs);
    sheet
}
