//! Names and scales.

use std::collections::BTreeMap;

use glam::Vec3;
use sinew_core::diagnostic::{Diagnostic, listed};
use sinew_core::model::{NodeId, NodeKind, Property, Scene, Track};

use super::CheckOptions;

pub(super) fn faults(scene: &Scene, options: &CheckOptions) -> Vec<Diagnostic> {
    let mut faults = names(scene);
    faults.extend(scales(scene, options));
    faults
}

/// The names that are there more than once, and of which one at least `matters`.
fn repeated<'a>(names: impl Iterator<Item = (&'a String, bool)>) -> Vec<&'a String> {
    let mut counts = BTreeMap::<_, (usize, bool)>::new();
    for (name, matters) in names.filter(|(name, _)| !name.is_empty()) {
        let entry = counts.entry(name).or_default();
        *entry = (entry.0 + 1, entry.1 || matters);
    }
    counts.into_iter().filter(|&(_, (count, matters))| count > 1 && matters).map(|(name, _)| name).collect()
}

/// Engines bind tracks, bones and morph targets by name.
fn names(scene: &Scene) -> Vec<Diagnostic> {
    let mut is_bound = scene.bone_mask();
    scene.clips.iter().flat_map(|clip| &clip.tracks).for_each(|track| is_bound[track.node] = true);
    let mut lists = vec![
        ("the hierarchy".to_owned(), repeated(scene.nodes.iter().map(|node| &node.name).zip(is_bound))),
        ("the clips".to_owned(), repeated(scene.clips.iter().map(|clip| (&clip.name, true)))),
    ];
    lists.extend(scene.mesh_instances().map(|(node, mesh, _)| {
        let place = format!("the morph targets of `{}`", scene.mesh_label(node));
        (place, repeated(mesh.morphs.iter().map(|morph| (&morph.name, true))))
    }));
    let faults = lists.into_iter().filter(|(_, names)| !names.is_empty()).map(|(place, names)| {
        Diagnostic::new("duplicate-name", format!("more than one is called {}", listed(names)))
            .at(place)
            .help("give each a name of its own, since engines find them by name")
    });
    faults.collect()
}

/// Engines that compose translations, rotations and scales, rather than matrices, lose the shear that a bone gets
/// from a stretched parent. Clips may stretch the end of a chain.
fn scales(scene: &Scene, options: &CheckOptions) -> Vec<Diagnostic> {
    let is_bone = scene.bone_mask();
    let mut holds_bones = vec![false; is_bone.len()];
    let bones = scene.nodes.iter().zip(&is_bone).filter(|&(_, &is_bone)| is_bone);
    bones.filter_map(|(bone, _)| bone.parent).for_each(|parent| holds_bones[parent] = true);
    scene.mark_ancestors(&mut holds_bones);
    // A helper only cancels the scale of a parent, which is reported itself.
    let is_own = |node: NodeId| scene.nodes[node].kind != NodeKind::Helper;
    let is_stretched =
        |scale: Vec3| scale.abs().max_element() > scale.abs().min_element() * (1.0 + options.max_stretch);
    let nodes_where =
        |test: &dyn Fn(NodeId) -> bool| (0..is_bone.len()).filter(|&node| is_own(node) && test(node)).collect();

    let mut faults = Vec::new();
    let mut note = |code, nodes: Vec<NodeId>, place: String, what: &str, help: &str| {
        if !nodes.is_empty() {
            let names = listed(nodes.into_iter().map(|node| scene.node_label(node)));
            faults.push(Diagnostic::new(code, format!("{what}: {names}")).at(place).help(help));
        }
    };
    let (rest, at_rest) = (|node: NodeId| scene.nodes[node].rest.scale, || "the rest pose".to_owned());
    let stretched = "bones, or nodes above them, have a scale that differs between axes";
    let apply = "apply the scale before you bind the mesh";
    note(
        "non-uniform-scale",
        nodes_where(&|node| (is_bone[node] || holds_bones[node]) && is_stretched(rest(node))),
        at_rest(),
        stretched,
        apply,
    );
    // 3ds Max's Biped mirrors the tips of one side's fingers, which move nothing.
    let weighted = scene.weighted_vertex_counts();
    let is_mirrored = |node: NodeId| {
        (holds_bones[node] || (is_bone[node] && weighted[node] > 0)) && rest(node).element_product() < 0.0
    };
    note("negative-scale", nodes_where(&is_mirrored), at_rest(), "a negative scale mirrors bones", apply);

    let (mut clips, mut is_animated) = (Vec::new(), vec![false; is_bone.len()]);
    for (clip, name) in scene.clips.iter().zip(scene.clip_labels()) {
        let tracks = clip.tracks.iter().filter(|track| track.property == Property::Scale && is_own(track.node));
        let tracks = tracks.filter(|track| holds_bones[track.node] && !is_stretched(rest(track.node)));
        let stretches =
            |track: &&Track| (0..track.times.len()).any(|key| is_stretched(Vec3::from_slice(track.key(key))));
        let nodes: Vec<_> = tracks.filter(stretches).map(|track| track.node).collect();
        clips.extend((!nodes.is_empty()).then_some(name));
        nodes.into_iter().for_each(|node| is_animated[node] = true);
    }
    let (place, help) =
        (format!("clips {}", listed(clips)), "scale evenly, or stretch only bones that have no children");
    note("non-uniform-scale", nodes_where(&|node| is_animated[node]), place, stretched, help);
    faults
}
