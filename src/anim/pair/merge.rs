//! Puts the roles in one scene, with one clip for each set.

use std::sync::Arc;

use sinew_core::diagnostic::{Diagnostic, Warned};
use sinew_core::model::{Clip, Node, NodeId, Property, Scene, Track, Transform};
use sinew_core::sort::sort_by_number;
use sinew_formats::pair::Placement;

/// One role, finished.
#[doc(hidden)]
pub struct FinishedRole {
    pub name: String,
    /// With one clip for each set.
    pub scene: Scene,
    /// For each of those.
    pub clip_to_world: Vec<Placement>,
}

/// Each role goes under a node of its name, which has its placement. If there are several, their names start with
/// `ROLE:`.
#[doc(hidden)]
pub fn merge(roles: Vec<FinishedRole>) -> Warned<Scene> {
    let (mut whole, mut warnings) = (Scene::default(), Vec::new());
    let is_shared = roles.len() > 1;
    whole.clips = roles[0].scene.clips.iter().map(|clip| Clip::new(&clip.name, clip.frame_rate, 0.0, 0.0)).collect();
    let mut notices: Vec<_> = roles.iter().filter_map(|role| role.scene.copyright.clone()).collect();
    notices.dedup();
    whole.copyright = (!notices.is_empty()).then(|| notices.join("; "));
    for FinishedRole { name, mut scene, clip_to_world } in roles {
        if scene.avatar.is_some() {
            let message =
                format!("the VRM data of `{name}` is left out: licence, expressions, spring bones and constraints");
            warnings.push(Diagnostic::new("dropped-vrm-data", message));
        } else if scene.springs.swing() {
            warnings.push(Diagnostic::new("dropped-springs", format!("the springs of `{name}` are left out")));
        }
        let prefix = if is_shared { format!("{name}:") } else { String::new() };
        let placements: Vec<_> = clip_to_world.iter().map(|it| Transform::from_daffine(it.to_daffine())).collect();
        let group = whole.nodes.len();
        whole.nodes.push(Node::new(scene.unused_node_name(&name), None, placements[0]));
        for ((merged, clip), placement) in whole.clips.iter_mut().zip(std::mem::take(&mut scene.clips)).zip(&placements)
        {
            add_clip(merged, clip, group + 1, &prefix);
            if placements.iter().any(|other| other != placement) {
                let ends: Arc<[f32]> =
                    if merged.duration > 0.0 { [0.0, merged.duration as f32].into() } else { [0.0].into() };
                let constant =
                    |property, value: &[f32]| Track::linear(group, property, ends.clone(), value.repeat(ends.len()));
                merged.tracks.push(constant(Property::Translation, placement.translation.as_ref()));
                merged.tracks.push(constant(Property::Rotation, placement.rotation.as_ref()));
            }
        }
        add_nodes(&mut whole, scene, group, &prefix);
    }
    Warned { value: whole, warnings }
}

fn add_clip(merged: &mut Clip, mut clip: Clip, first_node: NodeId, prefix: &str) {
    (merged.duration, merged.frame_rate) = (merged.duration.max(clip.duration), merged.frame_rate.max(clip.frame_rate));
    clip.tracks.iter_mut().for_each(|track| track.node += first_node);
    let names =
        clip.curves.iter_mut().map(|curve| &mut curve.name).chain(clip.events.iter_mut().map(|event| &mut event.name));
    names.for_each(|name| name.insert_str(0, prefix));
    merged.tracks.append(&mut clip.tracks);
    merged.curves.append(&mut clip.curves);
    merged.events.append(&mut clip.events);
    sort_by_number(&mut merged.events, |event| event.time.into());
    merged.extras = merged.extras.take().or(clip.extras);
}

fn add_nodes(whole: &mut Scene, mut scene: Scene, group: NodeId, prefix: &str) {
    let (first_node, first_mesh, first_skin) = (whole.nodes.len(), whole.meshes.len(), whole.skins.len());
    for mesh in std::mem::take(&mut scene.meshes) {
        whole.adopt_mesh(mesh, &scene);
    }
    let children = scene.children();
    for (mut node, children) in scene.nodes.into_iter().zip(children) {
        // A skinned mesh follows its joints alone, and glTF wants it at the top.
        let stays_on_top = node.skin.is_some() && children.is_empty();
        node.parent = node.parent.map(|parent| parent + first_node).or((!stays_on_top).then_some(group));
        node.mesh = node.mesh.map(|mesh| mesh + first_mesh);
        node.skin = node.skin.map(|skin| skin + first_skin);
        node.covers.iter_mut().for_each(|cover| cover.node += first_node);
        node.role = node.role.filter(|_| prefix.is_empty());
        node.name.insert_str(0, if node.name.is_empty() { "" } else { prefix });
        whole.nodes.push(node);
    }
    for mut skin in scene.skins {
        skin.joints.iter_mut().for_each(|joint| *joint += first_node);
        whole.skins.push(skin);
    }
    whole.sources.append(&mut scene.sources);
}
