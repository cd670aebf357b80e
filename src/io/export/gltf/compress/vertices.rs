//! How coarsely each mesh's positions, morph targets and weights can be rounded.

use glam::{DAffine3, DVec3};
use sinew_core::model::{Influences, Material, Mesh, NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use super::precision::{MeshPrecision, WeightSize, whole_weights};
use super::reach::stretch;

/// The most of the error that rounded weights may take.
const WEIGHT_SHARE: f64 = 0.55;
/// The least and the most that positions take of the error that weights leave. Keys take the rest.
const POSITION_SHARES: [f64; 2] = [0.15, 0.75];
/// A track that changes by less than this is only noise, and will cost one key.
const STILL: f32 = 1e-5;
/// Steps across a mesh, whatever the error: with fewer, small things lose their shape.
const MIN_STEPS: f64 = 512.0;
/// Morph targets that a game may turn on together, whatever the clips do.
const MIN_ACTIVE_MORPHS: f64 = 4.0;
/// Steps across a texture, which is a texel of a 4K one.
const UV_STEPS: f64 = 4096.0;
/// Vertices times poses, about two seconds' work. Beyond it, weights get 16 bits without a trial of 8.
const MAX_TRIED_SAMPLES: usize = 200_000_000;

/// The worst that any pose does to one mesh.
#[derive(Clone, Default)]
struct Extremes {
    /// Metres per unit of the mesh.
    stretch: f64,
    /// In metres, with weights of 8 bits.
    weight_error: f64,
    /// The square of the same, for each vertex that rounding changes.
    vertex_errors: Vec<f64>,
    /// In metres: how far apart its joints put the mesh's origin.
    spread: f64,
    /// The sum of its morph weights.
    active_morphs: f64,
}

/// A vertex whose weights change when they are rounded, with each joint's change.
type Rounded = (DVec3, Vec<(usize, f64)>);

/// Also returns, for each node, how much of the error they use on the vertices that it moves.
/// `times` has the times to check in each clip.
pub(super) fn precisions(scene: &Scene, times: &[Vec<f64>], error: f64) -> (Vec<MeshPrecision>, Vec<f64>) {
    let (mut precisions, mut spent) = (Vec::new(), vec![0.0_f64; scene.nodes.len()]);
    let rounded: Vec<_> = scene.meshes.iter().map(rounded_vertices).collect();
    // Each number costs the logarithm of its precision, so the total is least with shares in proportion to their counts.
    let vertices = scene.meshes.iter().map(Mesh::vertex_count).sum::<usize>() as f64;
    let moving = scene.clips.iter().flat_map(|clip| &clip.tracks).filter(|track| track.moves(STILL));
    let keys = moving.map(|track| track.times.len()).sum::<usize>() as f64;
    let position_share = (vertices / (vertices + keys)).clamp(POSITION_SHARES[0], POSITION_SHARES[1]);
    for (index, extremes) in survey(scene, times, &rounded, WEIGHT_SHARE * error).into_iter().enumerate() {
        let mesh = &scene.meshes[index];
        let points = mesh.primitives.iter().flat_map(|it| &it.positions).map(|it| it.as_dvec3());
        let (low, high) = bounds(points);
        let (size, metres) = ((high - low).max_element(), if extremes.stretch > 0.0 { extremes.stretch } else { 1.0 });
        // Rounding moves a point by half a cell's diagonal at most.
        let per_step = metres * 3.0_f64.sqrt() / 2.0;
        let active = if mesh.morphs.is_empty() { 0.0 } else { extremes.active_morphs.max(MIN_ACTIVE_MORPHS) };
        // Rounding takes at most a quarter of a step for each influence from some joints, and gives it to others.
        let influences = mesh.primitives.iter().map(|it| it.influences.per_vertex).max().unwrap_or(0);
        let apart = extremes.spread + 2.0 * metres * low.abs().max(high.abs()).length();
        let sizes = [
            (WeightSize::Byte, extremes.weight_error),
            (WeightSize::Short, influences as f64 / 4.0 * apart / f64::from(u16::MAX)),
        ];
        let (weights, weight_error) =
            sizes.into_iter().find(|(_, off)| *off <= WEIGHT_SHARE * error).unwrap_or((WeightSize::Float, 0.0));
        let share = position_share * (error - weight_error) / if mesh.morphs.is_empty() { 1.0 } else { 2.0 };
        let step = (share / per_step).min(size / MIN_STEPS);
        let (positions, morphs) = (exponent(step), exponent(step / active.max(1.0)));
        let position_error = per_step * (2.0_f64.powi(positions) + active * 2.0_f64.powi(morphs));
        let is_measured = matches!(weights, WeightSize::Byte);
        for (id, node) in scene.nodes.iter().enumerate().filter(|(_, node)| node.mesh == Some(index)) {
            let joints = node.skin.map(|skin| &scene.skins[skin].joints);
            let mut spend = |node: NodeId, on_weights: f64| spent[node] = spent[node].max(position_error + on_weights);
            joints
                .into_iter()
                .flatten()
                .chain([&id])
                .for_each(|&it| spend(it, if is_measured { 0.0 } else { weight_error }));
            let Some(joints) = joints.filter(|_| is_measured) else { continue };
            for ((_, changes), squared) in rounded[index].iter().zip(&extremes.vertex_errors) {
                changes.iter().for_each(|&(slot, _)| spend(joints[slot], squared.sqrt()));
            }
        }
        let uvs = exponent(1.0 / (UV_STEPS * tiling(scene, mesh)));
        precisions.push(MeshPrecision { positions, morphs, uvs, weights });
    }
    (precisions, spent)
}

/// glTF wants joint 0 wherever a weight is 0, as the smallest are once they are rounded.
pub(super) fn clear_idle_joints(mesh: &mut Mesh, precision: &MeshPrecision) {
    let total = match precision.weights {
        WeightSize::Byte => u8::MAX.into(),
        WeightSize::Short => u16::MAX.into(),
        WeightSize::Float => return,
    };
    for Influences { per_vertex, entries, .. } in mesh.primitives.iter_mut().map(|it| &mut it.influences) {
        for row in entries.chunks_exact_mut((*per_vertex).max(1)) {
            let whole = whole_weights(row, total);
            row.iter_mut().zip(whole).filter(|(_, whole)| *whole == 0).for_each(|(it, _)| it.joint = 0);
        }
    }
}

/// Of the largest power of two that is no more than a step.
pub(super) fn exponent(step: f64) -> i32 {
    step.log2().floor().clamp(-100.0, 100.0) as i32
}

fn bounds(points: impl Iterator<Item = DVec3>) -> (DVec3, DVec3) {
    points.fold((DVec3::MAX, DVec3::MIN), |(low, high), it| (low.min(it), high.max(it)))
}

fn diagonal(points: impl Iterator<Item = DVec3>) -> f64 {
    let (low, high) = bounds(points);
    low.distance(high)
}

/// How many times a mesh's materials repeat a texture.
fn tiling(scene: &Scene, mesh: &Mesh) -> f64 {
    let materials = mesh.primitives.iter().filter_map(|it| Some(&scene.materials[it.material?]));
    let transforms = materials.flat_map(Material::textures).filter_map(|texture| texture.transform);
    transforms.map(|it| f64::from(it.scale.abs().max_element())).fold(1.0, f64::max)
}

fn rounded_vertices(mesh: &Mesh) -> Vec<Rounded> {
    let vertices = mesh.primitives.iter().flat_map(|primitive| {
        primitive.positions.iter().enumerate().map(|(vertex, position)| {
            let row = primitive.influences.of(vertex);
            let rounded = row.iter().zip(whole_weights(row, u8::MAX.into()));
            let changes =
                rounded.map(|(it, whole)| (it.joint as usize, f64::from(whole) / 255.0 - f64::from(it.weight)));
            (position.as_dvec3(), Vec::from_iter(changes.take(row.iter().filter(|it| it.weight > 0.0).count())))
        })
    });
    vertices.filter(|(_, changes)| changes.iter().any(|(_, change)| change.abs() > f32::EPSILON.into())).collect()
}

/// Stops measuring a mesh's weights once they are off by more than `limit`.
fn survey(scene: &Scene, times: &[Vec<f64>], rounded: &[Vec<Rounded>], limit: f64) -> Vec<Extremes> {
    let samples = rounded.iter().map(Vec::len).sum::<usize>() * times.iter().map(Vec::len).sum::<usize>();
    // With no clips there is nothing to try the weights on, and a game will bring its own.
    let is_tried = samples <= MAX_TRIED_SAMPLES && !times.is_empty();
    let untried = |own: &Vec<Rounded>| if is_tried || own.is_empty() { 0.0 } else { f64::INFINITY };
    let mut start: Vec<_> = rounded
        .iter()
        .map(|it| Extremes { weight_error: untried(it), vertex_errors: vec![0.0; it.len()], ..Extremes::default() })
        .collect();
    let instances: Vec<(NodeId, usize)> =
        scene.nodes.iter().enumerate().filter_map(|(id, it)| Some((id, it.mesh?))).collect();
    let measure = |all: &mut [Extremes], pose: &Pose| {
        let node_to_world = scene.node_to_world(pose);
        let skins: Vec<Vec<DAffine3>> = scene.skins.iter().map(|skin| skin.skinning_matrices(&node_to_world)).collect();
        for &(node, mesh) in &instances {
            let (own, skin) = (&mut all[mesh], scene.nodes[node].skin.map(|skin| &skins[skin][..]));
            own.stretch = skin.unwrap_or(&node_to_world[node..=node]).iter().map(stretch).fold(own.stretch, f64::max);
            own.active_morphs =
                own.active_morphs.max(pose.morph_weights[node].iter().map(|it| f64::from(it.abs())).sum());
            own.spread = own.spread.max(skin.map_or(0.0, |it| diagonal(it.iter().map(|it| it.translation))));
            let Some(mesh_to_world) = skin.filter(|_| own.weight_error <= limit) else { continue };
            let moved = |(position, changes): &Rounded| {
                let moves = changes.iter().map(|&(joint, by)| mesh_to_world[joint].transform_point3(*position) * by);
                moves.sum::<DVec3>().length_squared()
            };
            own.vertex_errors.iter_mut().zip(&rounded[mesh]).for_each(|(worst, it)| *worst = worst.max(moved(it)));
            own.weight_error = own.vertex_errors.iter().copied().fold(0.0, f64::max).sqrt();
        }
    };
    measure(&mut start, &scene.rest_pose());
    let by_clip = scene.clips.iter().zip(times).par_map(|(clip, times)| {
        let (mut all, mut pose) = (start.clone(), scene.rest_pose());
        for &seconds in times {
            pose.apply(clip, seconds);
            measure(&mut all, &pose);
        }
        all
    });
    for (mesh, own) in by_clip.into_iter().flat_map(|it| it.into_iter().enumerate()) {
        let all = &mut start[mesh];
        all.stretch = all.stretch.max(own.stretch);
        all.vertex_errors.iter_mut().zip(own.vertex_errors).for_each(|(all, own)| *all = all.max(own));
        all.spread = all.spread.max(own.spread);
        all.weight_error = all.weight_error.max(own.weight_error);
        all.active_morphs = all.active_morphs.max(own.active_morphs);
    }
    start
}
