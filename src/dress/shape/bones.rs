//! Bakes bone controls, so that a plain player shows what the runtime's `Controls` would.
//!
//! A scale that the children must not inherit cannot stay in the hierarchy: under a child's turn it would shear.
//! It goes into the inverse bind matrices, and into the vertices of rigid props.

use glam::{DAffine3, Mat4, Quat, Vec3};
use sinew_core::model::{Property, Scene, Track};
use sinew_formats::shape::Control;

/// `controls` has one per node.
pub(super) fn bake(scene: &mut Scene, controls: &[Control]) {
    let mut holds_bones = scene.bone_mask();
    scene.mark_ancestors(&mut holds_bones);
    let spread = |parent: Option<usize>| parent.map_or(Vec3::ONE, |parent| controls[parent].scale);

    // Per node, what its flesh is moved by in its own space.
    let mut flesh: Vec<DAffine3> = Vec::with_capacity(controls.len());
    for (id, (node, control)) in scene.nodes.iter_mut().zip(controls).enumerate() {
        node.rest.translation += control.offset;
        node.rest.rotation = (node.rest.rotation * control.turn).normalize();
        node.rest.scale *= control.branch_scale;
        let unspread = node.rest.to_daffine();
        node.rest.translation *= spread(node.parent);
        // A prop is part of its bone's flesh, wherever on the bone it sits.
        let inherited = node
            .parent
            .filter(|_| !holds_bones[id])
            .map(|parent| node.rest.to_daffine().inverse() * flesh[parent] * unspread);
        flesh.push(
            inherited.filter(DAffine3::is_finite).unwrap_or_default() * DAffine3::from_scale(control.scale.as_dvec3()),
        );
    }

    for track in scene.clips.iter_mut().flat_map(|clip| &mut clip.tracks) {
        bake_track(track, &controls[track.node], spread(scene.nodes[track.node].parent));
    }
    for skin in &mut scene.skins {
        for (&joint, mesh_to_joint) in skin.joints.iter().zip(&mut skin.mesh_to_joint) {
            *mesh_to_joint = Mat4::from(flesh[joint].as_affine3a()) * *mesh_to_joint;
        }
    }
    for (id, change) in flesh.into_iter().enumerate() {
        if scene.nodes[id].shows_rigid_mesh() && !change.abs_diff_eq(DAffine3::IDENTITY, 1e-9) {
            scene.own_mesh(id).into_iter().for_each(|mesh| mesh.transform(change));
        }
    }
}

fn bake_track(track: &mut Track, control: &Control, spread: Vec3) {
    if track.property == Property::Rotation {
        let rotations = track.values.as_chunks_mut().0.iter_mut();
        rotations.for_each(|xyzw| *xyzw = (Quat::from_array(*xyzw) * control.turn).to_array());
    } else {
        let moved = DAffine3::from_scale(spread.as_dvec3()) * DAffine3::from_translation(control.offset.as_dvec3());
        track.change_space(moved, Vec3::splat(control.branch_scale));
    }
}
