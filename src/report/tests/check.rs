use sinew_core::Scene;
use sinew_core::glam::{DAffine3, Mat4, Quat, Vec3};
use sinew_core::model::{Image, Influence, Influences, Material, Property, Texture};
use sinew_report::check::{CheckOptions, check};
use support::assert_mentions;
use support::flags::{add_bone, quarter_turn, track, waving_flag};

fn found(options: &CheckOptions, change: impl FnOnce(&mut Scene)) -> Vec<(&'static str, String)> {
    let mut scene = waving_flag();
    change(&mut scene);
    let findings = check(&scene, options).unwrap().findings;
    assert!(findings.iter().all(|finding| finding.place.is_some() && finding.help.is_some()));
    findings.into_iter().map(|finding| (finding.code, finding.message)).collect()
}

#[track_caller]
fn assert_finds(code: &str, words: &str, change: impl FnOnce(&mut Scene)) {
    let found = found(&CheckOptions::default(), change);
    assert!(found.len() == 1 && found[0].0 == code && found[0].1.contains(words), "{found:?}");
}

#[track_caller]
fn assert_passes(change: impl FnOnce(&mut Scene)) {
    assert_eq!(found(&CheckOptions::default(), change), []);
}

/// Gives every vertex these weights, on as many new bones.
fn spread_weights(scene: &mut Scene, weights: &[f32]) {
    let mut row = Vec::new();
    for (index, &weight) in weights.iter().enumerate() {
        let bone = add_bone(scene, &format!("cord{index}"), Some(1));
        let joint = scene.skins[0].push(bone, DAffine3::from_translation((Vec3::NEG_Y * 0.25).into()));
        row.push(Influence { joint, weight });
    }
    scene.meshes[0].primitives[0].influences = Influences::from_vertices(vec![row; 4]);
}

#[test]
fn influences_count_when_dropping_them_would_show() {
    assert_finds("too-many-influences", "5 joints, and keeping 4 loses up to 20.0%", |it| {
        spread_weights(it, &[0.2; 5])
    });
    assert_passes(|scene| spread_weights(scene, &[0.25, 0.25, 0.25, 0.24, 0.01]));
    let mut options = CheckOptions::default();
    options.max_influences = Some(4);
    assert_eq!(found(&options, |it| spread_weights(it, &[0.25, 0.25, 0.25, 0.24, 0.01]))[0].0, "too-many-influences");
    (options.max_influences, options.max_joints) = (Some(8), 4);
    let found = found(&options, |scene| spread_weights(scene, &[0.2; 5]));
    assert_eq!(found.iter().map(|it| it.0).collect::<Vec<_>>(), ["too-many-joints"]);
}

#[test]
fn a_bent_rest_pose_is_a_fault_but_a_moved_one_is_not() {
    assert_finds("bind-pose-mismatch", "5cm", |scene| scene.nodes[2].rest.translation.y = 0.05);
    assert_passes(|scene| scene.nodes[1].rest.rotation = Quat::from_rotation_z(1.0));
    let flattened =
        found(&CheckOptions::default(), |scene| scene.skins[0].mesh_to_joint[1] *= Mat4::from_scale(Vec3::X));
    assert_eq!(flattened[0].0, "bad-bind-matrix");
}

#[test]
fn faults_of_the_skeleton() {
    assert_finds("duplicate-name", "`tip`", |scene| _ = add_bone(scene, "tip", Some(1)));
    assert_finds("duplicate-name", "`wave`", |scene| scene.clips.push(scene.clips[0].clone()));
    assert_finds("duplicate-name", "`bulge`", |scene| scene.meshes[0].morphs[0].name = "bulge".into());
    assert_finds("several-roots", "`pole`, `tip`", |scene| scene.nodes[2].parent = None);
    assert_finds("non-uniform-scale", "`pole`", |scene| scene.nodes[1].rest.scale.y = 1.1);
    let stretch = |node| track(node, Property::Scale, &[[1.0; 3], [1.0, 2.0, 1.0]]);
    assert_finds("non-uniform-scale", "`pole`", |scene| scene.clips[0].tracks.push(stretch(1)));
    assert_passes(|scene| scene.clips[0].tracks.push(stretch(2)));
    assert_finds("negative-scale", "`pole`", |scene| scene.nodes[1].rest.scale.x = -1.0);
    assert_finds("implausible-size", "115m", |scene| scene.scale_lengths(100.0));
}

