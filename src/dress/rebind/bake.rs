//! Bakes an outfit's vertices into the body's space, and totals its skin weights.

use glam::DAffine3;
use sinew_core::model::{Primitive, Scene};

/// The least determinant of a blended matrix, relative to a joint's own, that is inverted. Linear blending collapses
/// between joints that are rotated nearly 180° apart, and its inverse would fling the vertex away.
const MIN_BLEND_VOLUME: f64 = 0.2;

/// Moves the vertices so that the body, put in the outfit's bind pose, shows the outfit exactly as it was modelled.
///
/// That takes the inverse of the blended inverses, since skinning will apply the blend itself. An outfit that
/// `is_stretched` to other proportions has no such pose, and takes the plain blend.
pub(super) fn bake(primitive: &mut Primitive, outfit_to_body: &[DAffine3], is_stretched: bool) {
    let body_to_outfit: Vec<_> = outfit_to_body.iter().map(DAffine3::inverse).collect();
    let per_vertex: Vec<_> = (0..primitive.positions.len())
        .map(|vertex| {
            let blended = primitive.influences.blend(vertex, &body_to_outfit);
            let collapses =
                (blended.matrix3.determinant() / body_to_outfit[0].matrix3.determinant()).abs() < MIN_BLEND_VOLUME;
            if collapses || is_stretched {
                primitive.influences.blend(vertex, outfit_to_body)
            } else {
                blended.inverse()
            }
        })
        .collect();
    primitive.deform(|vertex| per_vertex[vertex]);
    if outfit_to_body[0].matrix3.determinant() < 0.0 {
        primitive.flip_winding();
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
