use glam::{DAffine3, DVec3, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use sinew_core::model::NodeKind;
use sinew_io::import::ImportOptions;
use support::fbx::builder::*;
use support::fbx::encoding::{Binary, Value};

use super::oracle::{assert_agrees, assert_near, origin, vertices};

fn triple(limit: f64) -> impl Strategy<Value = [f64; 3]> {
    prop::array::uniform3(-limit..limit)
}

fn scale() -> impl Strategy<Value = [f64; 3]> {
    let factor = || prop_oneof![0.5..2.0, -2.0..-0.5];
    prop_oneof![Just([1.0; 3]), factor().prop_map(|factor| [factor; 3]), prop::array::uniform3(factor())]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_chain_of_pivots_orders_and_inheritance_modes_moves_as_in_ufbx(
        links in prop::array::uniform4((prop::array::uniform5(triple(9.0)), prop::array::uniform3(triple(180.0)), scale(), 0..6u8, 0..3u8)),
        scaled in 0..4usize,
    ) {
        let (mut fbx, mut parent) = (Fbx::new(), ROOT);
        let (_, layer) = fbx.take("move", [0, 4]);
        for (position, (name, (lengths, angles, scale, order, inheritance))) in ["a", "b", "c", "d"].into_iter().zip(links).enumerate() {
            let names = [T, "RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot", R, "PreRotation", "PostRotation", S];
            let numbers = [[f64::from(order)], [f64::from(inheritance)]];
            let vectors = lengths.iter().chain(&angles).chain([&scale]).map(|vector| &vector[..]);
            let properties: Vec<_> = names.into_iter().zip(vectors).chain([("RotationOrder", &numbers[0][..]), ("InheritType", &numbers[1])]).collect();
            parent = fbx.bone(name, parent, &properties);
            fbx.animate(layer, parent, [R, "Y"], &[(0, 0.0), (4, 70.0)], AUTO);
            if position == scaled {
                fbx.animate(layer, parent, [S, "X"], &[(0, 1.0), (4, 2.0)], LINEAR);
            }
        }
        let holder = fbx.null("holder", parent, &[("GeometricRotation", &[10.0, 20.0, 30.0]), ("GeometricScaling", &[1.0, -2.0, 3.0])]);
        fbx.quad(holder);
        assert_agrees(&fbx);
    }
}

#[test]
fn every_choice_of_axes_and_handedness_is_baked_in() {
    let original = character().import();
    let pose = original.pose_at(&original.clips[0], 0.2);
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for signs in [[1, 1, 1], [-1, 1, 1], [1, 1, -1], [1, -1, -1]] {
            let mut fbx = character();
            fbx.set_axes([0, 1, 2].map(|axis| (order[axis], signs[axis])));
            fbx.set(&[("UnitScaleFactor", &[2.54])]);
            let scene = assert_agrees(&fbx);
            let converted = |point: DVec3| [0, 1, 2].map(|n| point[usize::from(order[n])] * f64::from(signs[n]) * 2.54);
            let moved = vertices(&scene, &scene.pose_at(&scene.clips[0], 0.2), "body");
            moved.into_iter().zip(vertices(&original, &pose, "body")).for_each(|(a, b)| assert_near(a, converted(b)));

            assert!(scene.nodes.iter().all(|node| node.rest.scale == Vec3::ONE));
            let primitive = &scene.meshes[0].primitives[0];
            let [a, b, c] = primitive.triangles()[0].map(|corner| primitive.positions[corner as usize]);
            assert!((b - a).cross(c - a).normalize().dot(primitive.normals[0]) > 0.999);
        }
    }
}

fn blender_rig(scale_keys: &[(i64, f64)]) -> Fbx {
    let mut fbx = Fbx::new();
    let armature = fbx.null("Armature", ROOT, &[(S, &[100.0; 3])]);
    let bone = fbx.bone("bone", armature, &[(T, &[0.0, 1.0, 0.0])]);
    let hat = fbx.null("hat", bone, &[(T, &[0.0, 0.5, 0.0])]);
    fbx.quad(hat);
    let (_, layer) = fbx.take("hop", [0, 4]);
    fbx.animate(layer, bone, [T, "Y"], &[(0, 1.0), (4, 2.0)], LINEAR);
    let node = fbx.curve_node(layer, armature, S, [100.0; 3]);
    ["d|X", "d|Y", "d|Z"].into_iter().for_each(|axis| _ = fbx.curve(node, axis, scale_keys, LINEAR, [0.0; 4]));
    fbx
}

