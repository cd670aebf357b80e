//! Stands a character as a format or an engine expects: facing along an axis, or in VRM's T-pose.

mod hierarchy;
mod t_pose;

use std::sync::Arc;

use glam::{DQuat, DVec3};
use rustc_hash::FxHashSet;
use sinew_core::diagnostic::{Diagnostic, Result, listed};
use sinew_core::model::{Clip, Curve, Node, NodeKind, Property, Role, Scene, Track, Transform};
use sinew_core::parallel::Parallel;
use sinew_rig::matching::Rig;
use t_pose::TPose;

use crate::kinematics::body::{Biped, Body};
use crate::kinematics::tracks::{self, PROPERTIES, channel};
use crate::retarget::stand_up;

/// Turns a scene about Y, to face a direction that is given in radians to the left of +Z.
pub fn face(scene: &mut Scene, yaw: f64) -> Option<Diagnostic> {
    let measured = || Biped::of(&Rig::of(scene)).map(|biped| biped.left.cross(DVec3::Y));
    let forward = scene.declared_forward.map(|it| it.as_dvec3()).or_else(measured);
    let rotation = DQuat::from_rotation_y(yaw - forward.map_or(0.0, |it| it.x.atan2(it.z)));
    // The turn is part of the result, and no change of axes for an exporter to undo.
    let axes = scene.source_space.source_to_scene_axes;
    scene.rotate(rotation);
    scene.source_space.source_to_scene_axes = axes;
    scene.declared_forward = scene.declared_forward.map(|it| rotation.as_quat() * it);
    forward.is_none().then(|| Diagnostic::new("facing-assumed", "this is no humanoid, so it is taken to have faced +Z"))
}

/// Makes a T-pose that faces +Z the rest pose, and marks the humanoid's bones with their roles.
pub fn as_avatar(scene: &mut Scene) -> Result<Vec<Diagnostic>> {
    scene.fold_root_scales();
    face(scene, 0.0);
    let stand = |scene: &Scene| {
        TPose::of(scene).map(|(body, pose)| (pose.roles_in_hierarchy(&body), pose.local_transforms(&body)))
    };
    let ((mut roles, mut rest), mut warnings) = (stand(scene)?, Vec::new());
    if !roles.as_ref().is_ok_and(|(_, astray)| astray.is_empty()) {
        warnings.extend(hierarchy::follow_anatomy(scene)?);
        (roles, rest) = stand(scene)?;
    }
    let (roles, astray) = roles?;
    for (id, (node, rest)) in scene.nodes.iter_mut().zip(rest).enumerate() {
        let old = std::mem::replace(&mut node.rest, rest);
        node.role = roles.iter().find(|(_, joint)| *joint == id).map(|&(role, _)| role);
        // What a clip left at rest must stay as it was.
        for property in PROPERTIES.into_iter().filter(|&it| channel(&old, it) != channel(&rest, it)) {
            for clip in &mut scene.clips {
                if clip.tracks.iter().all(|track| (track.node, track.property) != (id, property)) {
                    clip.tracks.push(Track::linear(
                        id,
                        property,
                        [clip.start as f32].into(),
                        channel(&old, property).to_vec(),
                    ));
                }
            }
        }
    }
    let message = format!("these bones do not hang where VRM needs them, and get no role: {}", listed(&astray));
    warnings.extend((!astray.is_empty()).then(|| Diagnostic::new("dropped-roles", message)));
    Ok(warnings)
}

/// Whether players, which move the humanoid's own bones alone, would show the clips as they are.
pub fn moves_roles_alone(scene: &Scene) -> bool {
    let has_role = |node: usize| scene.nodes[node].role.is_some_and(|role| role != Role::Root);
    let mut carriers: Vec<_> = (0..scene.nodes.len()).map(has_role).collect();
    scene.mark_ancestors(&mut carriers);
    (0..carriers.len()).all(|node| !carriers[node] || has_role(node) || !scene.is_moved_by_clips(node))
}

/// The clips on a skeleton of the roles alone, in a T-pose that faces +Z, with all travel on the hips and morph
/// weights as curves.
pub fn as_animation(source: &Scene, warnings: &mut Vec<Diagnostic>) -> Result<Scene> {
    let mut source = source.clone();
    warnings.extend(stand_up(&mut source));
    face(&mut source, 0.0);
    let (body, pose) = TPose::of(&source)?;
    let mut result = Scene::default().with_copyright(source.copyright.clone());
    result.sources.clone_from(&source.sources);
    for bone in &pose.bones {
        let translation = bone.parent.map_or_else(|| pose.hips_position(&body), |_| bone.offset).as_vec3();
        let mut node = Node::new(bone.role.to_string(), bone.parent, Transform { translation, ..Transform::default() });
        (node.kind, node.role) = (NodeKind::Bone, Some(bone.role));
        result.nodes.push(node);
    }
    result.clips =
        source.clips.iter().par_map(|clip| on_roles(&body, &pose, clip)).into_iter().collect::<Result<_>>()?;
    let mut is_kept = vec![false; source.nodes.len()];
    pose.bones.iter().for_each(|bone| is_kept[body.skeleton.real(bone.joint)] = true);
    source.mark_ancestors(&mut is_kept);
    let is_lost = |&node: &usize| !is_kept[node] && source.nodes[node].mesh.is_none() && source.is_moved_by_clips(node);
    let lost: Vec<_> = (0..is_kept.len()).filter(is_lost).map(|node| &source.nodes[node].name).collect();
    if !lost.is_empty() {
        let message =
            format!("a VRM animation moves humanoid bones alone, so the motion of {} is left out", listed(lost));
        warnings.push(Diagnostic::new("dropped-tracks", message));
    }
    Ok(result)
}

fn on_roles(body: &Body, pose: &TPose, clip: &Clip) -> Result<Clip> {
    let scene = body.skeleton.scene;
    let times = clip.bounded_frame_times(scene.nodes.len())?;
    let (frames, keys) = (body.sample(clip, &times, &[]), Arc::<[f32]>::from_iter(times.iter().map(|&it| it as f32)));
    let travel = frames.iter().flat_map(|frame| frame.positions[pose.biped.hips].as_vec3().to_array());
    let mut moves = vec![Track::linear(0, Property::Translation, keys.clone(), travel.collect())];
    for (node, bone) in pose.bones.iter().enumerate() {
        let rotations = frames.iter().flat_map(|frame| {
            let in_world = |bone: &t_pose::Bone| frame.rotations[bone.joint] * bone.straightening.inverse();
            let local = bone.parent.map_or(DQuat::IDENTITY, |it| in_world(&pose.bones[it])).inverse() * in_world(bone);
            local.normalize().as_quat().to_array()
        });
        let mut rotations: Vec<_> = rotations.collect();
        tracks::keep_in_one_hemisphere(&mut rotations);
        moves.push(Track::linear(node, Property::Rotation, keys.clone(), rotations));
    }
    let (mut result, mut seen) = (tracks::with_tracks(clip, moves), FxHashSet::default());
    for track in clip.tracks.iter().filter(|track| track.property == Property::MorphWeights) {
        let morphs = scene.nodes[track.node].mesh.map_or(&[][..], |mesh| &scene.meshes[mesh].morphs);
        for (slot, morph) in
            morphs.iter().enumerate().filter(|&(slot, morph)| track.turns_on(slot) && !morph.name.is_empty())
        {
            if seen.insert(&morph.name) {
                let values = times.iter().map(|&at| track.value_at(at)[slot].clamp(0.0, 1.0)).collect();
                result.curves.push(Curve::new(&morph.name, keys.to_vec(), values));
            }
        }
    }
    Ok(result)
}
