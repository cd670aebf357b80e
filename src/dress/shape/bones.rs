//! Bakes bone controls, so that a plain player shows what the runtime's `Controls` would.
//!
//! A scale that the children must not inherit cannot stay in the hierarchy: under a child's rotation it would shear. It
//! goes into the inverse bind matrices, and into the vertices of rigid props.

use glam::{DAffine3, Mat4, Quat, Vec3};
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::springs::Tail;
use sinew_core::model::{Property, Scene, Track};
use sinew_formats::shape::Control;

/// A matrix this close to the identity is only rounding, and not worth a copy of a shared mesh.
const IDENTITY_TOLERANCE: f64 = 1e-9;

/// `controls` has one per node.
pub(super) fn bake(scene: &mut Scene, controls: &[Control]) {
    let mut holds_bones = scene.bone_mask();
    scene.mark_ancestors(&mut holds_bones);
    let parent_scale = |parent: Option<usize>| parent.map_or(Vec3::ONE, |parent| controls[parent].scale);

    // Per node, the transform of its geometry in its own space, which the bones below do not inherit.
    let mut geometry_to_node: Vec<DAffine3> = Vec::with_capacity(controls.len());
    for (id, (node, control)) in scene.nodes.iter_mut().zip(controls).enumerate() {
        node.rest.translation += control.offset;
        node.rest.rotation = (node.rest.rotation * control.turn).normalize();
        node.rest.scale *= control.branch_scale;
        let unscaled_to_parent = node.rest.to_daffine();
        node.rest.translation *= parent_scale(node.parent);
        // A prop scales with its bone's geometry, at whatever local offset it has.
        let inherited = node
            .parent
            .filter(|_| !holds_bones[id])
            .map(|parent| node.rest.to_daffine().inverse() * geometry_to_node[parent] * unscaled_to_parent);
        geometry_to_node.push(
            inherited.filter(DAffine3::is_finite).unwrap_or_default() * DAffine3::from_scale(control.scale.as_dvec3()),
        );
    }

    for track in scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks) {
        bake_track(track, &controls[track.node], parent_scale(scene.nodes[track.node].parent));
    }
    bake_springs(scene, controls, &geometry_to_node);
    for skin in &mut scene.skins {
        for (&joint, mesh_to_joint) in skin.joints.iter().zip(&mut skin.mesh_to_joint) {
            *mesh_to_joint = Mat4::from(geometry_to_node[joint].as_affine3a()) * *mesh_to_joint;
        }
    }
    for (id, change) in geometry_to_node.into_iter().enumerate() {
        if scene.nodes[id].shows_rigid_mesh() && !change.abs_diff_eq(DAffine3::IDENTITY, IDENTITY_TOLERANCE) {
            scene.own_mesh(id).into_iter().for_each(|mesh| mesh.transform(change));
        }
    }
}

/// Colliders and the tips of chains grow with the geometry around them.
fn bake_springs(scene: &mut Scene, controls: &[Control], geometry_to_node: &[DAffine3]) {
    let mut all = std::mem::take(&mut scene.springs);
    for collider in &mut all.colliders {
        let change = geometry_to_node[collider.node];
        let axis = collider.shape.as_capsule().and_then(|([start, end], ..)| (end - start).as_dvec3().try_normalize());
        let lengthening = axis.map_or(mean_scale(change), |axis| change.transform_vector3(axis).length());
        let thickening = (change.matrix3.determinant().abs() / lengthening.max(f64::MIN_POSITIVE)).sqrt() as f32;
        let inherited: f32 = scene.lineage(collider.node).map(|node| controls[node].branch_scale).product();
        collider.transform(change.as_affine3a(), thickening * inherited);
    }
    for joint in all.springs.iter_mut().flat_map(|spring| &mut spring.joints) {
        if let Tail::Offset(offset) = &mut joint.tail {
            *offset = geometry_to_node[joint.node].as_affine3a().transform_point3(*offset);
        }
    }
    scene.springs = all;
}

fn bake_track(track: &mut Track, control: &Control, parent_scale: Vec3) {
    if track.property == Property::Rotation {
        let rotations = track.values.as_chunks_mut().0.iter_mut();
        rotations.for_each(|xyzw| *xyzw = (Quat::from_array(*xyzw) * control.turn).to_array());
    } else {
        let moved =
            DAffine3::from_scale(parent_scale.as_dvec3()) * DAffine3::from_translation(control.offset.as_dvec3());
        track.change_space(moved, Vec3::splat(control.branch_scale));
    }
}
