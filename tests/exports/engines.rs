//! FBX for an engine or like its source, facing, and a character split into files.

use sinew::glam::{DVec3, Vec3};
use sinew::model::NodeKind;
use support::flags::{add_bone, square, waving_flag};
use support::{Scratch, largest_gap, position_of, warning_codes};

fn opened(scratch: &Scratch, name: &str) -> ufbx::SceneRoot {
    ufbx::load_memory(&scratch.read(name), Default::default()).unwrap()
}

fn posed(scene: &sinew::Scene) -> Vec<DVec3> {
    let pose = scene.pose_at(&scene.clips[0], 0.5);
    let node_to_world = scene.node_to_world(&pose);
    scene.mesh_instances().flat_map(|(node, ..)| scene.posed_vertices(node, &pose, &node_to_world)).collect()
}

#[test]
fn each_engine_gets_its_units_axes_and_files() {
    use ufbx::CoordinateAxis::{PositiveY, PositiveZ};
    let engines = [
        ("unreal", 0.01, PositiveZ, &["hero.fbx", "hero_walk.fbx"][..]),
        ("unity", 1.0, PositiveY, &["hero.fbx", "hero@walk.fbx"]),
        ("godot", 1.0, PositiveY, &["hero.fbx"]),
        ("blender", 1.0, PositiveZ, &["hero.fbx"]),
    ];
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["convert", "body.glb", "walk.glb", "-o", "plain.glb"]);
    let wanted = scratch.import("plain.glb");
    for (engine, metres, up, files) in engines {
        scratch.succeeds(&["convert", "plain.glb", "--engine", engine, "-o", &format!("{engine}/hero.fbx")]);
        assert_eq!(scratch.list(engine), files);
        let last = format!("{engine}/{}", files[files.len() - 1]);
        let fbx = opened(&scratch, &last);
        assert_eq!((fbx.settings.unit_meters, fbx.settings.axes.up, fbx.anim_stacks.len()), (metres, up, 1));
        assert!(!fbx.poses.is_empty(), "{last} has no bind pose");
        let read = scratch.import(&last);
        for bone in wanted.nodes.iter().filter(|node| node.kind == NodeKind::Bone) {
            let [a, b] = [&wanted, &read].map(|it| position_of(it, &bone.name, &it.pose_at(&it.clips[0], 0.5)));
            assert!(a.distance(b) < 1e-5, "{engine}: {}", bone.name);
        }
    }
}

#[test]
fn a_file_like_its_source_keeps_units_axes_and_uv_names() {
    let (scratch, mut scene) = (Scratch::new(), waving_flag());
    scene.meshes[0].uv_set_names = vec!["atlas".to_owned()];
    scratch.export("in.glb", &scene);
    scratch.succeeds(&["convert", "in.glb", "--engine", "blender", "-o", "source.fbx"]);
    scratch.succeeds(&["convert", "source.fbx", "--like-source", "-o", "out.fbx"]);
    let [source, out] = ["source.fbx", "out.fbx"].map(|name| opened(&scratch, name));
    assert_eq!((out.settings.unit_meters, out.settings.axes.up), (1.0, ufbx::CoordinateAxis::PositiveZ));
    assert_eq!(*out.meshes[0].uv_sets[0].name, *source.meshes[0].uv_sets[0].name);
    assert!(largest_gap(&posed(&scratch.import("source.fbx")), &posed(&scratch.import("out.fbx"))) < 1e-5);
}

#[test]
fn unreal_gets_one_root_bone() {
    let (scratch, mut scene) = (Scratch::new(), waving_flag());
    add_bone(&mut scene, "prop", None);
    scratch.export("in.fbx", &scene);
    assert!(
        warning_codes(&scratch.json(&["convert", "in.fbx", "--engine", "unreal", "-o", "out.fbx"]))
            .contains(&"root-added")
    );
    let result = scratch.import("out.fbx");
    assert_eq!(result.nodes.iter().filter(|it| it.kind == NodeKind::Bone && it.parent.is_none()).count(), 1);
}

