//! The motion that clips have for a skin's own joints and morph targets, which goes into the skin.

use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::{Clip, NodeId, Property, Track};
use sinew_formats::skin::SkinData;

use super::joints::appended_nodes;
use crate::layout::{MeshInstance, RigLayout};
use crate::output::chosen_clips;
use crate::{PackOptions, clip, format_error};

/// Whether a track moves something of a skin that the rig has no place for.
fn is_own(track: &Track, instance: &MeshInstance, appended: &[NodeId]) -> bool {
    match track.property {
        Property::MorphWeights => track.node == instance.node && instance.slots.contains(&None),
        _ => appended.binary_search(&track.node).is_ok(),
    }
}

/// Whether some skin of the layout holds a track.
pub(crate) fn is_in_a_skin(layout: &RigLayout, track: &Track) -> bool {
    layout.meshes.iter().any(|instance| is_own(track, instance, &appended_nodes(layout, instance)))
}

/// A `.clip` file for each clip that has any such motion, for the skin's own rig.
pub(super) fn pack(
    layout: &RigLayout,
    instance: &MeshInstance,
    skin: &SkinData,
    options: &PackOptions,
) -> Result<Warned<Vec<Vec<u8>>>> {
    let appended = appended_nodes(layout, instance);
    let own_motion = |(name, clip): (String, &Clip)| {
        let tracks: Vec<_> = clip.tracks.iter().filter(|it| is_own(it, instance, &appended)).cloned().collect();
        (!tracks.is_empty()).then(|| Clip::new(name, clip.frame_rate, clip.start, clip.duration).with_tracks(tracks))
    };
    let clips: Vec<_> = chosen_clips(layout.scene, options).into_iter().filter_map(own_motion).collect();
    if clips.is_empty() {
        return Ok(Warned { value: Vec::new(), warnings: Vec::new() });
    }

    let mut joints = layout.joints.clone();
    appended.iter().zip(layout.nodes.len()..).for_each(|(&node, joint)| joints[node] = Some(joint));
    let own = RigLayout {
        scene: layout.scene,
        rig: skin.own_rig(&layout.rig).map_err(format_error)?,
        nodes: layout.nodes.iter().copied().chain(appended.iter().copied().map(Some)).collect(),
        joints,
        meshes: vec![MeshInstance { slots: (0..instance.slots.len()).map(Some).collect(), ..instance.clone() }],
        is_for_parts: true,
    };
    let options =
        PackOptions { error: options.error, shell: options.shell, subframes: options.subframes, ..Default::default() };
    let packed = clips.iter().map(|it| Ok(clip::pack(&own, &it.name, it, &options)?.map(|packed| packed.bytes)));
    Warned::gather(packed.collect::<Vec<_>>())
}
