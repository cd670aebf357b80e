//! Surfaces that do not go with the body: meshes that no bone moves, and skin on bones that lie apart from it.

use glam::DVec3;
use sinew_core::model::{NodeId, Role};

use super::Fault;
use crate::matching::Rig;
use crate::matching::patch::Patch;

/// In rig sizes. A mesh that is larger than this is scenery.
const MAX_SIZE: f64 = 1.5;
/// In rig sizes. A mesh that reaches no higher above the floor than this is a base or a shadow.
const MAX_BASE_HEIGHT: f64 = 0.1;
/// In rig sizes: how near to a mesh's bounds a joint or its skin must be, for the mesh to be on the body.
const MAX_GAP: f64 = 0.05;
/// In sizes of the body. Skin that lies further from it than this floats, even if it is held or worn.
const MAX_PROP_GAP: f64 = 0.5;

/// In distances from the hips to the head. Skin that is further from the hips is a prop on a bone taken for a finger.
const MAX_BODY_REACH: f64 = 3.0;

/// For a humanoid whose followers are attached. A joint that `is_driven` has motion of its own.
pub fn stray_surfaces(rig: &Rig, is_driven: &[bool]) -> impl Iterator<Item = Fault> + use<> {
    unbound_mesh(rig).into_iter().chain(detached_skin(rig, is_driven))
}

/// The largest skin on a node that does not hang on the body, or that was bound far from it.
fn detached_skin(Rig { skeleton, humanoid }: &Rig, is_driven: &[bool]) -> Option<Fault> {
    let (hips, carriers) = (humanoid.get(Role::Hips).filter(|_| humanoid.has_limb_roots())?, skeleton.carriers());
    let lineage = |node: NodeId| std::iter::successors(Some(node), |&node| carriers[node]);
    let body = humanoid.joints().filter_map(|joint| skeleton.patches[joint]);
    let reach = skeleton.distance(hips, humanoid.get(Role::Head)?);
    let body =
        body.filter(|patch| patch.distance(skeleton.position(hips)) < MAX_BODY_REACH * reach).reduce(Patch::union)?;
    // What the hips hang on is judged by whether it tears.
    let is_root = |node: NodeId| lineage(hips).skip(1).any(|above| above == node);
    let strays = (0..carriers.len()).filter_map(|node| {
        let patch = skeleton.patches[node].filter(|_| !is_root(node) && !skeleton.others.strangers.contains(&node))?;
        let is_base = patch.max.y - skeleton.floor < MAX_BASE_HEIGHT * skeleton.size;
        let floats = patch.gap(&body) > MAX_PROP_GAP * body.size() && lineage(node).any(|it| it == hips);
        let follows = lineage(node).any(|it| it == hips || is_driven[it] && !is_root(it));
        let message = match (floats, follows || is_base) {
            (true, _) => "moves skin that was bound far from the body, and floats there",
            (_, false) => "moves skin that is not attached to the body, so that stays behind",
            _ => return None,
        };
        Some((patch.area, node, message))
    });
    let (_, node, message) = strays.max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(Fault::new("skin-left-out", skeleton, node, message, false))
}

/// The mesh that covers the most of the body. It is the body itself if it covers the limbs, and they have no skin.
fn unbound_mesh(Rig { skeleton, humanoid }: &Rig) -> Option<Fault> {
    let (scene, is_bone) = (skeleton.scene, skeleton.scene.bone_mask());
    let limbs = [humanoid.both(Role::UpperArm)?, humanoid.both(Role::UpperLeg)?].concat();
    let is_bound = |node: NodeId| scene.lineage(node).any(|it| is_bone[it] || skeleton.is_bone(it));
    let unbound = scene.mesh_instances().filter(|&(node, _, skin)| skin.is_none() && !is_bound(node));
    let on_body = unbound.filter_map(|(node, ..)| {
        let points = scene.posed_vertices(node, &skeleton.reference, &skeleton.reference_to_world).into_iter();
        let bounds = points.filter(|point: &DVec3| point.is_finite()).map(Patch::at).reduce(Patch::union)?;
        let is_scenery =
            bounds.size() > MAX_SIZE * skeleton.size || bounds.max.y - skeleton.floor < MAX_BASE_HEIGHT * skeleton.size;
        let covers = |&joint: &NodeId| {
            let own = Patch::at(skeleton.position(joint));
            bounds.gap(&skeleton.patches[joint].map_or(own, |patch| patch.union(own))) < MAX_GAP * skeleton.size
        };
        let count = humanoid.joints().filter(covers).count();
        (count > 0 && !is_scenery).then(|| (count, limbs.iter().all(covers), node))
    });
    let on_body: Vec<_> = on_body.collect();
    let &(_, covers_limbs, node) = on_body.iter().max()?;
    let others = if on_body.len() > 1 { format!(", like {} more", on_body.len() - 1) } else { String::new() };
    let message = format!("is a mesh on the body that is bound to no bone{others}, so it stays behind");
    let is_body = covers_limbs && !limbs.iter().any(|&limb| skeleton.moves_skin(limb));
    Some(Fault::new("mesh-not-bound", skeleton, node, message, is_body))
}