#[test]
fn a_constant_scale_above_a_skeleton_is_folded_in_unless_it_is_to_be_kept() {
    let fbx = blender_rig(&[(0, 100.0), (4, 100.0)]);
    let folded = assert_agrees(&fbx);
    assert_eq!((folded.nodes[0].rest.scale, folded.nodes[1].rest.translation), (Vec3::ONE, Vec3::Y));
    assert_eq!(folded.clips[0].tracks.len(), 1);

    let mut options = ImportOptions::default();
    options.keep_root_scale = true;
    let kept = read_with(&fbx.ascii(), &options).unwrap().value;
    assert_eq!(kept.nodes[0].rest.scale, Vec3::splat(100.0));
    assert_near(origin(&kept, &kept.rest_pose(), "hat"), [0.0, 1.5, 0.0]);
}

#[test]
fn an_animated_root_scale_stays_even_when_clips_are_not_read() {
    let fbx = blender_rig(&[(0, 100.0), (4, 150.0)]);
    let whole = assert_agrees(&fbx);
    assert_eq!(whole.nodes[0].rest.scale, Vec3::splat(100.0));
    let mut options = ImportOptions::default();
    options.parts.clips = false;
    let without_clips = read_with(&fbx.ascii(), &options).unwrap().value;
    assert_eq!((without_clips.nodes, without_clips.clips.len()), (whole.nodes, 0));
}

#[test]
fn a_helper_is_added_only_below_a_scale_that_is_not_uniform() {
    for (scale, helpers) in [([2.0; 3], 0), ([1.0, 2.0, 3.0], 1)] {
        let mut fbx = Fbx::new();
        let parent = fbx.bone("parent", ROOT, &[(S, &scale)]);
        let child = fbx.bone("child", parent, &[(T, &[5.0; 3]), (R, &[0.0, 0.0, 45.0]), ("InheritType", &[2.0])]);
        fbx.quad(child);
        assert_eq!(assert_agrees(&fbx).nodes.iter().filter(|node| node.kind == NodeKind::Helper).count(), helpers);
    }
}

#[test]
fn a_zero_scale_collapses_only_what_inherits_it() {
    for scale in [[0.0; 3], [1.0, 0.0, 1.0]] {
        for inheritance in [0.0, 1.0, 2.0] {
            let mut fbx = Fbx::new();
            let parent = fbx.bone("parent", ROOT, &[(T, &[3.0; 3]), (R, &[20.0; 3]), (S, &scale)]);
            let child = fbx.bone("child", parent, &[(T, &[5.0; 3]), (R, &[30.0; 3]), ("InheritType", &[inheritance])]);
            fbx.quad(child);
            let body = fbx.null("body", ROOT, &[]);
            let quad = fbx.quad(body);
            let skin = fbx.skin(quad);
            fbx.cluster(skin, parent, DAffine3::IDENTITY, &[(0, 1.0), (1, 1.0), (2, 1.0), (3, 1.0)]);
            let (_, layer) = fbx.take("vanish", [0, 4]);
            fbx.animate(layer, parent, [S, "Y"], &[(0, 1.0), (2, 0.0), (4, 1.0)], LINEAR);
            assert_agrees(&fbx);
        }
    }
}

#[test]
fn all_encodings_give_the_same_scene() {
    let fbx = character();
    let expected = assert_agrees(&fbx);
    for (version, big_endian, deflated) in
        [(7400, false, false), (7400, true, true), (7500, false, true), (7700, true, false)]
    {
        assert_eq!(read(&Binary { version, big_endian, deflated }.write(&fbx.records())).unwrap().value, expected);
    }
    let text = String::from_utf8(fbx.ascii()).unwrap();
    for bytes in support::as_saved(&text.replace(',', " ; a } comment\n,")) {
        assert_eq!(read(&bytes).unwrap().value, expected);
    }
}

