//! Deletes the triangles that garments cover.

use std::collections::BTreeMap;

use sinew_core::model::{Primitive, Scene, Topology};

/// Deletes every triangle that some node [`covers`](sinew_core::model::Node::covers), and returns how many went.
pub fn remove_covered(scene: &mut Scene) -> usize {
    let mut covered = BTreeMap::<_, Vec<u32>>::new();
    for cover in scene.nodes.iter_mut().flat_map(|node| std::mem::take(&mut node.covers)) {
        covered.entry(cover.node).or_default().extend(cover.triangles);
    }
    let mut removed = 0;
    for (node, triangles) in covered {
        let Some(mesh) = scene.own_mesh(node) else { continue };
        let mut is_covered = vec![false; mesh.triangle_count()];
        triangles.into_iter().for_each(|triangle| is_covered[triangle as usize] = true);
        removed += is_covered.iter().filter(|&&covered| covered).count();
        let mut is_covered = is_covered.into_iter();
        mesh.primitives.iter_mut().for_each(|primitive| remove_triangles(primitive, &mut is_covered));
        mesh.primitives.retain(|primitive| !primitive.indices.is_empty());
        if mesh.primitives.is_empty() {
            scene.clear_mesh(node);
        }
    }
    if removed > 0 {
        scene.drop_unused_resources();
    }
    removed
}

fn remove_triangles(primitive: &mut Primitive, is_covered: &mut impl Iterator<Item = bool>) {
    if primitive.topology == Topology::Triangles {
        let kept = primitive.triangles().iter().zip(is_covered).filter(|(_, covered)| !covered);
        primitive.indices = kept.flat_map(|(corners, _)| *corners).collect();
        primitive.drop_unused_vertices();
    }
}
