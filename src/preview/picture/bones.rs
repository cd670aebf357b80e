//! A skeleton as solids: a spindle along each bone, and a bead at each joint.

use glam::{DAffine3, DVec3, Vec4};
use sinew_core::model::{NodeId, Side};

use super::paint::Paint;
use super::raster::Batch;
use crate::actor::Actor;

const MIDDLE: Vec4 = Vec4::new(0.95, 0.7, 0.16, 1.0);
const LEFT: Vec4 = Vec4::new(0.06, 0.36, 0.95, 1.0);
const RIGHT: Vec4 = Vec4::new(0.9, 0.12, 0.14, 1.0);
const TETHER: Vec4 = Vec4::new(0.3, 0.32, 0.36, 1.0);
const BEAD: Vec4 = Vec4::new(0.04, 0.045, 0.06, 1.0);
const MARKED: Vec4 = Vec4::ONE;

/// `size` is the actor's, in metres.
pub(super) fn skeleton<'a>(
    actor: &Actor,
    node_to_world: &[DAffine3],
    marked: Option<NodeId>,
    size: f64,
    paint: &'a Paint,
) -> Batch<'a> {
    let is_overlay = actor.has_surface();
    let (mut positions, mut triangles, mut colors) = (Vec::new(), Vec::new(), Vec::new());
    // Two pyramids on one square, from `tail` through `waist` to `tip`.
    let mut spindle = |[tail, waist, tip]: [DVec3; 3], radius: f64, side: DVec3, color: Vec4| {
        let Some(along) = (tip - tail).try_normalize() else { return };
        let across = side.reject_from_normalized(along).try_normalize().unwrap_or(along.any_orthonormal_vector());
        let ring = [across, along.cross(across), -across, -along.cross(across)].map(|out| waist + out * radius);
        let first = positions.len() as u32;
        positions.extend(ring.into_iter().chain([tail, tip]));
        colors.extend([color; 6]);
        for (here, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            triangles.extend([[next, here, 4], [here, next, 5]].map(|corners| corners.map(|corner| first + corner)));
        }
    };
    let thickest = size * if is_overlay { 0.011 } else { 0.02 };
    for bone in &actor.bones {
        let (place, mut radius) = (node_to_world[bone.node].translation, thickest);
        if let Some(parent) = bone.parent {
            let (DAffine3 { matrix3, translation: from }, along) =
                (node_to_world[parent], place - node_to_world[parent].translation);
            // The parent's own axes turn the spindle, so that its twist shows.
            let is_along = |axis: DVec3| axis.normalize_or_zero().dot(along.normalize_or_zero()).abs() > 0.8;
            let side = if is_along(matrix3.x_axis) { matrix3.z_axis } else { matrix3.x_axis };
            let color = match bone.side {
                _ if marked == Some(parent) => MARKED,
                _ if bone.is_tether => TETHER,
                Some(Side::Left) => LEFT,
                Some(Side::Right) => RIGHT,
                None => MIDDLE,
            };
            radius = (0.16 * along.length()).clamp(0.2 * thickest, thickest);
            let girth = if bone.is_tether { 0.15 * thickest } else { radius };
            spindle([from, from + along * 0.2, place], girth, side, color);
        }
        let (radius, color) = if marked == Some(bone.node) { (thickest, MARKED) } else { (0.55 * radius, BEAD) };
        spindle([place - DVec3::Y * radius, place, place + DVec3::Y * radius], radius, DVec3::X, color);
    }
    let (triangles, colors) = (triangles.into(), colors.into());
    Batch {
        positions,
        normals: Vec::new(),
        triangles,
        uvs: &[],
        colors,
        paint,
        is_mirrored: false,
        is_overlay,
        is_dimmed: false,
    }
}
