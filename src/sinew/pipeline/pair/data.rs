//! The runtime's account of an interaction, from its file and its finished clips.

use sinew_anim::pair::{Part, Take, reference};
use sinew_core::diagnostic::Result;
use sinew_formats::pair::{Interaction, Placement, Role, Set, Track, Warp, WarpParts, Window};

use super::keys::{RoleKeys, placement};
use super::parts::{bone_in, window_in};
use super::script::{Script, SetScript};

/// With no file names yet.
pub(super) fn interaction(script: &Script, sets: Vec<Set>) -> Result<Interaction> {
    let roles = script.roles.iter().map(|(name, keys)| {
        let mut role = Role::default();
        (role.name, role.root_to_actor) = (name.get_ref().clone(), placement(&keys.mesh_to_actor).unwrap_or_default());
        role
    });
    let points = script.points.iter().map(|(point, _)| point.clone()).collect();
    Ok(Interaction::new(roles.collect(), script.primary, points, sets)?)
}

pub(super) fn set(script: &Script, keys: &SetScript, parts: &[Part], takes: Vec<Take>) -> Result<Set> {
    let mut set = Set::default();
    (set.name, set.weight) = (keys.name.clone(), keys.weight);
    for (point, bone) in &script.points {
        let (body, Take { clip, path, .. }) = (parts[point.role].body, &takes[point.role]);
        let node = bone.as_ref().map(|bone| bone_in(script, body, bone)).transpose()?;
        let on_root = |node| path.root_to_clip(0.0).inverse() * reference::read(body, clip, node, 0.0);
        set.point_to_root.push(node.map_or(Placement::IDENTITY, on_root));
    }
    for ((keys, part), take) in keys.tracks.iter().zip(parts).zip(takes) {
        set.tracks.push(track(script, keys, part, take)?);
    }
    Ok(set)
}

fn track(script: &Script, keys: &RoleKeys, part: &Part, take: Take) -> Result<Track> {
    let mut track = Track::default();
    (track.clip_to_scene, track.path) = (take.clip_to_world, take.path);
    track.ignores_collisions = keys.ignore_collisions.unwrap_or(false);
    track.movement = keys.movement.map(Into::into).unwrap_or_default();
    for keys in keys.criteria.iter().flatten() {
        let wrong = |cause| script.error(keys.span(), "bad-criterion", cause, "as it is, nothing could pass it");
        track.criteria.push(keys.get_ref().criterion().map_err(wrong)?);
    }
    let mut clip = sinew_core::model::Clip::new("", part.source.clips[0].frame_rate, 0.0, 0.0);
    clip.duration = track.path.duration();
    for keys in keys.warps.iter().flatten() {
        let window = window_in(script, &clip, &keys.during)?;
        if track.windows.last().is_some_and(|earlier| window.start < earlier.warp.window().end) {
            let help = "list a role's warps in order of time, with no overlap";
            return Err(script.error(
                keys.during.span(),
                "bad-window",
                "this window starts before the last has ended",
                help,
            ));
        }
        let mut parts = WarpParts::default();
        [parts.ground, parts.height, parts.facing] =
            [keys.ground, keys.height, keys.facing].map(|on| on.unwrap_or(true));
        track.windows.push(Window::new(script.point_named(&keys.point)?, Warp::new(&track.path, window, parts)?));
    }
    Ok(track)
}

/// Each role's actor as a set starts: where the file says, or else in line with the primary.
pub(super) fn actors(script: &Script, interaction: &Interaction, set: usize) -> Vec<Placement> {
    let (track, role) = (&interaction.sets()[set].tracks[script.primary], &interaction.roles()[script.primary]);
    let in_scene = track.clip_to_scene * track.path.root_to_clip(0.0) * role.root_to_actor.inverse();
    let primary = placement(&script.roles[script.primary].1.start).unwrap_or(in_scene);
    let starts = script.roles.iter().map(|(_, keys)| placement(&keys.start)).enumerate();
    starts.map(|(role, start)| start.unwrap_or_else(|| interaction.align(set, role, primary))).collect()
}
