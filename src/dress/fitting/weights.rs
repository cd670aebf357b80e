//! Skins a garment with the weights of the body under it.

use glam::Vec3;
use sinew_core::Length;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Influence, Influences, NodeId, Pose, Scene};
use sinew_core::parallel::Parallel;

use super::binding::{Binding, closest_places, distance_at_share};
use super::surface::{Pulls, Surface, VertexSpaces};
use super::wearer::Wearer;
use crate::rebind::joint_slot;

/// What every engine can play. A body that has more influences passes them on.
const INFLUENCES: usize = 4;
/// Less than a step of an 8-bit weight.
const NEGLIGIBLE: f32 = 0.002;
/// A garment is not on the body if nine tenths of it are farther away than this share of the body's size.
const ASTRAY: f32 = 0.15;

/// Replaces the weights of the parts, except for props on a bone. Returns the share of points that lay on the skin.
pub(super) fn transfer(scene: &mut Scene, wearer: &Wearer, parts: &[NodeId]) -> Result<Option<f64>> {
    let is_loose = |part: &NodeId| scene.nodes[*part].skin.is_none() && scene.nodes[*part].parent.is_none();
    let parts: Vec<_> =
        parts.iter().copied().filter(|part| scene.nodes[*part].skin.is_some() || is_loose(part)).collect();
    if parts.is_empty() {
        return Ok(None);
    }
    let garment = Surface::new(scene, &parts, &wearer.unshaped(scene));
    let pose = modelled_pose(scene, wearer, &garment, parts.iter().any(is_loose))?;
    let (skin, cloth) = (wearer.surface.shell(scene, &pose), garment.shell(scene, &pose));
    let binding = Binding::new(&skin, &cloth, wearer.size);
    let pulls = carry_pulls(&binding, &wearer.surface.pulls(scene), cloth.points.len());
    reskin(scene, &garment, &pose, &pulls);
    if !garment.points(scene, &pose).iter().all(|point| point.is_finite()) {
        return Err(Error::new("bad-bind-matrix", "the body's bones flatten what is bound to them")
            .help("give the bones a scale that is not zero, and bind the body again")
            .in_source_of(scene));
    }
    Ok(Some(binding.matched))
}

/// A bare mesh was modelled round the body either as it was bound or as its file shows it.
fn modelled_pose(scene: &Scene, wearer: &Wearer, garment: &Surface, is_bare: bool) -> Result<Pose> {
    let bound = wearer.unshaped(scene);
    let shown = scene.rest_pose().with_morph_weights(bound.morph_weights.clone());
    let shown = (is_bare && shown != bound).then_some(shown);
    let measured = [bound].into_iter().chain(shown).map(|pose| {
        let places = closest_places(&wearer.surface.shell(scene, &pose), &garment.points(scene, &pose));
        (distance_at_share(&places, 0.8), distance_at_share(&places, 0.1), pose)
    });
    match measured.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, gap, pose)) if gap <= ASTRAY * wearer.size => Ok(pose),
        nearest => {
            let gap = Length::from_metres(nearest.map_or(0.0, |(_, gap, _)| (f64::from(gap) * 100.0).round() / 100.0));
            Err(Error::new(
                "garment-not-on-body",
                format!("the garment lies {gap} from the body, too far to take its weights"),
            )
            .help("export it in place on the body, in the same units and axes"))
        }
    }
}

fn carry_pulls(binding: &Binding, on_skin: &[Pulls], point_count: usize) -> Vec<Pulls> {
    let mut joints: Vec<_> = binding.skin_points().flat_map(|point| &on_skin[point]).map(|pull| pull.0).collect();
    joints.sort_unstable();
    joints.dedup();
    let carry_three = |three: &[NodeId]| {
        let weight =
            |pulls: &Pulls, lane| pulls.iter().find(|pull| Some(&pull.0) == three.get(lane)).map_or(0.0, |p| p.1);
        let lanes = |pulls: &Pulls| Vec3::from_array([0, 1, 2].map(|lane| weight(pulls, lane)));
        binding.carry(&on_skin.iter().map(lanes).collect::<Vec<_>>())
    };
    let carried: Vec<_> = joints.chunks(3).par_map(carry_three);
    let most = on_skin.iter().map(Vec::len).fold(INFLUENCES, usize::max);
    let strongest = |point: usize| {
        let mut pulls: Pulls =
            joints.iter().copied().zip(carried.iter().flat_map(|three| three[point].to_array())).collect();
        pulls.sort_by(|a, b| b.1.total_cmp(&a.1));
        // Taking off the first weight that is cut keeps the rest continuous from one vertex to the next.
        let cut = pulls.get(most).map_or(0.0, |pull| pull.1).max(NEGLIGIBLE);
        let kept = pulls.iter().take(most).enumerate().filter(|(rank, pull)| *rank == 0 || pull.1 > cut);
        kept.map(|(_, &(joint, weight))| (joint, (weight - cut).max(f32::EPSILON))).collect()
    };
    (0..point_count).par_map(strongest)
}

/// Binds the garment to the body's skin, so that it stays where it is in `pose`.
fn reskin(scene: &mut Scene, garment: &Surface, pose: &Pose, pulls: &[Pulls]) {
    let (node_to_world, bound_to_world) = (scene.node_to_world(pose), scene.bind_pose_to_world());
    let skin = scene.main_skin().unwrap_or(scene.skins.len());
    let mut slot_of = vec![None; scene.nodes.len()];
    for &(joint, _) in pulls.iter().flatten() {
        slot_of[joint].get_or_insert_with(|| joint_slot(scene, skin, joint, bound_to_world[joint]));
    }
    let influence = |&(joint, weight): &(NodeId, f32)| Influence { joint: slot_of[joint].unwrap_or_default(), weight };
    for &node in &garment.nodes {
        let old = VertexSpaces::new(scene, node, &node_to_world);
        scene.nodes[node].skin = Some(skin);
        let new = VertexSpaces::new(scene, node, &node_to_world);
        garment.edit(scene, node, |primitive, points| {
            let mut old_to_new: Vec<_> = (0..points.len()).map(|vertex| old.mesh_to_world(primitive, vertex)).collect();
            primitive.influences =
                Influences::from_vertices(points.iter().map(|&p| pulls[p as usize].iter().map(influence)));
            for (vertex, matrix) in old_to_new.iter_mut().enumerate() {
                *matrix = new.mesh_to_world(primitive, vertex).inverse() * *matrix;
            }
            primitive.deform(|vertex| old_to_new[vertex]);
            if old_to_new[0].matrix3.determinant() < 0.0 {
                primitive.turn_faces_round();
            }
        });
    }
}