#[test]
fn a_joint_that_holds_a_mesh_is_still_a_bone() {
    let (scratch, mut scene) = (Scratch::new(), waving_flag());
    scene.meshes.push(support::flags::rigid(vec![square(3.0)]).meshes.remove(0));
    (scene.nodes[2].mesh, scene.nodes[2].kind) = (Some(1), NodeKind::Plain);
    scratch.export("out.fbx", &scene);
    let fbx = opened(&scratch, "out.fbx");
    let tip = fbx.nodes.iter().find(|node| node.element.name == "tip").unwrap();
    assert!(tip.bone.is_some() && tip.mesh.is_none() && tip.children[0].mesh.is_some());
}

#[test]
fn facing_turns_the_rest_pose_and_the_clips() {
    let scratch = Scratch::with_samples();
    scratch.succeeds(&["convert", "body.glb", "walk.glb", "-o", "plain.glb"]);
    let forward = posed(&scratch.import("plain.glb"));
    for (axis, facing) in [("x", Vec3::X), ("-z", Vec3::NEG_Z), ("-x", Vec3::NEG_X)] {
        scratch.succeeds(&["convert", "plain.glb", "--face", axis, "-o", "out.glb"]);
        let (ahead, left) = (facing.as_dvec3(), DVec3::Y.cross(facing.as_dvec3()));
        let wanted: Vec<_> = forward.iter().map(|it| it.x * left + it.y * DVec3::Y + it.z * ahead).collect();
        assert!(largest_gap(&wanted, &posed(&scratch.import("out.glb"))) < 1e-5, "{axis}");
    }
}

#[test]
fn a_split_character_shares_one_skeleton_and_lists_what_each_part_hides() {
    let scratch = Scratch::with_samples();
    let manifest = "fit.hide-body = true\nexport = { engine = 'unity', compress = true }\n[characters.hero]\nbody = 'body.fbx'\n\
        outfits = ['jacket.glb']\nclips = ['walk.fbx']\nformats = []\nsplit = ['fbx', 'glb']\n";
    scratch.write("sinew.toml", manifest);
    scratch.succeeds(&["build"]);
    scratch.succeeds(&["rebind", "body.fbx", "jacket.glb", "--hide-body", "-o", "dressed.glb"]);
    let dressed = scratch.import("dressed.glb");
    for format in ["fbx", "glb"] {
        let list: serde_json::Value =
            serde_json::from_slice(&scratch.read(&format!("out/hero/{format}/parts.json"))).unwrap();
        assert_eq!(list["clips"][0]["file"], format!("hero@walk.{format}"));
        assert_eq!(list["parts"][0]["file"], format!("jacket.{format}"));
        let files = [&list["body"], &list["parts"][0]["file"], &list["clips"][0]["file"]];
        let scenes = files.map(|file| scratch.import(&format!("out/hero/{format}/{}", file.as_str().unwrap())));
        let bones = scenes
            .each_ref()
            .map(|scene| Vec::from_iter(scene.nodes.iter().filter(|it| it.kind == NodeKind::Bone).map(|it| &it.name)));
        assert!(bones[0].len() > 15 && bones[0] == bones[1] && bones[0] == bones[2]);
        assert_eq!(
            scenes.each_ref().map(|it| (it.meshes.is_empty(), it.clips.len())),
            [(false, 0), (false, 0), (true, 1)]
        );

        let hides = &list["parts"][0]["hides"][0];
        let hidden: Vec<usize> = serde_json::from_value(hides["triangles"].clone()).unwrap();
        let centres = |scene: &sinew::Scene| {
            let mesh =
                &scene.meshes[scene.nodes[scene.node_named(hides["mesh"].as_str().unwrap()).unwrap()].mesh.unwrap()];
            let of = |it: &sinew::model::Primitive| {
                Vec::from_iter(
                    it.triangles()
                        .iter()
                        .map(|corners| corners.iter().map(|&n| it.positions[n as usize].as_dvec3()).sum::<DVec3>()),
                )
            };
            Vec::from_iter(mesh.primitives.iter().flat_map(of))
        };
        let shown = centres(&scenes[0]).into_iter().enumerate().filter(|(number, _)| !hidden.contains(number));
        assert!(!hidden.is_empty() && largest_gap(&Vec::from_iter(shown.map(|it| it.1)), &centres(&dressed)) < 1e-5);
    }
}
