//! Baked cluster matrices.

mod read_back;

use read_back::{Reader, read_anim};
use serde_json::{Value, json};
use sinew_core::Scene;
use sinew_core::glam::{DAffine3, Mat4, Vec3, Vec4};
use sinew_core::model::Property;
use sinew_io::export;
use sinew_io::import::{self, ImportOptions};
use support::document::codes_of;
use support::flags::{add_bone, track, waving_flag};
use support::{Scratch, assert_mentions, sample_scene};

/// Two frames, on the second of which `tip` has gone 2 m up.
fn hop() -> Scene {
    let mut scene = waving_flag();
    scene.clips[0].frame_rate = 2.0;
    scene.clips[0].tracks = vec![track(2, Property::Translation, &[[1.0, 0.0, 0.0], [1.0, 4.0, 0.0]])];
    scene
}

#[test]
fn version_1_of_the_json_stays_as_it_is() {
    let scratch = Scratch::new();
    scratch.export("hop.json", &hop());
    let [still, up] = [0.0, 2.0].map(|y| Mat4::from_translation(Vec3::Y * y).to_cols_array());
    let clip = json!({"name": "wave", "frame_rate": 2.0, "frames": 2, "matrices": [[still, still], [still, up]]});
    let mesh = json!({"name": "panel", "bones": ["pole", "tip"], "clips": [clip]});
    let found: Value = serde_json::from_slice(&scratch.read("hop.json")).unwrap();
    assert_eq!(found, json!({"format": "sinew-clusters", "version": 1, "meshes": [mesh]}));
}

#[test]
fn the_texture_has_a_row_for_each_frame_of_each_clip() {
    let scratch = Scratch::new();
    let mut scene = waving_flag();
    scene.clips.extend(hop().clips);
    scratch.export("crowd.ktx2", &scene);
    let clips = json!([
        {"name": "wave", "frame_rate": 30.0, "frames": 30, "first_row": 0},
        {"name": "wave_2", "frame_rate": 2.0, "frames": 2, "first_row": 30},
    ]);
    let mesh = json!({"name": "panel", "bones": ["pole", "tip"], "texture": "crowd.ktx2", "clips": clips});
    let table: Value = serde_json::from_slice(&scratch.read("crowd.ktx2.json")).unwrap();
    assert_eq!(table, json!({"format": "sinew-clusters", "version": 1, "meshes": [mesh]}));

    let bytes = scratch.read("crowd.ktx2");
    let mut header = Reader::after(b"\xabKTX 20\xbb\r\n\x1a\n", bytes.clone());
    assert_eq!([4; 9].map(|size| header.number(size)), [109, 4, 6, 32, 0, 0, 1, 1, 0]);
    header.bytes(32);
    let [start, length] = [8; 2].map(|size| header.number(size));
    assert_eq!((start % 16, length, start + length), (0, 6 * 32 * 16, bytes.len()));
    let texel =
        |x: usize, y: usize| Vec4::from(Reader::after(b"", bytes[start + 16 * (6 * y + x)..].to_vec()).floats::<4>());
    let tip_moves =
        |row, to: Vec3| Vec3::from([3, 4, 5].map(|x| texel(x, row).dot(Vec4::new(2.0, 0.0, 0.0, 1.0)))).distance(to);
    assert!(
        tip_moves(20, Vec3::new(1.5, 0.0, -0.75_f32.sqrt())) < 1e-6 && tip_moves(31, Vec3::new(2.0, 2.0, 0.0)) < 1e-6
    );
}

#[test]
fn several_meshes_and_clips_get_a_file_each_and_odd_rates_keep_their_timing() {
    let scratch = Scratch::new();
    let mut scene = waving_flag();
    scene.nodes.push(scene.nodes[0].clone());
    scene.nodes[3].name = "a/b".into();
    scene.clips.extend(hop().clips);
    (scene.clips[1].name, scene.clips[1].frame_rate) = ("hop".into(), 3.6);
    scratch.export("in.glb", &scene);
    let written = export::write(&scratch.import("in.glb"), scratch.path("out/x.skeleton_anim")).unwrap();
    let endings = ["hop.skeleton_anim", "mesh", "wave.skeleton_anim", "weight"];
    assert_eq!(scratch.list("out"), ["a_b", "panel"].map(|mesh| endings.map(|end| format!("x.{mesh}.{end}"))).concat());
    assert_eq!(codes_of(&written), ["baked-morphs-dropped", "baked-frame-rate-changed"]);
    let anim = read_anim(scratch.read("out/x.panel.hop.skeleton_anim"));
    assert_eq!((anim.rate, anim.frames.len(), anim.frames[1][1].w_axis.y), (4, 4, 1.0));
}

#[test]
fn counts_that_do_not_fit_are_errors() {
    let scratch = Scratch::new();
    let refusal = |name: &str, change: &dyn Fn(&mut Scene)| {
        let mut scene = waving_flag();
        change(&mut scene);
        export::write(&scene, scratch.path(name)).unwrap_err().to_string()
    };
    let many_bones = |scene: &mut Scene| {
        for _ in 0..127 {
            let bone = add_bone(scene, "", Some(1));
            scene.skins[0].push(bone, DAffine3::IDENTITY);
        }
    };
    assert_mentions(&refusal("x.skeleton_anim", &many_bones), &["129 bones", "128", "`panel`"]);
    let many_faces = |scene: &mut Scene| scene.meshes[0].primitives[0].indices = [0, 1, 2].repeat(21_846);
    assert_mentions(&refusal("x.skeleton_anim", &many_faces), &["65538 indices"]);
    assert_mentions(
        &refusal("x.skeleton_anim", &|it| it.clips[0].duration = 65_536.0 / 30.0),
        &["65536 frames", "`wave`"],
    );
    assert_mentions(&refusal("x.ktx2", &|it| it.clips[0].duration = 16_385.0 / 30.0), &["16385 frames"]);
    assert_mentions(&refusal("x.json", &|it| it.clips[0].duration = 1e9), &["too many"]);
    assert_mentions(&refusal("x.json", &|it| it.nodes[0].rest.scale = Vec3::ZERO), &["scaled to nothing"]);
    assert_mentions(&refusal("x.json", &|it| it.clips.clear()), &["no clips"]);
    assert_mentions(&refusal("x.json", &|it| *it = sample_scene("walk.glb")), &["no skinned mesh"]);
    assert!(scratch.list("").is_empty());
}

#[test]
fn matrices_are_in_the_source_files_unit_times_the_import_scale() {
    let scratch = Scratch::new();
    scratch.export("hop.fbx", &hop());
    scratch.export("hop.glb", &hop());
    for (file, scale, height) in
        [("hop.glb", None, 2.0), ("hop.glb", Some(3.0), 6.0), ("hop.fbx", None, 200.0), ("hop.fbx", Some(0.25), 50.0)]
    {
        let mut options = ImportOptions::default();
        options.scale = scale;
        scratch.export("hop.skeleton_anim", &import::read(scratch.path(file), &options).unwrap().value);
        let anim = read_anim(scratch.read("hop.skeleton_anim"));
        assert_eq!((&*anim.name, &*anim.bones[1]), ("wave", "tip"));
        assert!(anim.frames[1][1].abs_diff_eq(Mat4::from_translation(Vec3::Y * height), 1e-4), "{file}, {scale:?}");
    }
}
