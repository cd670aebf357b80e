use proptest::prelude::*;
use sinew::Scene;
use sinew::glam::{Affine3A, Quat, Vec3};
use sinew::model::{Clip, Property, Track};
use sinew_formats::shape::{Controls, Shape};
use sinew_formats::{Pose, Rig, Skin};
use support::{Scratch, assert_mentions, largest_gap, sample_scene, seeded, vertices_of};

use super::{built, manifest};

const THICK_ARM: &str = r#"
clips = ["walk.glb"]
outfits = ["jacket.glb"]
[characters.hero.shape]
values = { arm = 1 }
sliders.arm.bones.upperarm_l = { scale = [1.2, 2, 1.5] }
"#;

fn hero(rest: &str) -> Scene {
    built(rest).import("out/hero.glb")
}

#[test]
fn live_sliders_at_run_time_agree_with_baked_ones() {
    let sliders = format!(
        "{THICK_ARM}sliders.arm.bones.head = {{ offset = [\"0cm\", \"3cm\", \"1cm\"], turn = [10, 0, 20], branch-scale = 1.3 }}\n"
    );
    let baked = hero(&sliders.replace("arm = 1", "arm = -0.5"));
    let scratch = built(&format!("{sliders}live = [\"arm\"]\npresets.slim = {{ arm = -0.5 }}"));
    let rig = Rig::parse(&scratch.read("out/hero/hero.rig")).unwrap();
    let shape = Shape::parse(&scratch.read("out/hero/hero.shape"), &rig).unwrap();
    let (walk, body) = (scratch.read("out/hero/walk.clip"), scratch.read("out/hero/Body.skin"));
    let (walk, body) = (sinew_formats::Clip::parse(&walk, &rig).unwrap(), Skin::parse(&body, &rig).unwrap());
    assert_eq!(shape.sliders()[0].value, 1.0);

    let (mut pose, mut controls) = (Pose::new(&rig), Controls::new(&rig));
    let (mut joint_to_model, mut mesh_to_model) =
        (vec![Affine3A::IDENTITY; rig.joints().len()], vec![Affine3A::IDENTITY; body.bindings.len()]);
    walk.sample(0.4, &mut pose);
    shape.set_controls(&shape.presets()[0].values, &mut controls);
    controls.local_to_model(&pose, &mut joint_to_model);
    body.skinning_matrices(&joint_to_model, &mut mesh_to_model);

    let expected = baked.skins[0].skinning_matrices(&baked.node_to_world(&baked.pose_at(&baked.clips[0], 0.4)));
    for (binding, found) in body.bindings.iter().zip(mesh_to_model) {
        let slot =
            baked.skins[0].joints.iter().position(|&joint| baked.nodes[joint].name == rig.joints()[binding.joint].name);
        let point = (binding.mesh_to_joint.inverse()).transform_point3(Vec3::splat(0.01));
        assert!(
            expected[slot.unwrap()]
                .transform_point3(point.as_dvec3())
                .distance(found.transform_point3(point).as_dvec3())
                < 3e-4
        );
    }
}

/// A body with a clip that half shuts its eyes.
fn blinking(rest: &str) -> Scratch {
    let (scratch, mut body) = (manifest(rest), sample_scene("body.glb"));
    let weights = body.meshes[0].morphs.iter().map(|morph| if morph.name == "blink" { 0.5 } else { 0.0 }).collect();
    body.clips.push(Clip::new("doze", 30.0, 0.0, 0.0));
    let node = body.node_named("Body").unwrap();
    body.clips[0].tracks.push(Track::linear(node, Property::MorphWeights, [0.0].into(), weights));
    scratch.export("body.glb", &body);
    scratch
}

#[test]
fn a_slider_and_an_expression_add_up() {
    let body = sample_scene("body.glb");
    let mut both = body.rest_pose();
    let weights = body.meshes[0].morphs.iter().map(|morph| if morph.name == "blink" { 0.5 } else { 0.75 });
    both.morph_weights[body.node_named("Body").unwrap()] = weights.collect();
    for (live, morphs) in [("[]", 1), ("[\"stout\"]", 2)] {
        let scratch = blinking(&format!("shape = {{ values.stout = 0.75, live = {live} }}"));
        scratch.succeeds(&["build"]);
        let hero = scratch.import("out/hero.glb");
        assert_eq!(hero.meshes[0].morphs.len(), morphs);
        assert!(
            largest_gap(
                &vertices_of(&hero, "Body", &hero.pose_at(&hero.clips[0], 0.0)),
                &vertices_of(&body, "Body", &both)
            ) < 1e-6
        );
    }
}

