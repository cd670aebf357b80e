use serde_json::{Value, json};
use sinew::Scene;
use sinew::glam::{DAffine3, Mat4, Quat, Vec3, Vec4};
use sinew::model::Property;
use support::flags::{add_bone, clip, flag, quarter_turn, track, waving_flag};
use support::{Scratch, assert_mentions, sample_scene, warning_codes};

/// Reads a file from the front.
struct Reader(std::vec::IntoIter<u8>);

impl Reader {
    fn after(magic: &[u8], bytes: Vec<u8>) -> Self {
        let mut reader = Self(bytes.into_iter());
        assert_eq!(reader.bytes(magic.len()), magic);
        reader
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.0.next().unwrap()).collect()
    }

    fn number(&mut self, size: usize) -> usize {
        self.bytes(size).iter().rev().fold(0, |number, &byte| (number << 8) | usize::from(byte))
    }

    fn string(&mut self) -> String {
        let length = self.number(2);
        String::from_utf8(self.bytes(length)).unwrap()
    }

    fn floats<const N: usize>(&mut self) -> [f32; N] {
        [(); N].map(|()| f32::from_bits(self.number(4) as u32))
    }
}

struct Anim {
    name: String,
    rate: usize,
    bones: Vec<String>,
    frames: Vec<Vec<Mat4>>,
}

fn read_anim(bytes: Vec<u8>) -> Anim {
    let mut file = Reader::after(b"skeleton_anim", bytes);
    let (name, [frames, rate, bones]) = (file.string(), [2; 3].map(|size| file.number(size)));
    let names = (0..bones).map(|_| file.string()).collect();
    let frames = (0..frames).map(|_| (0..bones).map(|_| Mat4::from_cols_array(&file.floats())).collect()).collect();
    assert_eq!(file.0.len(), 0);
    Anim { name, rate, bones: names, frames }
}

/// The position, and the bones with their percents, of each corner of each triangle.
fn read_corners(scratch: &Scratch, stem: &str) -> Vec<(Vec3, Vec<(usize, u8)>)> {
    let mut mesh = Reader::after(b"Mesh", scratch.read(&format!("{stem}.mesh")));
    let mut weights = Reader::after(b"weight", scratch.read(&format!("{stem}.weight")));
    assert_eq!(mesh.bytes(32)[31], 0);
    let [vertices, indices] = [2; 2].map(|size| mesh.number(size));
    let vertex = |_| {
        let (bones, percents) = (weights.bytes(4), weights.bytes(4));
        assert!(bones.iter().zip(&percents).all(|(&bone, &percent)| (bone == 0xff) == (percent == 0xff)));
        let pulls: Vec<_> = bones.into_iter().map(usize::from).zip(percents).filter(|it| it.0 != 0xff).collect();
        assert_eq!(pulls.iter().map(|it| it.1).sum::<u8>(), 100);
        (Vec3::from_slice(&mesh.floats::<9>()), pulls)
    };
    let vertices: Vec<_> = (0..vertices).map(vertex).collect();
    let corners = (0..indices).map(|_| vertices[mesh.number(2)].clone()).collect();
    assert_eq!((mesh.0.len(), weights.0.len()), (0, 0));
    corners
}

/// Deforms the written mesh on each frame, and compares it with what ufbx makes of the FBX file, in that file's units.
///
/// Each weight is within a percent of the true one, so a vertex may be off by that share of its bones' disagreement.
fn assert_deforms_as_ufbx_does(scratch: &Scratch, fbx: &str, node: &str, stem: &str) {
    let (anim, corners) = (read_anim(scratch.read(&format!("{stem}.skeleton_anim"))), read_corners(scratch, stem));
    let source = ufbx::load_memory(&scratch.read(fbx), Default::default()).unwrap();
    let take = source.anim_stacks.iter().find(|take| *take.element.name == *anim.name).unwrap();
    assert_eq!(anim.frames.len() as f64, (take.time_end * anim.rate as f64).round());
    let mut farthest_move = 0.0_f32;
    for (frame, matrices) in anim.frames.iter().enumerate() {
        let posed =
            ufbx::evaluate_scene(&source, &take.anim, frame as f64 / anim.rate as f64, Default::default()).unwrap();
        let node = posed.nodes.iter().find(|it| *it.element.name == *node).unwrap();
        let (mesh, world_to_geometry) = (node.mesh.as_ref().unwrap(), ufbx::matrix_invert(&node.geometry_to_world));
        let skin = &mesh.skin_deformers[0];
        let bones: Vec<_> =
            skin.clusters.iter().map(|it| it.bone_node.as_ref().unwrap().element.name.to_string()).collect();
        assert_eq!((&bones, mesh.num_indices), (&anim.bones, corners.len()));
        for (&point, (position, pulls)) in mesh.vertex_indices.iter().zip(&corners) {
            let to_world = ufbx::get_skin_vertex_matrix(skin, point as usize, &node.geometry_to_world);
            let at = ufbx::transform_position(
                &ufbx::matrix_mul(&world_to_geometry, &to_world),
                mesh.vertices[point as usize],
            );
            let expected = Vec3::new(at.x as f32, at.y as f32, at.z as f32);
            let moved = |bone: usize| matrices[bone].transform_point3(*position);
            let found: Vec3 = pulls.iter().map(|&(bone, percent)| moved(bone) * f32::from(percent) / 100.0).sum();
            let own = &skin.vertices[point as usize];
            let weights = (own.weight_begin..own.weight_begin + own.num_weights).map(|it| &skin.weights[it as usize]);
            let slack: f32 = weights.map(|it| 0.01 * moved(it.cluster_index as usize).distance(expected)).sum();
            assert!(found.distance(expected) <= slack + 1e-3, "frame {frame}: {found} is not {expected}");
            farthest_move = farthest_move.max(found.distance(*position));
        }
    }
    assert!(farthest_move > 10.0, "nothing moved by as much as 10 cm");
}

