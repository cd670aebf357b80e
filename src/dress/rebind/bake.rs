//! Takes an outfit's vertices into the body's space, and weighs its bones.

use glam::DAffine3;
use sinew_core::model::{Primitive, Scene};

/// Moves the vertices so that the body, put in the outfit's bind pose, shows the outfit exactly as it was modelled.
///
/// That takes the inverse of the blended inverses, since skinning will apply the blend itself.
pub(super) fn bake(primitive: &mut Primitive, old_to_new: &[DAffine3]) {
    let new_to_old: Vec<_> = old_to_new.iter().map(DAffine3::inverse).collect();
    let per_vertex: Vec<_> = (0..primitive.positions.len())
        .map(|vertex| {
            let blended = primitive.influences.blend(vertex, &new_to_old);
            // Between joints that are turned nearly half a circle apart, the blend has no usable inverse.
            let collapses = (blended.matrix3.determinant() / new_to_old[0].matrix3.determinant()).abs() < 0.2;
            if collapses { primitive.influences.blend(vertex, old_to_new) } else { blended.inverse() }
        })
        .collect();
    primitive.deform(|vertex| per_vertex[vertex]);
    if old_to_new[0].matrix3.determinant() < 0.0 {
        primitive.turn_faces_round();
    }
}

/// For every node, its percentage of all the skin weights in a scene.
pub(super) fn weight_percentages(scene: &Scene) -> Vec<f64> {
    let mut weights = vec![0.0; scene.nodes.len()];
    for (mesh, skin) in scene.mesh_instances().filter_map(|(_, mesh, skin)| Some((mesh, skin?))) {
        for influence in mesh.primitives.iter().flat_map(|primitive| &primitive.influences.entries) {
            weights[skin.joints[influence.joint as usize]] += f64::from(influence.weight);
        }
    }
    let total = weights.iter().sum::<f64>().max(1.0);
    weights.iter().map(|weight| 100.0 * weight / total).collect()
}
