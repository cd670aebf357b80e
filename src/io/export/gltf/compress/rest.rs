//! Rounds the rest pose and the bind pose to the digits that matter.

use glam::{Mat4, Quat};
use sinew_core::model::Scene;

use super::reach::{Reach, stretch};
use super::vertices::exponent;

/// Of the error, for each of the two. It is set aside twice over, since a clip can make a limb reach further.
const SHARE: f64 = 0.01;
/// Decimal places that are always kept, so that a rotation stays of unit length.
const MIN_PLACES: f64 = 5.0;
/// The same for a bind matrix, which must stay invertible.
const MAX_BIND_STEP: f64 = 1e-4;

/// Returns how much of the error that uses.
pub(super) fn round(scene: &mut Scene, reach: &Reach, error: f64) -> f64 {
    round_bind_pose(scene, SHARE * error);
    round_rest_pose(scene, reach, SHARE * error);
    4.0 * SHARE * error
}

/// To powers of two, which leaves the low bytes of each float empty.
fn round_bind_pose(scene: &mut Scene, error: f64) {
    let node_to_world = scene.bind_pose_to_world();
    let points = scene.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|it| &it.positions);
    let Some(radius) = points.map(|it| f64::from(it.abs().element_sum())).reduce(f64::max) else { return };
    let at_rest = scene.node_to_world(&scene.rest_pose());
    for skin in &mut scene.skins {
        for (matrix, &joint) in skin.mesh_to_joint.iter_mut().zip(&skin.joints) {
            // Half the error goes to the axes and half to the offset, each over three coordinates.
            let step = error / (3.0_f64.sqrt() * stretch(&node_to_world[joint]).max(stretch(&at_rest[joint])));
            let mut columns = matrix.to_cols_array_2d();
            for (column, lever) in columns.iter_mut().zip([radius, radius, radius, 1.0]) {
                let step = 2.0_f64.powi(exponent((step / lever).min(MAX_BIND_STEP)));
                column.iter_mut().for_each(|it| *it = ((f64::from(*it) / step).round() * step) as f32 + 0.0);
            }
            *matrix = Mat4::from_cols_array_2d(&columns);
        }
    }
}

fn round_rest_pose(scene: &mut Scene, reach: &Reach, error: f64) {
    let depth = (0..scene.nodes.len()).map(|node| scene.lineage(node).count()).max().unwrap_or(1);
    // Each node of a chain adds the errors of its three parts.
    let allowed = error / (3 * depth) as f64;
    for (id, node) in scene.nodes.iter_mut().enumerate() {
        let rounded = |number: f32, lever: f64| {
            let steps = 10.0_f64.powf((lever / allowed).log10().ceil().clamp(MIN_PLACES, f64::DIGITS.into()));
            ((f64::from(number) * steps).round() / steps) as f32 + 0.0
        };
        let (rest, lever) = (&mut node.rest, reach.levers[id]);
        rest.translation = rest.translation.map(|it| rounded(it, reach.parent_scales[id]));
        rest.rotation = Quat::from_array(rest.rotation.to_array().map(|it| rounded(it, 2.0 * lever)));
        rest.scale = rest.scale.map(|it| if it == 0.0 { it } else { rounded(it, lever / f64::from(it.abs())) });
    }
}
