//! Skins a garment with the weights of the body under it.

use glam::Vec3;
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Influence, Influences, NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use super::binding::{SurfaceBinding, closest_points, distance_quantile};
use super::body_surface::BodySurface;
use super::welded_mesh::{PointInfluences, SkinningMatrices, WeldedMesh};
use crate::rebind::joint_slot;

/// Per vertex, which every engine can play. If the body has more, the garment gets as many.
const MAX_INFLUENCES: usize = 4;
/// A weight below this rounds to nothing in 8 bits, and is dropped.
const MIN_WEIGHT: f32 = 0.002;
/// A garment is not on the body if its nearest points are farther away than this fraction of the body's size, 27 cm on
/// a person. Its units or its axes are then likely wrong.
const MAX_BODY_DISTANCE: f32 = 0.15;
/// The quantile of its points' distances that stands for the nearest, so that a stray vertex does not decide.
const NEAREST_QUANTILE: f32 = 0.1;
/// The quantile by which two poses are compared. It is high enough to include sleeves, and leaves out loose ends.
const OVERALL_QUANTILE: f32 = 0.8;

/// Replaces the weights of the parts, except for props on a bone. Returns the fraction of points that matched the skin.
pub(super) fn transfer(scene: &mut Scene, body: &BodySurface, parts: &[NodeId]) -> Result<Option<f64>> {
    let is_unskinned = |part: &NodeId| scene.nodes[*part].skin.is_none() && scene.nodes[*part].parent.is_none();
    let parts: Vec<_> =
        parts.iter().copied().filter(|part| scene.nodes[*part].skin.is_some() || is_unskinned(part)).collect();
    if parts.is_empty() {
        return Ok(None);
    }
    let garment = WeldedMesh::new(scene, &parts, &body.neutral_pose(scene));
    let pose = modelled_pose(scene, body, &garment, parts.iter().any(is_unskinned))?;
    let (skin, cloth) = (body.mesh.shell(scene, &pose), garment.shell(scene, &pose));
    let binding = SurfaceBinding::new(&skin, &cloth, body.size);
    let influences = transfer_influences(&binding, &body.mesh.influences(scene), cloth.points.len());
    reskin(scene, &garment, &pose, &influences);
    if !garment.points(scene, &pose).iter().all(|point| point.is_finite()) {
        return Err(Error::new("bad-bind-matrix", "the body's bones flatten what is bound to them")
            .help("give the bones a scale that is not zero, and bind the body again")
            .in_source_of(scene));
    }
    Ok(Some(binding.matched))
}

/// An unskinned mesh was modelled around the body in either its bind pose or its rest pose. This picks the closer.
fn modelled_pose(scene: &Scene, body: &BodySurface, garment: &WeldedMesh, is_unskinned: bool) -> Result<Pose> {
    let at_bind = body.neutral_pose(scene);
    let at_rest = scene.rest_pose().with_morph_weights(at_bind.morph_weights.clone());
    let at_rest = (is_unskinned && at_rest != at_bind).then_some(at_rest);
    let measured = [at_bind].into_iter().chain(at_rest).map(|pose| {
        let closest = closest_points(&body.mesh.shell(scene, &pose), &garment.points(scene, &pose));
        (distance_quantile(&closest, OVERALL_QUANTILE), distance_quantile(&closest, NEAREST_QUANTILE), pose)
    });
    match measured.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, gap, pose)) if gap <= MAX_BODY_DISTANCE * body.size => Ok(pose),
        nearest => {
            let gap = Length::from_metres(nearest.map_or(0.0, |(_, gap, _)| (f64::from(gap) * 100.0).round() / 100.0));
            Err(Error::new(
                "garment-not-on-body",
                format!("the garment lies {gap} from the body, too far to take its weights"),
            )
            .help("export it in position on the body, in the same units and axes"))
        }
    }
}

/// Transfers the weights of three joints at a time, as the lanes of a vector, and keeps the largest at each point.
fn transfer_influences(
    binding: &SurfaceBinding,
    on_skin: &[PointInfluences],
    point_count: usize,
) -> Vec<PointInfluences> {
    let mut joints: Vec<_> =
        binding.skin_points().flat_map(|point| &on_skin[point]).map(|influence| influence.0).collect();
    joints.sort_unstable();
    joints.dedup();
    let transfer_three = |three: &[NodeId]| {
        let weight = |influences: &PointInfluences, lane| {
            influences.iter().find(|influence| Some(&influence.0) == three.get(lane)).map_or(0.0, |p| p.1)
        };
        let lanes = |influences: &PointInfluences| Vec3::from_array([0, 1, 2].map(|lane| weight(influences, lane)));
        binding.transfer(&on_skin.iter().map(lanes).collect::<Vec<_>>())
    };
    let transferred: Vec<_> = joints.chunks(3).par_map(transfer_three);
    let max_influences = on_skin.iter().map(Vec::len).fold(MAX_INFLUENCES, usize::max);
    let strongest = |point: usize| {
        let mut influences: PointInfluences =
            joints.iter().copied().zip(transferred.iter().flat_map(|three| three[point].to_array())).collect();
        influences.sort_by(|a, b| b.1.total_cmp(&a.1));
        // Taking off the first weight that is cut keeps the rest continuous from one vertex to the next.
        let cut = influences.get(max_influences).map_or(0.0, |influence| influence.1).max(MIN_WEIGHT);
        let kept = influences
            .iter()
            .take(max_influences)
            .enumerate()
            .filter(|(rank, influence)| *rank == 0 || influence.1 > cut);
        kept.map(|(_, &(joint, weight))| (joint, (weight - cut).max(f32::EPSILON))).collect()
    };
    (0..point_count).par_map(strongest)
}

/// Binds the garment to the body's skin, so that it stays where it is in `pose`.
fn reskin(scene: &mut Scene, garment: &WeldedMesh, pose: &Pose, influences: &[PointInfluences]) {
    let (node_to_world, node_to_world_at_bind) = (scene.node_to_world(pose), scene.bind_pose_to_world());
    let skin = scene.main_skin().unwrap_or(scene.skins.len());
    let mut slot_of = vec![None; scene.nodes.len()];
    for &(joint, _) in influences.iter().flatten() {
        slot_of[joint].get_or_insert_with(|| joint_slot(scene, skin, joint, node_to_world_at_bind[joint]));
    }
    let to_slot = |&(joint, weight): &(NodeId, f32)| Influence { joint: slot_of[joint].unwrap_or_default(), weight };
    for &node in &garment.nodes {
        let old = SkinningMatrices::new(scene, node, &node_to_world);
        scene.nodes[node].skin = Some(skin);
        let new = SkinningMatrices::new(scene, node, &node_to_world);
        garment.edit(scene, node, |primitive, points| {
            let mut old_to_new: Vec<_> = (0..points.len()).map(|vertex| old.mesh_to_world(primitive, vertex)).collect();
            primitive.influences =
                Influences::from_vertices(points.iter().map(|&p| influences[p as usize].iter().map(to_slot)));
            for (vertex, matrix) in old_to_new.iter_mut().enumerate() {
                *matrix = new.mesh_to_world(primitive, vertex).inverse() * *matrix;
            }
            primitive.deform(|vertex| old_to_new[vertex]);
            if old_to_new[0].matrix3.determinant() < 0.0 {
                primitive.flip_winding();
            }
        });
    }
}
