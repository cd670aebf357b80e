//! Brings meshes that no skeleton places: a garment that has yet to get weights.

use sinew_core::diagnostic::Warned;
use sinew_core::model::{Influences, Node, Scene, Transform};

use super::report::OutfitReport;
use super::tracks::{Carried, carry_tracks};

/// Adds the outfit's meshes as rigid ones with no parent, where its file has them.
pub(super) fn bring(dressed: &mut Scene, outfit: &Scene) -> Warned<OutfitReport> {
    let mut report = OutfitReport { file: outfit.sources.first().cloned(), ..OutfitReport::default() };
    let (node_to_world, mut carried) = (outfit.node_to_world(&outfit.rest_pose()), Vec::new());
    for (id, mesh, skin) in outfit.mesh_instances() {
        let mut mesh = mesh.clone();
        mesh.transform(skin.map_or(node_to_world[id], |skin| skin.mesh_to_world_at_bind));
        mesh.primitives.iter_mut().for_each(|primitive| primitive.influences = Influences::default());
        let Node { name, morph_weights, extras, .. } = outfit.nodes[id].clone();
        let mesh = Some(dressed.adopt_mesh(mesh, outfit));
        carried.push(Carried { from: id, to: dressed.nodes.len(), old_parent_to_new: None });
        report.nodes.push(dressed.nodes.len());
        dressed.nodes.push(
            Node::new(name, None, Transform::IDENTITY)
                .with_mesh(mesh)
                .with_morph_weights(morph_weights)
                .with_extras(extras),
        );
    }
    Warned { value: report, warnings: carry_tracks(outfit, dressed, &carried).into_iter().collect() }
}
