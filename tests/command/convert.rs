use sinew::Scene;
use sinew::glam::{DAffine3, DVec3, Quat, Vec3};
use sinew::model::{Node, Property, Transform};
use support::{Scratch, assert_mentions, largest_gap, position_of, vertices_of, warning_codes};

/// The samples, and `walking.glb`: the body with the walk.
fn with_walking_body() -> Scratch {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["retarget", "walk.glb", "--to", "body.glb", "-o", "walking.glb"]);
    scratch
}

fn converted(scratch: &Scratch, args: &[&str]) -> (Scene, serde_json::Value) {
    let report = scratch.json(&[&["convert", "-o", "out.glb"], args].concat());
    (scratch.import("out.glb"), report)
}

fn body_at(scene: &Scene, seconds: f64) -> Vec<DVec3> {
    vertices_of(scene, "Body", &scene.pose_at(&scene.clips[0], seconds))
}

fn worst_gap_on_frames(a: &Scene, b: &Scene) -> f64 {
    a.clips[0]
        .frame_times()
        .into_iter()
        .map(|time| largest_gap(&body_at(a, time), &body_at(b, time)))
        .fold(0.0, f64::max)
}

#[test]
fn scale_multiplies_every_length() {
    let scratch = with_walking_body();
    let expected: Vec<_> = body_at(&scratch.import("walking.glb"), 0.4).iter().map(|vertex| vertex * 3.0).collect();
    assert!(largest_gap(&body_at(&converted(&scratch, &["walking.glb", "--scale", "3"]).0, 0.4), &expected) < 1e-5);
    assert_mentions(&scratch.fails(&["convert", "body.glb", "--scale", "-1", "-o", "no.glb"]), &["positive"]);
}

#[test]
fn further_inputs_add_their_clips_by_bone_name() {
    let scratch = with_walking_body();
    let walking = scratch.import("walking.glb");
    // As Mixamo gives it: a namespace, a default take name, and a rest pose that stands in for a still track.
    let mut motion = walking.clone();
    let head = motion.node_named("head").unwrap();
    motion.clips[0].tracks.retain(|track| (track.node, track.property) != (head, Property::Rotation));
    motion.nodes[head].rest.rotation *= Quat::from_rotation_x(0.5);
    let expected = body_at(&motion, 0.4);
    motion.nodes.iter_mut().for_each(|node| node.name.insert_str(0, "mixamorig:"));
    motion.clips[0].name = "mixamo.com".into();
    scratch.export("Happy Walk.fbx", &motion);

    let (scene, _) = converted(&scratch, &["body.glb", "Happy Walk.fbx", "walking.glb", "walking.glb"]);
    assert_eq!(scene.clips.iter().map(|clip| clip.name.as_str()).collect::<Vec<_>>(), ["Happy Walk", "walk", "walk_2"]);
    assert!(largest_gap(&body_at(&scene, 0.4), &expected) < 1e-4);
    assert_eq!(scene.meshes.len(), 1);
}

#[test]
fn clips_cross_to_a_skeleton_under_a_scaled_and_rotated_armature() {
    let scratch = with_walking_body();
    let mut model = scratch.import("body.glb");
    model.scale_lengths(100.0);
    let armature = Transform { rotation: Quat::from_rotation_x(1.5), scale: Vec3::splat(0.01), ..Transform::IDENTITY };
    let unturn = DAffine3::from_quat(armature.rotation.as_dquat().inverse());
    for node in &mut model.nodes {
        if node.parent.is_none() {
            node.rest = Transform::from_daffine(unturn * node.rest.to_daffine());
        }
        node.parent = Some(node.parent.map_or(0, |parent| parent + 1));
    }
    model.skins[0].joints.iter_mut().for_each(|joint| *joint += 1);
    model.nodes.insert(0, Node::new("Holder", None, armature));
    scratch.export("model.glb", &model);
    let (scene, report) = converted(&scratch, &["model.glb", "walking.glb"]);
    assert!(worst_gap_on_frames(&scene, &scratch.import("walking.glb")) < 1e-4);
    assert!(warning_codes(&report).is_empty());
}

#[test]
fn a_clip_for_another_rig_points_to_retarget() {
    let output = Scratch::with_samples().run(&["convert", "body.glb", "walk.fbx", "-o", "out.glb"]);
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["sinew retarget", "walk.fbx"]);
}