#[test]
fn a_large_file_reads_like_a_small_one() {
    let mut fbx = character();
    (0..1000).for_each(|n| _ = fbx.null("marker", ROOT, &[(T, &[n.into(); 3])]));
    let mut bytes = Binary::PLAIN.write(&fbx.records());
    assert_eq!(read(&bytes).unwrap().value, fbx.import());
    let late_model = bytes.windows(6).rposition(|window| window == b"\x05Model").unwrap() - 12;
    bytes[late_model..][..4].fill(0xff);
    assert_eq!(read(&bytes).unwrap_err().diagnostic().place, Some(format!("byte {late_model}")));
}

#[test]
fn a_childless_record_may_leave_out_its_end_offset() {
    let mut bytes = Binary::PLAIN.write(&character().records());
    let name = bytes.windows(8).position(|window| window == b"Vertices").unwrap();
    bytes[name - 13..][..4].fill(0);
    assert_eq!(read(&bytes).unwrap().value, character().import());
}

#[test]
fn names_survive_quotes_colons_and_other_code_pages() {
    let mut fbx = Fbx::new();
    fbx.null("rig::\"a\" & b", ROOT, &[]);
    fbx.null("caf?", ROOT, &[]);
    for mut bytes in [fbx.ascii(), Binary::PLAIN.write(&fbx.records())] {
        let start = bytes.windows(4).position(|window| window == b"caf?").unwrap();
        bytes[start + 3] = 0xe9;
        let names: Vec<_> = read(&bytes).unwrap().value.nodes.into_iter().map(|node| node.name).collect();
        assert_eq!(names, ["rig::\"a\" & b", "caf\u{fffd}E9"]);
    }
}

#[test]
fn user_properties_become_extras() {
    let mut fbx = Fbx::new();
    let node = fbx.null("prop", ROOT, &[(T, &[1.0; 3])]);
    fbx.add_property(node, property("mass", "Number", "A+U", [2.5, 0.0, 9.0].map(Value::Real)));
    fbx.add_property(node, property("solid", "Bool", "U", [Value::Integer(1)]));
    fbx.add_property(node, property("tag", "KString", "U", ["door".into()]));
    fbx.add_property(node, property("axis", "Vector", "A+U", [0.0, 1.0, 0.5].map(Value::Real)));
    fbx.add_property(node, property("currentUVSet", "KString", "U", ["map1".into()]));
    let expected = json!({ "mass": 2.5, "solid": true, "tag": "door", "axis": [0.0, 1.0, 0.5] });
    assert_eq!(fbx.import().nodes[0].extras, Some(expected));
}

#[test]
fn cameras_look_along_x_and_lights_shine_down_y() {
    for right in [1, -1] {
        let mut fbx = Fbx::new();
        fbx.set_axes([(0, right), (1, 1), (2, 1)]);
        let (eye, lamp) = (fbx.null("eye", ROOT, &[]), fbx.null("lamp", ROOT, &[]));
        let lens: Properties =
            &[("ApertureMode", &[3.0]), ("FilmHeight", &[1.0]), ("FocalLength", &[12.7]), ("NearPlane", &[50.0])];
        fbx.object(["NodeAttribute", "", "Camera"], Some(eye), lens);
        fbx.object(["NodeAttribute", "", "Light"], Some(lamp), &[("LightType", &[2.0]), ("OuterAngle", &[60.0])]);
        let scene = fbx.import();
        let aim = |node: usize| scene.node_to_world(&scene.rest_pose())[node].transform_vector3(DVec3::NEG_Z);
        assert_near(aim(2), [right.into(), 0.0, 0.0]);
        assert_near(aim(3), [0.0, -1.0, 0.0]);
        let (view, light) =
            (&scene.nodes[2].camera.as_ref().unwrap()["perspective"], scene.nodes[3].light.as_ref().unwrap());
        let numbers = [&view["yfov"], &view["znear"], &light["spot"]["outerConeAngle"]].map(|n| n.as_f64().unwrap());
        assert_near(numbers.into(), [90f64.to_radians(), 0.5, 30f64.to_radians()]);
    }
}
