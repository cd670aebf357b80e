use serde_json::Value;
use sinew::Scene;
use sinew::check::{CheckOptions, check};
use sinew::glam::{DAffine3, Mat4, Quat, Vec3};
use sinew::model::{Image, Influence, Influences, Material, Property, Texture};
use support::flags::{add_bone, quarter_turn, track, waving_flag};
use support::{Scratch, assert_mentions, warning_codes};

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

#[test]
fn the_samples_pass() {
    let report = Scratch::with_samples().succeeds(&["check", "body.fbx", "body.glb", "jacket.glb", "walk.fbx"]);
    assert_mentions(&report, &["4 of 4 files pass"]);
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
    let typo = Scratch::with_samples().json(&["check", "walk.glb", "--loop", "wlak"]);
    assert_eq!(warning_codes(&typo), ["unknown-clip"]);
    assert_finds("loop-seam", "`pole` jumps by 10.0 cm", |scene| {
        scene.clips[0].name = "idle".into();
        let top = add_bone(scene, "top", Some(1));
        scene.nodes[top].rest.translation.y = 1.0;
        scene.clips[0].tracks = vec![track(1, Property::Translation, &[[0.0; 3], [3.0, 0.1, 0.0]])];
    });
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

fn report(scratch: &Scratch, args: &[&str]) -> (Option<i32>, Vec<Vec<String>>) {
    let output = scratch.run(&[&["check", "--json"], args].concat());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let codes = |file: &Value| {
        file["findings"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().into()).collect()
    };
    (output.status.code(), report["files"].as_array().unwrap().iter().map(codes).collect())
}

/// One triangle on one bone, with a weight for each corner.
fn fbx_with(weights: &str) -> String {
    format!(
        r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{ FBXVersion: 7400 }}
Objects: {{
    Geometry: 1, "Geometry::sail", "Mesh" {{
        Vertices: *9 {{ a: 0,0,0,100,0,0,0,100,0 }}
        PolygonVertexIndex: *3 {{ a: 0,1,-3 }}
    }}
    Model: 2, "Model::sail", "Mesh" {{ }}
    Model: 3, "Model::mast", "LimbNode" {{ }}
    Deformer: 4, "Deformer::", "Skin" {{ }}
    Deformer: 5, "SubDeformer::", "Cluster" {{
        Mode: "Total1"
        Indexes: *3 {{ a: 0,1,2 }}
        Weights: *3 {{ a: {weights} }}
    }}
}}
Connections: {{
    C: "OO",1,2
    C: "OO",2,0
    C: "OO",3,0
    C: "OO",4,1
    C: "OO",5,4
    C: "OO",3,5
}}
"#
    )
}

fn write_gltf(scratch: &Scratch, weights: [f32; 3]) {
    let positions = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let numbers = positions.into_iter().chain(weights.into_iter().flat_map(|weight| [weight, 0.0, 0.0, 0.0]));
    scratch.write("sail.bin", numbers.chain([0.0; 3]).flat_map(f32::to_le_bytes).collect::<Vec<_>>());
    let accessor = |offset: u32, component: u32, kind: &str| serde_json::json!({"bufferView": 0, "byteOffset": offset, "componentType": component, "count": 3, "type": kind});
    let document = serde_json::json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "sail.bin", "byteLength": 96}],
        "bufferViews": [{"buffer": 0, "byteLength": 96}],
        "accessors": [accessor(0, 5126, "VEC3"), accessor(36, 5126, "VEC4"), accessor(84, 5121, "VEC4")],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 2}}]}],
        "skins": [{"joints": [1]}],
        "nodes": [{"mesh": 0, "skin": 0}, {"name": "mast"}],
    });
    scratch.write("sail.gltf", document.to_string());
}

#[test]
fn weights_that_importing_repairs_are_reported_in_each_format() {
    let cases: [(f32, &[&str]); 4] = [
        (1.0, &[]),
        (0.0, &["unweighted-vertices"]),
        (0.5, &["unnormalised-weights"]),
        (-1.0, &["bad-weights", "unweighted-vertices"]),
    ];
    let scratch = Scratch::new();
    for (weight, codes) in cases {
        scratch.write("sail.fbx", fbx_with(&format!("1,1,{weight}")));
        write_gltf(&scratch, [1.0, 1.0, weight]);
        let (status, found) = report(&scratch, &["sail.gltf", "sail.fbx"]);
        assert_eq!(found, [codes, codes]);
        assert_eq!(status, Some(i32::from(!codes.is_empty())));
    }
}

#[test]
fn an_unreadable_file_hides_no_other_and_findings_can_be_allowed() {
    let scratch = Scratch::new();
    let mut scene = waving_flag();
    scene.materials.push(Material::default());
    scene.materials[0].base_color_texture = Some(Texture::new(0));
    scene.images.extend(Image::new("cloth", &b"\x89PNG"[..]));
    scene.meshes[0].primitives[0].material = Some(0);
    scratch.export("flag.gltf", &scene);
    let texture = scratch.list("").into_iter().find(|name| name.ends_with(".png")).unwrap();
    std::fs::remove_file(scratch.path(&texture)).unwrap();
    scratch.write("empty.fbx", "");
    let (status, found) = report(&scratch, &["empty.fbx", "flag.gltf"]);
    assert_eq!((status, found), (Some(1), vec![vec!["empty-file".into()], vec!["missing-texture".into()]]));
    assert_mentions(&scratch.succeeds(&["check", "flag.gltf", "--allow", "missing-texture"]), &["passes (1 allowed)"]);
    assert_eq!(scratch.run(&["check", "empty.fbx", "--allow", "empty-file"]).status.code(), Some(2));
    assert_mentions(&scratch.fails(&["check", "flag.gltf", "--max-seam", "nan"]), &["--max-seam"]);
}
