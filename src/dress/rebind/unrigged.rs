//! Adds the meshes of an outfit that has no skeleton to align by, such as a garment that has yet to get weights.

use sinew_core::diagnostic::Warned;
use sinew_core::model::{Influences, Node, Scene, Transform};

use super::report::OutfitReport;
use super::tracks::{CopiedNode, copy_tracks};

/// Adds the outfit's meshes as rigid ones with no parent, where its file has them.
pub(super) fn add_as_authored(dressed: &mut Scene, outfit: &Scene) -> Warned<OutfitReport> {
    let mut report = OutfitReport { file: outfit.sources.first().cloned(), ..OutfitReport::default() };
    let (node_to_world, mut copied) = (outfit.node_to_world(&outfit.rest_pose()), Vec::new());
    for (id, mesh, skin) in outfit.mesh_instances() {
        let mut mesh = mesh.clone();
        mesh.transform(skin.map_or(node_to_world[id], |skin| skin.mesh_to_world_at_bind));
        mesh.primitives.iter_mut().for_each(|primitive| primitive.influences = Influences::default());
        let Node { name, morph_weights, extras, .. } = outfit.nodes[id].clone();
        let mut node = Node::new(name, None, Transform::IDENTITY);
        (node.mesh, node.morph_weights, node.extras) = (Some(dressed.adopt_mesh(mesh, outfit)), morph_weights, extras);
        copied.push(CopiedNode { from: id, to: dressed.nodes.len(), old_parent_to_new: None });
        report.nodes.push(dressed.nodes.len());
        dressed.nodes.push(node);
    }
    let mut warnings = super::carry::without_bones(dressed, outfit);
    warnings.extend(copy_tracks(outfit, dressed, &copied));
    Warned { value: report, warnings }
}
