//! An outfit's own animation: its morphs, and the bones that were grafted on.

use glam::DAffine3;
use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::{Clip, NodeId, Property, Scene, Track};

/// An outfit node, and its copy in the dressed scene.
pub(super) struct CopiedNode {
    pub(super) from: NodeId,
    pub(super) to: NodeId,
    /// `None` for a mesh node, of which only the morph weights carry over.
    pub(super) old_parent_to_new: Option<DAffine3>,
}

/// Adds the tracks of the copied nodes to the body's clip of the same name, or to a new one. The body's bones keep the
/// body's motion.
pub(super) fn copy_tracks(outfit: &Scene, dressed: &mut Scene, copied: &[CopiedNode]) -> Option<Diagnostic> {
    let mut left_out = Vec::new();
    for clip in &outfit.clips {
        let moved = |track: &Track| copied.iter().find_map(|node| copy_track(track, node, outfit));
        let tracks: Vec<_> = clip.tracks.iter().filter_map(moved).collect();
        let same_name = dressed.clips.iter().position(|other| other.name == clip.name);
        if same_name.is_none() && tracks.len() < clip.tracks.len() {
            left_out.push(&clip.name);
        }
        match same_name {
            Some(same_name) => add_tracks(&mut dressed.clips[same_name], tracks),
            None if tracks.is_empty() => {}
            None => dressed.clips.push(clip.clone().with_tracks(tracks)),
        }
    }
    (!left_out.is_empty()).then(|| {
        Diagnostic::new("outfit-clips-dropped", format!("the skeleton's motion in {} is left out", listed(left_out)))
            .help("to play the outfit's clips on the body, use `sinew retarget`")
    })
}

fn copy_track(track: &Track, node: &CopiedNode, outfit: &Scene) -> Option<Track> {
    if track.node != node.from || (track.property == Property::MorphWeights) != node.old_parent_to_new.is_none() {
        return None;
    }
    let mut track = track.clone().with_node(node.to);
    if let Some(old_parent_to_new) = node.old_parent_to_new {
        // A graft's rest scale is 1.
        let rest_scale = outfit.nodes[node.from].rest.scale;
        track.change_space(old_parent_to_new, Some(rest_scale.recip()).filter(|factor| factor.is_finite())?);
    }
    Some(track)
}

fn add_tracks(clip: &mut Clip, tracks: Vec<Track>) {
    for track in tracks {
        // A graft that two outfits share is animated by the first.
        if !clip.tracks.iter().any(|other| (other.node, other.property) == (track.node, track.property)) {
            clip.tracks.push(track);
        }
    }
}
