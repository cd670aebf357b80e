//! A skirt on chains of its own, and a run to wear it in.

use std::f64::consts::TAU;

use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DQuat, DVec3, dvec3};
use sinew_core::model::{Influence, Influences, Mesh, Node, NodeKind, Primitive, Skin, Transform};

use crate::motions::carried;
use crate::rigs::Rig;

const CHAINS: u32 = 8;
const BONES: u32 = 3;
/// Squares of cloth between two chains, and along each bone.
const SQUARES: u32 = 8;

/// In metres.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// Above the pelvis.
    pub rise: f64,
    pub length: f64,
    pub waist_radius: f64,
    pub hem_radius: f64,
}

pub const KNEE_LENGTH: Cut = Cut { rise: 0.08, length: 0.54, waist_radius: 0.2, hem_radius: 0.32 };

/// The body's skeleton with only the mesh `Skirt`, whose bones are `skirt_CHAIN_BONE`.
pub fn skirt_for(body: &Scene, cut: Cut) -> Scene {
    let mut scene = body.clone().with_clips(Vec::new());
    scene.remove_meshes(&Vec::from_iter(body.mesh_instances().map(|(node, ..)| node)));
    let (pelvis, mut node_to_world) = (scene.node_named("pelvis").unwrap(), scene.bind_pose_to_world());
    let waist = node_to_world[pelvis].translation + DVec3::Y * cut.rise;
    let point = |around: f64, down: f64| {
        let (radius, (sin, cos)) =
            (cut.waist_radius + (cut.hem_radius - cut.waist_radius) * down, (TAU * around).sin_cos());
        waist + dvec3(sin * radius, -cut.length * down, cos * radius)
    };
    let first = scene.nodes.len() as u32;
    for (chain, bone) in (0..CHAINS).flat_map(|chain| (0..BONES).map(move |bone| (chain, bone))) {
        let parent = if bone == 0 { pelvis } else { scene.nodes.len() - 1 };
        let at = point(f64::from(chain) / f64::from(CHAINS), f64::from(bone) / f64::from(BONES));
        let rest = Transform::from_daffine(node_to_world[parent].inverse() * DAffine3::from_translation(at));
        scene.nodes.push(Node::new(format!("skirt_{chain}_{bone}"), Some(parent), rest).with_kind(NodeKind::Bone));
        node_to_world.push(DAffine3::from_translation(at));
    }

    let (mut cloth, mut weights, columns, rows) = (Primitive::default(), Vec::new(), CHAINS * SQUARES, BONES * SQUARES);
    for (row, column) in (0..=rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let around = f64::from(column) / f64::from(columns);
        cloth.positions.push(point(around, f64::from(row) / f64::from(rows)).as_vec3());
        // Each weight fades to the next chain, and across a joint to the next bone.
        let (across, along) = ((column % SQUARES) as f32 / SQUARES as f32, row as f32 / SQUARES as f32);
        let (joint, lower) = (along.round(), ((along - along.round()) * 2.0 + 0.5).clamp(0.0, 1.0));
        let node = |chain: u32, bone: f32| match bone {
            ..0.0 => pelvis as u32,
            _ => first + chain % CHAINS * BONES + (bone as u32).min(BONES - 1),
        };
        let sides = [(column / SQUARES, 1.0 - across), (column / SQUARES + 1, across)];
        weights.push(
            sides
                .into_iter()
                .flat_map(move |(chain, side)| {
                    [(joint - 1.0, 1.0 - lower), (joint, lower)]
                        .map(|(bone, weight)| Influence { joint: node(chain, bone), weight: side * weight })
                })
                .collect::<Vec<_>>(),
        );
        let [here, next] = [column, (column + 1) % columns].map(|it| row * columns + it);
        cloth.indices.extend(
            [here, here + columns, next + columns, here, next + columns, next].into_iter().filter(|_| row < rows),
        );
    }
    cloth.influences = Influences::from_vertices(weights);
    let mut skin = Skin::default();
    node_to_world.iter().enumerate().for_each(|(node, matrix)| _ = skin.push(node, matrix.inverse()));
    (scene.meshes, scene.skins) = (vec![Mesh::default().with_primitives(vec![cloth])], vec![skin]);
    scene.nodes.push(Node::new("Skirt", None, Transform::IDENTITY).with_mesh(Some(0)).with_skin(Some(0)));
    scene
}

/// A run on the spot, some fraction of the way through its two steps. An `effort` of 1 lifts the thighs by 55° and
/// folds the knees by 100°, and 0 stands.
pub fn running(rig: &Rig, phase: f64, effort: f64) -> Rig {
    let legs = [("l", 0.0), ("r", 0.5)].into_iter().fold(rig.clone(), |pose, (side, lag)| {
        let angle = TAU * (phase + lag);
        let [knee, hip] =
            [55.0 + 45.0 * (angle + 0.5).cos(), -15.0 - 40.0 * angle.sin()].map(|it| (effort * it).to_radians());
        pose.bent(&format!("calf_{side}"), DQuat::from_rotation_x(knee))
            .bent(&format!("thigh_{side}"), DQuat::from_rotation_x(hip))
    });
    let (sway, bob) = (0.12 * (TAU * phase).sin(), 0.04 * (2.0 * TAU * phase).cos());
    carried(legs, effort * sway, DVec3::Y * effort * bob)
}