#[test]
fn clips_are_picked_renamed_trimmed_and_resampled() {
    let scratch = with_walking_body();
    let edits = ["--clip", "walk_2", "--rename", "step", "--trim", "6f..0.7", "--resample", "60"];
    let (scene, _) = converted(&scratch, &[&["walking.glb", "walking.glb"], &edits[..]].concat());
    let [clip] = &scene.clips[..] else { panic!("one clip was asked for") };
    assert_eq!((clip.name.as_str(), clip.start, clip.frame_times().len()), ("step", 0.0, 31));
    assert!(largest_gap(&body_at(&scene, 0.25), &body_at(&scratch.import("walking.glb"), 0.45)) < 1e-5);

    assert_mentions(
        &scratch.fails(&["convert", "walking.glb", "--clip", "wlak", "-o", "no.glb"]),
        &["did you mean `walk`"],
    );
    assert_mentions(&scratch.fails(&["convert", "walking.glb", "--trim", "5..6", "-o", "no.glb"]), &["nothing lies"]);
}

#[test]
fn limiting_influences_reports_the_error_that_it_causes() {
    let scratch = with_walking_body();
    let (scene, report) = converted(&scratch, &["walking.glb", "--max-influences", "1"]);
    assert!(scene.meshes[0].primitives.iter().all(|primitive| primitive.influences.per_vertex == 1));
    let measured = worst_gap_on_frames(&scene, &scratch.import("walking.glb"));
    assert!(measured > 1e-3 && (report["influences"]["worst_error_metres"].as_f64().unwrap() - measured).abs() < 1e-6);
}

#[test]
fn key_reduction_keeps_its_tolerance() {
    let scratch = with_walking_body();
    scratch.succeeds(&["convert", "walking.glb", "--resample", "120", "-o", "dense.glb"]);
    let dense = scratch.import("dense.glb");
    let (scene, _) = converted(&scratch, &["dense.glb", "--reduce-keys", "5mm"]);
    assert!(scene.clips[0].key_count() * 4 < dense.clips[0].key_count());
    assert!(worst_gap_on_frames(&dense, &scene) <= 5e-3);
}

#[test]
fn unused_joints_and_namespaces_go_without_moving_a_vertex() {
    let scratch = Scratch::with_samples();
    let mut trousers = scratch.import("trousers.fbx");
    let spare = trousers.nodes.len();
    trousers.nodes.push(Node::new("spare", trousers.node_named("mixamorig:Hips"), Transform::IDENTITY));
    // First in the skin, so that every weight has to be renumbered.
    trousers.skins[0].joints.insert(0, spare);
    trousers.skins[0].mesh_to_joint.insert(0, Default::default());
    let primitives = trousers.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    primitives.flat_map(|primitive| &mut primitive.influences.entries).for_each(|influence| influence.joint += 1);
    scratch.export("in.glb", &trousers);

    let (scene, _) = converted(&scratch, &["in.glb", "--remove-unused-joints", "--strip-namespaces"]);
    assert!(scene.node_named("spare").is_none());
    let [before, after] = [(&trousers, "mixamorig:LeftLeg"), (&scene, "LeftLeg")].map(|(scene, knee)| {
        let mut pose = scene.rest_pose();
        pose.node_to_parent[scene.node_named(knee).unwrap()].rotation *= Quat::from_rotation_x(1.0);
        vertices_of(scene, "Trousers", &pose)
    });
    assert!(largest_gap(&before, &after) < 1e-6);
}

#[test]
fn unpacking_says_what_only_the_packed_files_hold() {
    let scratch = with_walking_body();
    scratch.succeeds(&["pack", "walking.glb", "--loop", "walk", "--lods", "1", "-o", "p"]);
    let (_, report) = converted(&scratch, &["p/walking.rig", "p/Body.skin", "p/walk.clip"]);
    assert_eq!(warning_codes(&report), ["dropped-lods", "dropped-loop"]);
}

#[test]
fn meshes_or_clips_can_be_left_out() {
    let scratch = with_walking_body();
    let (bare, _) = converted(&scratch, &["walking.glb", "--drop-meshes"]);
    assert!(bare.meshes.is_empty() && bare.materials.is_empty() && bare.images.is_empty());
    let [ours, theirs] =
        [bare, scratch.import("walking.glb")].map(|s| position_of(&s, "hand_l", &s.pose_at(&s.clips[0], 0.3)));
    assert!(ours.distance(theirs) < 1e-6);
    assert!(converted(&scratch, &["walking.glb", "--drop-clips"]).0.clips.is_empty());
}
