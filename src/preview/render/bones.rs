//! A skeleton as solids: a long octahedron along each bone, and a small one at each joint.

use glam::{DAffine3, DVec3, Vec4};
use sinew_core::model::{NodeId, Side};

use super::raster::Batch;
use super::shading::Shader;
use crate::model::Model;

// Colours in linear RGB. The page's `posed_model.js` has the same colours and proportions.
const MIDDLE: Vec4 = Vec4::new(0.95, 0.7, 0.16, 1.0);
const LEFT: Vec4 = Vec4::new(0.06, 0.36, 0.95, 1.0);
const RIGHT: Vec4 = Vec4::new(0.9, 0.12, 0.14, 1.0);
const ROOT_LINK: Vec4 = Vec4::new(0.3, 0.32, 0.36, 1.0);
const JOINT: Vec4 = Vec4::new(0.04, 0.045, 0.06, 1.0);
const SELECTED: Vec4 = Vec4::ONE;

/// The largest radius of a bone, as a fraction of the model's size.
const MAX_RADIUS: f64 = 0.02;
/// The same over a mesh, where thinner bones hide less.
const MAX_OVERLAY_RADIUS: f64 = 0.011;
/// The smallest radius, as a fraction of the largest, so that finger bones stay visible.
const MIN_RADIUS: f64 = 0.2;
/// A root link's radius, as a fraction of the largest. It is thinner than any bone.
const ROOT_LINK_RADIUS: f64 = 0.15;
/// Between those limits, a bone's radius as a fraction of its length.
const RADIUS_PER_LENGTH: f64 = 0.16;
/// Where a bone is widest, as a fraction of its length. Near the parent, it shows which way the bone points.
const WIDEST_AT: f64 = 0.2;
/// A joint's radius, as a fraction of its bone's.
const JOINT_RADIUS: f64 = 0.55;
/// An axis within this cosine of the bone is too nearly along it to show its twist.
const ALONG_BONE_COSINE: f64 = 0.8;

/// `size` is the model's, in metres.
pub(super) fn skeleton<'a>(
    model: &Model,
    node_to_world: &[DAffine3],
    selected: Option<NodeId>,
    size: f64,
    shader: &'a Shader,
) -> Batch<'a> {
    let is_overlay = model.has_triangles();
    let (mut positions, mut triangles, mut colors) = (Vec::new(), Vec::new(), Vec::new());
    // Two pyramids on one square, from `tail` through `waist` to `tip`.
    let mut octahedron = |[tail, waist, tip]: [DVec3; 3], radius: f64, side: DVec3, color: Vec4| {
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
    let max_radius = size * if is_overlay { MAX_OVERLAY_RADIUS } else { MAX_RADIUS };
    for bone in &model.bones {
        let (position, mut radius) = (node_to_world[bone.node].translation, max_radius);
        if let Some(parent) = bone.parent {
            let (DAffine3 { matrix3, translation: from }, along) =
                (node_to_world[parent], position - node_to_world[parent].translation);
            // The parent's own axes orient the octahedron, so that its twist shows.
            let is_along =
                |axis: DVec3| axis.normalize_or_zero().dot(along.normalize_or_zero()).abs() > ALONG_BONE_COSINE;
            let side = if is_along(matrix3.x_axis) { matrix3.z_axis } else { matrix3.x_axis };
            let color = match bone.side {
                _ if selected == Some(parent) => SELECTED,
                _ if bone.is_root_link => ROOT_LINK,
                Some(Side::Left) => LEFT,
                Some(Side::Right) => RIGHT,
                None => MIDDLE,
            };
            radius = (RADIUS_PER_LENGTH * along.length()).clamp(MIN_RADIUS * max_radius, max_radius);
            let bone_radius = if bone.is_root_link { ROOT_LINK_RADIUS * max_radius } else { radius };
            octahedron([from, from + along * WIDEST_AT, position], bone_radius, side, color);
        }
        let (radius, color) =
            if selected == Some(bone.node) { (max_radius, SELECTED) } else { (JOINT_RADIUS * radius, JOINT) };
        octahedron([position - DVec3::Y * radius, position, position + DVec3::Y * radius], radius, DVec3::X, color);
    }
    let (triangles, colors) = (triangles.into(), colors.into());
    Batch {
        positions,
        normals: Vec::new(),
        triangles,
        uvs: &[],
        colors,
        shader,
        is_mirrored: false,
        is_overlay,
        is_dimmed: false,
    }
}
