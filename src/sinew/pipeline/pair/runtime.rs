//! Builds the runtime's `Interaction` from an interaction's file and its finished clips.

use sinew_anim::pair::{RoleClip, RoleInput, reference};
use sinew_core::diagnostic::Result;
use sinew_formats::pair::{Interaction, Placement, Role, Set, Track, Warp, WarpParts, Window};

use super::file::{InteractionFile, SetEntry};
use super::keys::{RoleKeys, placement};
use super::library::{bone_in, window_in};

/// With no file names yet.
pub(super) fn interaction(spec: &InteractionFile, sets: Vec<Set>) -> Result<Interaction> {
    let roles = spec.roles.iter().map(|(name, keys)| {
        let mut role = Role::default();
        (role.name, role.root_to_actor) = (name.get_ref().clone(), placement(&keys.mesh_to_actor).unwrap_or_default());
        role
    });
    let points = spec.points.iter().map(|(point, _)| point.clone()).collect();
    Ok(Interaction::new(roles.collect(), spec.primary, points, sets)?)
}

pub(super) fn set(
    spec: &InteractionFile,
    keys: &SetEntry,
    inputs: &[RoleInput],
    role_clips: Vec<RoleClip>,
) -> Result<Set> {
    let mut set = Set::default();
    (set.name, set.weight) = (keys.name.clone(), keys.weight);
    for (point, bone) in &spec.points {
        let (body, RoleClip { clip, path, .. }) = (inputs[point.role].body, &role_clips[point.role]);
        let node = bone.as_ref().map(|bone| bone_in(spec, body, bone)).transpose()?;
        let on_root = |node| path.root_to_clip(0.0).inverse() * reference::read(body, clip, node, 0.0);
        set.point_to_root.push(node.map_or(Placement::IDENTITY, on_root));
    }
    for ((keys, role_input), role_clip) in keys.tracks.iter().zip(inputs).zip(role_clips) {
        set.tracks.push(track(spec, keys, role_input, role_clip)?);
    }
    Ok(set)
}

fn track(spec: &InteractionFile, keys: &RoleKeys, role_input: &RoleInput, role_clip: RoleClip) -> Result<Track> {
    let mut track = Track::default();
    (track.clip_to_scene, track.path) = (role_clip.clip_to_world, role_clip.path);
    track.ignores_collisions = keys.ignore_collisions.unwrap_or(false);
    track.movement = keys.movement.map(Into::into).unwrap_or_default();
    for keys in keys.criteria.iter().flatten() {
        let wrong = |cause| spec.error(keys.span(), "bad-criterion", cause, "as it is, nothing could pass it");
        track.criteria.push(keys.get_ref().criterion().map_err(wrong)?);
    }
    let mut clip = sinew_core::model::Clip::new("", role_input.source.clips[0].frame_rate, 0.0, 0.0);
    clip.duration = track.path.duration();
    for keys in keys.warps.iter().flatten() {
        let window = window_in(spec, &clip, &keys.during)?;
        if track.windows.last().is_some_and(|earlier| window.start < earlier.warp.window().end) {
            let help = "list a role's warps in order of time, with no overlap";
            return Err(spec.error(
                keys.during.span(),
                "bad-window",
                "this window starts before the last has ended",
                help,
            ));
        }
        let mut parts = WarpParts::default();
        [parts.ground, parts.height, parts.facing] =
            [keys.ground, keys.height, keys.facing].map(|on| on.unwrap_or(true));
        track.windows.push(Window::new(spec.point_named(&keys.point)?, Warp::new(&track.path, window, parts)?));
    }
    Ok(track)
}

/// Each role's actor as a set starts: where the file says, or else aligned with the primary.
pub(super) fn actors(spec: &InteractionFile, interaction: &Interaction, set: usize) -> Vec<Placement> {
    let (track, role) = (&interaction.sets()[set].tracks[spec.primary], &interaction.roles()[spec.primary]);
    let in_scene = track.clip_to_scene * track.path.root_to_clip(0.0) * role.root_to_actor.inverse();
    let primary = placement(&spec.roles[spec.primary].1.start).unwrap_or(in_scene);
    let starts = spec.roles.iter().map(|(_, keys)| placement(&keys.start)).enumerate();
    starts.map(|(role, start)| start.unwrap_or_else(|| interaction.align(set, role, primary))).collect()
}