#[test]
fn a_two_sided_slider_turns_on_one_morph_at_a_time_on_body_and_outfit() {
    let scratch = built(
        r#"outfits = ["jacket.glb"]
        [characters.hero.shape]
        sliders.mood = { morph = "blink", negative-morph = "Stout", range = [-2, 1] }
        presets.heavy = { mood = -1.5 }
        preset = "heavy"
        live = ["mood"]"#,
    );
    let hero = scratch.import("out/hero.glb");
    let morphs = hero.meshes.iter().flat_map(|mesh| &mesh.morphs);
    assert!(
        morphs.clone().count() == 3
            && morphs.into_iter().all(|morph| morph.weight == if morph.name == "stout" { 1.5 } else { 0.0 })
    );
    let rig = Rig::parse(&scratch.read("out/hero/hero.rig")).unwrap();
    let shape = Shape::parse(&scratch.read("out/hero/hero.shape"), &rig).unwrap();
    let weights = |value| ["blink", "stout", "other"].map(|morph| shape.morph_weight(morph, &[value]));
    assert_eq!([weights(0.25), weights(-9.0)], [[Some(0.25), Some(0.0), None], [Some(0.0), Some(2.0), None]]);
}

#[test]
fn wrong_sliders_are_refused_with_the_choices() {
    for (shape, expected) in [
        ("values.tall = 1", ["no slider `tall`", "`stout`"]),
        ("values.stout = 2", ["from 0 to 1", "cannot be 2"]),
        ("values.blink = 1", ["expression", "slider `blink`"]),
        ("preset = \"big\"", ["no preset `big`", "sinew.toml"]),
        ("sliders.big.bones.haed.scale = [2, 2, 2]", ["no bone `haed`", "`head`"]),
        ("sliders.big.bones.head.scale = [0, 2, 2]", ["not positive", "slider `big`"]),
    ] {
        assert_mentions(&blinking(&format!("shape.{shape}")).build_fails(), &expected);
    }
}

#[test]
fn a_version_1_shape_file_opens_whole_and_a_damaged_one_does_not() {
    let (rig, bytes) = (
        Rig::parse(include_bytes!("../frozen/version-1/shape/body.rig")).unwrap(),
        include_bytes!("../frozen/version-1/shape/body.shape"),
    );
    let shape = Shape::parse(bytes, &rig).unwrap();
    let [hood, stout] = shape.sliders() else { panic!("the file has two sliders") };
    let (joint, control) = hood.joints[0];
    assert_eq!(
        (Some(joint), control.scale, control.branch_scale),
        (rig.joint_named("hood"), Vec3::new(1.0, 2.0, 4.0), 1.5)
    );
    assert_eq!((stout.value, stout.range, &shape.presets()[0].values), (0.5, [0.0, 1.0], &vec![1.0, 0.0]));
    assert!((0..bytes.len()).all(|length| Shape::parse(&bytes[..length], &rig).is_err()));
    assert_eq!(Shape::parse(bytes, &sample_rig()), Err(sinew_formats::Error::WrongRig));
}

fn sample_rig() -> Rig {
    let packed = sinew::compress::pack(&sample_scene("walk.glb"), "rig", &Default::default()).unwrap().value;
    Rig::parse(&packed.files[0].bytes).unwrap()
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn at_run_time_children_keep_their_axes_and_a_drag_lands_where_it_is_aimed(
        scale in prop::array::uniform3(0.3..3.0f32),
        bend in prop::array::uniform3(-1.5..1.5f32),
        drag in prop::array::uniform3(-0.2..0.2f32),
    ) {
        let rig = sample_rig();
        let arm = rig.joint_named("UpperArm.L").unwrap();
        let forearm = rig.joints().iter().position(|joint| joint.parent == Some(arm)).unwrap();
        let (mut pose, mut controls) = (Pose::new(&rig), Controls::new(&rig));
        [arm, forearm].into_iter().for_each(|joint| pose.joint_to_parent_mut()[joint].rotation *= Quat::from_scaled_axis(bend.into()));
        let [mut plain, mut scaled, mut dragged] = [(); 3].map(|()| vec![Affine3A::IDENTITY; rig.joints().len()]);
        rig.local_to_model(&pose, &mut plain);
        controls.joints_mut()[arm].scale = scale.into();
        controls.local_to_model(&pose, &mut scaled);
        for joint in (0..plain.len()).filter(|&joint| joint != arm) {
            prop_assert!(plain[joint].matrix3.abs_diff_eq(scaled[joint].matrix3, 1e-5));
        }
        controls.drag(forearm, drag.into(), &scaled);
        controls.local_to_model(&pose, &mut dragged);
        prop_assert!((dragged[forearm].translation - scaled[forearm].translation).abs_diff_eq(drag.into(), 1e-5));
    }
}
