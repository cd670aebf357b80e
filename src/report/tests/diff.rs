use proptest::prelude::*;
use sinew_core::Scene;
use sinew_core::glam::{Quat, Vec3};
use sinew_core::model::{Influences, MorphDeltas, Node, NodeKind, Primitive, Property, Transform};
use sinew_report::diff::{DiffOptions, Difference, Gap, GapKind, diff};
use support::flags::{add_bone, clip, square, track, waving_flag};
use support::{Scratch, seeded};

fn after(change: impl FnOnce(&mut Scene)) -> Difference {
    let mut changed = waving_flag();
    change(&mut changed);
    diff(&waving_flag(), &changed, &DiffOptions::default()).unwrap()
}

fn gap(difference: &Difference, kind: GapKind) -> &Gap {
    difference.gaps.iter().find(|gap| gap.kind == kind).unwrap()
}

#[track_caller]
fn assert_gap(difference: &Difference, kind: GapKind, metres: f64, name: &str) {
    let gap = gap(difference, kind);
    assert!(!difference.same && (gap.metres - metres).abs() < 1e-6 && gap.name == name, "{difference}");
}

fn changes(difference: &Difference) -> Vec<(&str, &str)> {
    difference.changes.iter().map(|change| (change.code, &*change.name)).collect()
}

#[test]
fn joints_are_added_removed_and_reparented() {
    let (mut old, mut new) = (waving_flag(), waving_flag());
    add_bone(&mut old, "tassel", Some(2));
    add_bone(&mut old, "knob", Some(1));
    add_bone(&mut new, "ring", Some(1));
    add_bone(&mut new, "tassel", Some(1));
    let difference = diff(&old, &new, &DiffOptions::default()).unwrap();
    assert_eq!(
        changes(&difference),
        [("joint-added", "ring"), ("joint-removed", "knob"), ("joint-reparented", "tassel")]
    );
    assert_gap(&difference, GapKind::RestPose, 1.0, "tassel");
}

#[test]
fn meshes_morphs_and_clips_come_and_go() {
    let bare = after(|scene| (scene.nodes[0].mesh, scene.nodes[0].skin) = (None, None));
    assert_eq!(changes(&bare), [("mesh-removed", "panel")]);
    assert_eq!(changes(&after(|scene| scene.meshes[0].morphs[1].name.clear())), [("morph-renamed", "panel")]);
    let renamed = after(|scene| scene.meshes[0].morphs[0].name = "calm".into());
    assert_eq!(changes(&renamed), [("morph-added", "panel"), ("morph-removed", "panel")]);
    assert_eq!(
        changes(&after(|scene| scene.meshes[0].primitives[0].indices.truncate(3))),
        [("faces-changed", "panel")]
    );
    assert_eq!(changes(&after(|scene| scene.clips.clear())), [("clip-removed", "wave")]);
    assert_eq!(changes(&after(|scene| scene.clips.push(clip("furl", vec![])))), [("clip-added", "furl")]);
    assert_eq!(changes(&after(|scene| scene.clips[0].name = "flap".into())), [("clip-renamed", "wave")]);
    assert_eq!(changes(&after(|scene| scene.clips[0].duration = 0.5)), [("clip-length-changed", "wave")]);
}

#[test]
fn a_rotation_shows_on_the_shell() {
    let difference = after(|scene| scene.nodes[2].rest.rotation = Quat::from_rotation_x(0.01));
    assert_gap(&difference, GapKind::RestPose, 0.03 * 0.01, "tip");
}

#[test]
fn a_change_on_one_frame_is_found_with_its_time() {
    let mut keys = [[1.0, 0.0, 0.0]; 31];
    keys[12][1] = 0.002;
    let difference = after(|scene| scene.clips[0].tracks.push(track(2, Property::Translation, &keys)));
    for (kind, name) in [(GapKind::AnimatedPose, "tip"), (GapKind::AnimatedVertices, "panel")] {
        assert_gap(&difference, kind, 0.002, name);
        let found = gap(&difference, kind);
        assert_eq!((found.clip.as_deref(), found.frame, found.seconds), (Some("wave"), Some(12), Some(0.4)));
    }
    assert_eq!(gap(&difference, GapKind::RestPose).metres, 0.0);
}

#[test]
fn a_vertex_that_moves_next_to_another_is_measured_in_full() {
    let difference = after(|scene| scene.meshes[0].primitives[0].positions[3].y -= 0.9);
    assert_gap(&difference, GapKind::RestVertices, 0.9, "panel");
    assert_eq!(gap(&difference, GapKind::RestVertices).vertex, Some([0.0, 1.0, 0.0]));
}

#[test]
fn weights_and_morphs_are_compared_though_no_clip_shows_them() {
    let mut still = waving_flag();
    still.clips.clear();
    let (mut reweighted, mut sculpted) = (still.clone(), still.clone());
    let entries = &mut reweighted.meshes[0].primitives[0].influences.entries;
    (entries[4].weight, entries[5].weight) = (0.74, 0.26);
    let difference = diff(&still, &reweighted, &DiffOptions::default()).unwrap();
    assert!(!difference.same && gap(&difference, GapKind::RestVertices).metres < 1e-6, "{difference}");
    assert!((1e-4..=0.01 * 0.2).contains(&gap(&difference, GapKind::Weights).metres), "{difference}");

    let idle = &mut sculpted.meshes[0].primitives[0].morph_deltas[0];
    (idle.vertices, idle.positions) = (vec![0], vec![Vec3::Z * 0.001]);
    let difference = diff(&still, &sculpted, &DiffOptions::default()).unwrap();
    assert_gap(&difference, GapKind::Morphs, 0.001, "panel");
    assert_eq!(gap(&difference, GapKind::Morphs).morph.as_deref(), Some("idle"));
}