#[test]
fn a_flip_is_a_fault_but_a_fast_spin_is_not() {
    let rotating = |angle: fn(usize) -> f32| {
        let keys: Vec<_> = (0..31).map(|frame| Quat::from_rotation_x(angle(frame)).to_array()).collect();
        move |scene: &mut Scene| scene.clips[0].tracks = vec![track(2, Property::Rotation, &keys)]
    };
    assert_finds("pose-jump", "172 degrees from frame 9 to 10", rotating(|frame| if frame < 10 { 0.0 } else { 3.0 }));
    assert_passes(rotating(|frame| 2.5 * frame as f32));
}

#[test]
#[cfg_attr(not(feature = "textures"), ignore = "needs the `textures` feature")]
fn textures_need_pixels_and_coordinates() {
    let found = found(&CheckOptions::default(), |scene| {
        let mut material = Material::default();
        material.base_color_texture = Some(Texture::new(0));
        scene.materials.push(material);
        scene.images.extend(Image::new("cut", &b"\x89PNG\r\n"[..]));
        scene.meshes[0].primitives[0].material = Some(0);
        scene.meshes[0].primitives[0].uv_sets.clear();
    });
    assert_eq!(found.iter().map(|it| it.0).collect::<Vec<_>>(), ["unreadable-texture", "missing-uv-set"]);
}

#[test]
fn loops_must_end_where_they_start() {
    // The tip hangs on a pole that sways and comes back.
    let sway = [0.0, 0.1, 0.0].map(|angle| Quat::from_rotation_x(angle).to_array());
    let named = |name: &'static str| {
        move |scene: &mut Scene| {
            scene.clips[0].name = name.into();
            scene.clips[0].tracks.push(track(1, Property::Rotation, &sway));
        }
    };
    for name in ["Wave_Loop", "Armature|Idle", "WalkCycle", "Running_A"] {
        assert_finds("loop-seam", "`tip` jumps by 90.0 degrees", named(name));
    }
    assert_passes(named("Walk_To_Stop"));
    let mut options = CheckOptions::default();
    options.loops = vec!["w*".into()];
    assert_eq!(found(&options, named("wave"))[0].0, "loop-seam");
    assert_eq!(found(&options, |_| ())[0].0, "loop-seam");
    // The pole carries the body, and may end on another heading, but not tilted.
    assert_eq!(found(&options, |scene| scene.clips[0].tracks[0].node = 1), []);
    assert_eq!(found(&options, |scene| scene.clips[0].tracks[0] = quarter_turn(1, Vec3::X))[0].0, "loop-seam");
    let morph = found(&options, |it| it.clips[0].tracks[0] = track(0, Property::MorphWeights, &[[0.0; 2], [0.0, 0.5]]));
    assert_mentions(&morph[0].1, &["morph weight of `panel` jumps by 50%"]);
    assert_finds("loop-seam", "`pole` jumps by 10.0 cm", |scene| {
        scene.clips[0].name = "idle".into();
        let top = add_bone(scene, "top", Some(1));
        scene.nodes[top].rest.translation.y = 1.0;
        scene.clips[0].tracks = vec![track(1, Property::Translation, &[[0.0; 3], [3.0, 0.1, 0.0]])];
    });
}

#[test]
fn a_build_that_cannot_decode_textures_says_so() {
    let mut scene = waving_flag();
    scene.images.extend(Image::new("cut", &b"\x89PNG\r\n"[..]));
    let skipped = check(&scene, &CheckOptions::default()).unwrap().skipped;
    let codes: Vec<_> = skipped.iter().map(|warning| warning.code).collect();
    assert_eq!(codes, if cfg!(feature = "textures") { vec![] } else { vec!["missing-feature"] });
}
