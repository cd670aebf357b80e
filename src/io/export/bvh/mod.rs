//! Writes BVH: one file for each clip, in metres with Y up.

mod skeleton;
mod text;

use std::path::Path;

use self::skeleton::{Motion, Skeleton};
use sinew_core::diagnostic::{Diagnostic, Result, Warned, listed};
use sinew_core::files::OutputFile;
use sinew_core::model::{Clip, NodeId, NodeKind, Property, Scene};
use sinew_core::sort::sort_indices;

use super::losses::{Losses, named};
use super::names::OutputNames;
use super::{DEFAULT_FRAME_RATE, Format};

/// A scale key within this fraction of the rest scale is noise, and its loss gets no warning.
const SCALE_TOLERANCE: f32 = 1e-3;

pub(super) fn encode(scene: &Scene, path: &Path) -> Result<Warned<Vec<OutputFile>>> {
    let mut skeleton = Skeleton::of(scene)?;
    let at_rest = [Clip::new("", DEFAULT_FRAME_RATE, 0.0, 0.0)];
    let clips = if scene.clips.is_empty() { &at_rest[..] } else { &scene.clips };
    let motions: Vec<Motion> = clips.iter().map(|clip| skeleton.motion(scene, clip)).collect::<Result<_>>()?;
    skeleton.choose_channels(&motions);

    let (mut names, labels) = (OutputNames::new(path, Format::Bvh), scene.clip_labels());
    let files = motions.iter().enumerate().map(|(index, motion)| {
        let label = labels.get(index).map_or("", String::as_str);
        names.file(&[(label, labels.len())], "bvh", text::Bvh { skeleton: &skeleton, motion }.to_string().into())
    });
    Ok(Warned { value: files.collect(), warnings: warnings(scene, &skeleton) })
}

fn warnings(scene: &Scene, skeleton: &Skeleton) -> Vec<Diagnostic> {
    let mut losses = Losses::default();
    let label = |node: NodeId| scene.node_label(node);
    let written = || skeleton.joints.iter().filter_map(|joint| Some((joint.node?, joint)));
    let mut is_kept = vec![false; scene.nodes.len()];
    written().for_each(|(node, _)| is_kept[node] = true);
    scene.mark_ancestors(&mut is_kept);

    let meshes = scene.mesh_instances().map(|(node, ..)| scene.mesh_label(node));
    losses.note("bvh-meshes-dropped", "meshes are left out, with their morph targets and materials", meshes);
    let others = scene.nodes.iter().enumerate().filter(|&(id, node)| {
        let is_camera_or_light = node.camera.is_some() || node.light.is_some();
        is_camera_or_light || (!is_kept[id] && node.mesh.is_none() && node.kind != NodeKind::Helper)
    });
    losses.note("bvh-nodes-dropped", "cameras, lights and markers are left out", others.map(|(id, _)| label(id)));
    let annotated = named!(scene.clips, |clip| !clip.curves.is_empty() || !clip.events.is_empty());
    losses.note("bvh-clip-data-dropped", "named curves and events are left out", annotated);
    let with_data = named!(scene.nodes, |node| node.extras.is_some() || node.role.is_some())
        .chain(named!(scene.clips, |clip| clip.extras.is_some()))
        .chain((scene.extras.is_some() || scene.copyright.is_some()).then_some("the scene"));
    losses.note("bvh-user-data-dropped", "user data, roles and the copyright notice are left out", with_data);

    let mut scaled: Vec<_> = (scene.clips.iter().flat_map(|clip| &clip.tracks))
        .filter(|track| track.property == Property::Scale && is_kept[track.node])
        .filter(|track| {
            let rest = scene.nodes[track.node].rest.scale;
            (0..track.times.len())
                .any(|key| !glam::Vec3::from_slice(track.key(key)).abs_diff_eq(rest, SCALE_TOLERANCE * rest.length()))
        })
        .map(|track| track.node)
        .collect();
    sort_indices(&mut scaled);
    scaled.dedup();
    losses.note("bvh-scale-dropped", "animated scale only moves the joints below", scaled.into_iter().map(label));
    let rotated = written().filter(|(_, joint)| !joint.rest_rotation.is_near_identity()).map(|(node, _)| label(node));
    losses.note("bvh-axes-changed", "joints get the world's axes at rest, in place of their own", rotated);
    let renamed = written().filter(|&(node, joint)| !joint.is_end_site && joint.name != label(node));
    let what = "joints need distinct names without spaces or braces, and got these";
    losses.note("bvh-name-changed", what, renamed.map(|(_, joint)| &joint.name));

    let translated = skeleton.joints.iter().filter(|joint| joint.has_position && !joint.starts_at_origin);
    let translated: Vec<_> = translated.map(|joint| &joint.name).collect();
    if !translated.is_empty() {
        let message = format!("joints below the root have position channels: {}", listed(translated));
        let help = "they replace the offset; in a reader that adds the two, as three.js does, subtract the offset";
        losses.0.push(Diagnostic::new("bvh-joint-positions", message).help(help));
    }
    losses.0
}