/// The triangles in the order given, with no vertex shared.
fn unwelded(primitive: &Primitive, order: &[usize]) -> Primitive {
    let corners: Vec<_> = order.iter().flat_map(|&face| primitive.triangles()[face]).collect();
    let mut soup = Primitive::default();
    soup.indices = (0..corners.len() as u32).collect();
    soup.positions = corners.iter().map(|&corner| primitive.positions[corner as usize]).collect();
    soup.influences =
        Influences::from_vertices(corners.iter().map(|&it| primitive.influences.of(it as usize).to_vec()));
    for deltas in &primitive.morph_deltas {
        let mut moved = MorphDeltas::default();
        let entries =
            corners.iter().zip(0_u32..).filter_map(|(old, new)| Some((new, deltas.vertices.binary_search(old).ok()?)));
        (moved.vertices, moved.positions) = entries.map(|(new, entry)| (new, deltas.positions[entry])).unzip();
        soup.morph_deltas.push(moved);
    }
    soup
}

/// A row of squares, each of which touches the next but has other weights there.
fn bunting() -> Scene {
    let mut scene = waving_flag();
    let first = scene.meshes[0].primitives[0].clone();
    scene.meshes[0].primitives.extend((1..12).map(|x| {
        let mut next = first.clone();
        next.positions = square(x as f32).positions;
        next.morph_deltas[1].positions.fill(Vec3::Z * (x % 2) as f32);
        next
    }));
    scene.meshes[0].morphs[1].weight = 0.0;
    scene
}

proptest! {
    #![proptest_config(seeded(16))]
    #[test]
    fn order_and_welding_hide_nothing_and_add_nothing(
        order in Just((0..12).collect::<Vec<usize>>()).prop_shuffle(),
        (part, corner) in (0..12_usize, 0..6_usize),
    ) {
        let (old, mut new) = (bunting(), bunting());
        new.meshes[0].primitives = order.iter().map(|&it| unwelded(&old.meshes[0].primitives[it], &[1, 0])).collect();
        let difference = diff(&old, &new, &DiffOptions::default()).unwrap();
        prop_assert!(difference.same, "{difference}");
        new.meshes[0].primitives[part].positions[corner].z += 0.0005;
        assert_gap(&diff(&old, &new, &DiffOptions::default()).unwrap(), GapKind::RestVertices, 0.0005, "panel");
    }
}

#[test]
fn helpers_and_the_order_of_bones_with_one_name_or_none_do_not_count() {
    let build = |order: [(&str, f32); 4], has_helper: bool| {
        let mut scene = waving_flag();
        let mut parent = 2;
        if has_helper {
            scene.nodes.push(Node::new("tip_unscale", Some(2), Transform::IDENTITY));
            (scene.nodes[3].kind, parent) = (NodeKind::Helper, 3);
        }
        for (name, x) in order {
            let bone = add_bone(&mut scene, name, Some(parent));
            scene.nodes[bone].rest.translation.x = x;
        }
        scene
    };
    let old = build([("cord", 1.0), ("cord", 2.0), ("", 3.0), ("", 4.0)], false);
    let new = build([("", 4.0), ("cord", 2.0), ("", 3.0), ("cord", 1.0)], true);
    let difference = diff(&old, &new, &DiffOptions::default()).unwrap();
    assert!(difference.same, "{difference}");
}

#[test]
fn a_scale_that_fbx_import_folds_away_is_no_difference() {
    let scratch = Scratch::new();
    let mut scene = Scene::default();
    scene.nodes.push(Node::new("Armature", None, Transform { scale: Vec3::splat(0.01), ..Transform::IDENTITY }));
    let hips = add_bone(&mut scene, "hips", Some(0));
    add_bone(&mut scene, "spine", Some(hips));
    scratch.export("rig.fbx", &scene);
    let read = scratch.import("rig.fbx");
    assert_eq!(read.nodes[0].rest.scale, Vec3::ONE);
    assert!(diff(&scene, &read, &DiffOptions::default()).unwrap().same);
}

#[test]
fn many_namesakes_are_paired_by_position_in_any_order() {
    let with_studs = |heights: &mut dyn Iterator<Item = f32>| {
        let mut scene = waving_flag();
        for height in heights {
            let rest = Transform { translation: Vec3::Y * height, ..Transform::IDENTITY };
            scene.nodes.push(Node::new("stud", Some(1), rest).with_kind(NodeKind::Bone));
        }
        scene
    };
    // More than a moved node is compared with, and each on the edge between two of the cells that it is sought in.
    let heights = || (0..1200).map(|stud| stud as f32 * 0.01 + 5e-5);
    let compared = |new| diff(&with_studs(&mut heights()), &new, &DiffOptions::default()).unwrap();
    assert!(compared(with_studs(&mut heights().rev())).same);
    assert!(compared(with_studs(&mut heights().rev().map(|it| it - 2e-6))).same);
    assert_gap(&compared(with_studs(&mut heights().map(|it| it + 0.002))), GapKind::RestPose, 0.002, "stud");
    let one_moved = compared(with_studs(&mut heights().rev().map(|it| if it < 0.01 { it + 0.002 } else { it })));
    assert_gap(&one_moved, GapKind::RestPose, 0.002, "stud");
}