#[test]
fn the_sample_mesh_deformed_by_its_weights_and_matrices_is_the_source() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["convert", "body.glb", "walk.glb", "--trim", "0f..6f", "-o", "hero.fbx"]);
    let mut hero = scratch.import("hero.fbx");
    let body =
        hero.mesh_instances().filter(|(.., skin)| skin.is_some()).max_by_key(|it| it.1.triangle_count()).unwrap().0;
    for (_, node) in hero.nodes.iter_mut().enumerate().filter(|&(id, _)| id != body) {
        (node.mesh, node.skin) = (None, None);
    }
    hero.meshes.iter_mut().flat_map(|mesh| &mut mesh.morphs).for_each(|morph| morph.weight = 0.0);
    scratch.export("hero.fbx", &hero);
    scratch.succeeds(&["convert", "hero.fbx", "-o", "hero.skeleton_anim"]);
    assert_deforms_as_ufbx_does(&scratch, "hero.fbx", &hero.nodes[body].name, "hero");
}

#[test]
fn matrices_are_relative_to_a_mesh_node_that_moves_and_rests_away_from_where_it_was_bound() {
    let scratch = Scratch::new();
    let mut scene = flag();
    scene.meshes[0].morphs[1].weight = 0.0;
    // A mirrored node cannot take the mesh into its own space on export, so the file's bind pose stays elsewhere.
    scene.nodes[0].rest =
        support::flags::placed(Vec3::new(1.0, 2.0, 3.0), Quat::from_rotation_x(0.5), Vec3::new(-2.0, 2.0, 2.0));
    let drift = track(0, Property::Translation, &[[0.0; 3], [0.0, 0.0, 2.0]]);
    scene.clips.push(clip("wave", vec![quarter_turn(2, Vec3::Y), drift]));
    scratch.export("flag.fbx", &scene);
    scratch.succeeds(&["convert", "flag.fbx", "-o", "flag.skeleton_anim"]);
    assert_deforms_as_ufbx_does(&scratch, "flag.fbx", "panel", "flag");

    scratch.succeeds(&["convert", "flag.fbx", "--scale", "0.01", "-o", "small.skeleton_anim"]);
    let [full, small] = ["flag", "small"].map(|stem| {
        let position = read_corners(&scratch, stem)[1].0;
        read_anim(scratch.read(&format!("{stem}.skeleton_anim"))).frames[9][1].transform_point3(position)
    });
    assert!(small.distance(full * 0.01) < 1e-5);
}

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
    let report = scratch.json(&["convert", "in.glb", "-o", "out/x.skeleton_anim"]);
    let endings = ["hop.skeleton_anim", "mesh", "wave.skeleton_anim", "weight"];
    assert_eq!(scratch.list("out"), ["a_b", "panel"].map(|mesh| endings.map(|end| format!("x.{mesh}.{end}"))).concat());
    assert_eq!(warning_codes(&report), ["baked-morphs-dropped", "baked-frame-rate-changed"]);
    let anim = read_anim(scratch.read("out/x.panel.hop.skeleton_anim"));
    assert_eq!((anim.rate, anim.frames.len(), anim.frames[1][1].w_axis.y), (4, 4, 1.0));
}

#[test]
fn counts_that_do_not_fit_are_errors() {
    let scratch = Scratch::new();
    let refusal = |name: &str, change: &dyn Fn(&mut Scene)| {
        let mut scene = waving_flag();
        change(&mut scene);
        sinew::export::write(&scene, scratch.path(name)).unwrap_err().to_string()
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
