//! Which meshes and morph targets are counterparts.

use sinew_core::model::{Mesh, NodeId, Scene, name_or_number};

use super::Change;
use super::pairing::Pairing;

pub(super) struct MeshPair<'a> {
    pub(super) name: String,
    pub(super) nodes: [NodeId; 2],
    pub(super) meshes: [&'a Mesh; 2],
    /// Each morph target that both have, with its slot in each.
    pub(super) morphs: Vec<(String, [usize; 2])>,
}

pub(super) fn pair<'a>(scenes: [&'a Scene; 2], nodes: &Pairing, changes: &mut Vec<Change>) -> Vec<MeshPair<'a>> {
    let shown = scenes.map(|scene| scene.mesh_instances().map(|(node, mesh, _)| (node, mesh)).collect::<Vec<_>>());
    let label = |side: usize, item: usize| scenes[side].mesh_label(shown[side][item].0);
    let mut pairing = Pairing::new([shown[0].len(), shown[1].len()]);
    pairing.join_equal(|side, item| {
        let node = shown[side][item].0;
        if side == 0 { nodes.counterpart[0][node] } else { Some(node) }
    });
    pairing.join_equal(|side, item| Some(label(side, item)));

    for side in [0, 1] {
        let one_sided = |item| Change::one_sided(["mesh-removed", "mesh-added"], side, "mesh", &label(side, item));
        changes.extend(pairing.unpaired(side).into_iter().map(one_sided));
    }
    let pairs = pairing.pairs().map(|[a, b]| {
        let (name, meshes) = (label(0, a), [shown[0][a].1, shown[1][b].1]);
        let [before, after] = meshes.map(Mesh::triangle_count);
        if before != after {
            let message = format!("mesh `{name}` goes from {before} triangles to {after}");
            changes.push(Change::new("faces-changed", &name, message));
        }
        MeshPair { morphs: pair_morphs(&name, meshes, changes), name, nodes: [shown[0][a].0, shown[1][b].0], meshes }
    });
    pairs.collect()
}

fn pair_morphs(mesh: &str, meshes: [&Mesh; 2], changes: &mut Vec<Change>) -> Vec<(String, [usize; 2])> {
    let names: [Vec<_>; 2] = meshes.map(|mesh| {
        mesh.morphs.iter().enumerate().map(|(slot, morph)| name_or_number(&morph.name, "morph", slot)).collect()
    });
    let mut pairing = Pairing::by_name(&names);
    // Many tools write no names, but keep the order.
    for slot in pairing.unpaired(0) {
        let is_unnamed = || meshes.iter().any(|mesh| mesh.morphs[slot].name.is_empty());
        if pairing.counterpart[1].get(slot) == Some(&None) && is_unnamed() {
            pairing.join([slot; 2]);
            let message = format!("mesh `{mesh}` has `{}` for the morph target `{}`", names[1][slot], names[0][slot]);
            changes.push(Change::new("morph-renamed", mesh, message));
        }
    }
    for (side, code, verb) in [(0, "morph-removed", "loses"), (1, "morph-added", "gains")] {
        changes.extend(pairing.unpaired(side).into_iter().map(|slot| {
            Change::new(code, mesh, format!("mesh `{mesh}` {verb} the morph target `{}`", names[side][slot]))
        }));
    }
    pairing.pairs().map(|slots| (names[0][slots[0]].clone(), slots)).collect()
}
