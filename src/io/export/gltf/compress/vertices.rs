//! How coarsely each mesh's positions, morph targets and weights can be rounded.

use glam::{DAffine3, DVec3};
use sinew_core::model::{Material, Mesh, NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use super::precision::{MeshPrecision, WeightSize, whole_weights};
use super::reach::stretch;

/// The most of the error that rounded weights may take.
const WEIGHT_SHARE: f64 = 0.55;
/// The most of the error that rounded positions and morph targets may take.
const POSITION_SHARE: f64 = 0.25;
/// Steps across a mesh, whatever the error: with fewer, small things lose their shape.
const MIN_STEPS: f64 = 512.0;
/// Morph targets that a game may turn on together, whatever the clips do.
const MIN_ACTIVE_MORPHS: f64 = 4.0;
/// Steps across a texture, which is a texel of a 4K one.
const UV_STEPS: f64 = 4096.0;
/// Vertices times poses, about two seconds' work. Beyond it, weights get 16 bits without a trial of 8.
const MAX_TRIED_SAMPLES: usize = 200_000_000;

/// The worst that any pose does to one mesh.
#[derive(Clone, Copy, Default)]
struct Extremes {
    /// Metres per unit of the mesh.
    stretch: f64,
    /// In metres, with weights of 8 bits.
    weight_error: f64,
    /// In metres: how far apart its joints put the mesh's origin.
    spread: f64,
    /// The sum of its morph weights.
    active_morphs: f64,
}

/// A vertex whose weights change when they are rounded, with each joint's change.
type Rounded = (DVec3, Vec<(usize, f64)>);

/// Also returns how much of the error they use. `times` has the times to check in each clip.
pub(super) fn precisions(scene: &Scene, times: &[Vec<f64>], error: f64) -> (Vec<MeshPrecision>, f64) {
    let (mut precisions, mut spent) = (Vec::new(), 0.0_f64);
    for (mesh, extremes) in scene.meshes.iter().zip(survey(scene, times, WEIGHT_SHARE * error)) {
        let points = mesh.primitives.iter().flat_map(|it| &it.positions).map(|it| it.as_dvec3());
        let (low, high) = bounds(points);
        let (size, metres) = ((high - low).max_element(), if extremes.stretch > 0.0 { extremes.stretch } else { 1.0 });
        // Rounding moves a point by half a cell's diagonal at most.
        let per_step = metres * 3.0_f64.sqrt() / 2.0;
        let active = if mesh.morphs.is_empty() { 0.0 } else { extremes.active_morphs.max(MIN_ACTIVE_MORPHS) };
        let share = POSITION_SHARE * error / if mesh.morphs.is_empty() { 1.0 } else { 2.0 };
        let step = (share / per_step).min(size / MIN_STEPS);
        let (positions, morphs) = (exponent(step), exponent(step / active.max(1.0)));
        // Rounding takes at most a quarter of a step for each influence from some joints, and gives it to others.
        let influences = mesh.primitives.iter().map(|it| it.influences.per_vertex).max().unwrap_or(0);
        let apart = extremes.spread + 2.0 * metres * low.abs().max(high.abs()).length();
        let sizes = [
            (WeightSize::Byte, extremes.weight_error),
            (WeightSize::Short, influences as f64 / 4.0 * apart / f64::from(u16::MAX)),
        ];
        let (weights, weight_error) =
            sizes.into_iter().find(|(_, off)| *off <= WEIGHT_SHARE * error).unwrap_or((WeightSize::Float, 0.0));
        spent = spent.max(weight_error + per_step * (2.0_f64.powi(positions) + active * 2.0_f64.powi(morphs)));
        let uvs = exponent(1.0 / (UV_STEPS * tiling(scene, mesh)));
        precisions.push(MeshPrecision { positions, morphs, uvs, weights });
    }
    (precisions, spent)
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
            (position.as_dvec3(), Vec::from_iter(changes.filter(|(_, change)| change.abs() > f32::EPSILON.into())))
        })
    });
    vertices.filter(|(_, changes)| !changes.is_empty()).collect()
}

/// Stops measuring a mesh's weights once they are off by more than `limit`.
fn survey(scene: &Scene, times: &[Vec<f64>], limit: f64) -> Vec<Extremes> {
    let rounded: Vec<_> = scene.meshes.iter().map(rounded_vertices).collect();
    let samples = rounded.iter().map(Vec::len).sum::<usize>() * times.iter().map(Vec::len).sum::<usize>();
    // With no clips there is nothing to try the weights on, and a game will bring its own.
    let is_tried = samples <= MAX_TRIED_SAMPLES && !times.is_empty();
    let untried = |own: &Vec<Rounded>| if is_tried || own.is_empty() { 0.0 } else { f64::INFINITY };
    let mut start: Vec<_> =
        rounded.iter().map(|it| Extremes { weight_error: untried(it), ..Extremes::default() }).collect();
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
            own.weight_error = own.weight_error.max(rounded[mesh].iter().map(moved).fold(0.0, f64::max).sqrt());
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
        all.spread = all.spread.max(own.spread);
        all.weight_error = all.weight_error.max(own.weight_error);
        all.active_morphs = all.active_morphs.max(own.active_morphs);
    }
    start
}
