use proptest::prelude::*;
use sinew_core::Scene;
use sinew_core::glam::{DAffine3, DQuat, DVec3};
use sinew_core::model::{Clip, Event, Node, NodeKind, Transform};
use support::{Scratch, sample_scene, seeded};

#[test]
fn a_character_comes_back_the_same_from_either_container() {
    let (scratch, body) = (Scratch::new(), sample_scene("body.glb"));
    for name in ["body.glb", "a folder/my body #1.gltf"] {
        scratch.export(name, &body);
        let back = scratch.import(name);
        assert_eq!((&back.nodes, &back.skins, &back.materials), (&body.nodes, &body.skins, &body.materials));
        assert_eq!(back.images, body.images);
        let (ours, theirs) = (&back.meshes[0].primitives[0], &body.meshes[0].primitives[0]);
        assert_eq!(
            (&ours.positions, &ours.indices, &ours.morph_deltas),
            (&theirs.positions, &theirs.indices, &theirs.morph_deltas)
        );
    }
}

#[test]
fn a_bare_skeleton_and_a_clip_in_which_nothing_moves_are_kept() {
    let mut scene = Scene::default();
    scene.nodes.push(Node::new("bone", None, Transform::IDENTITY));
    scene.nodes[0].kind = NodeKind::Bone;
    let mut event = Event::default();
    (event.name, event.time) = ("step".into(), 1.0);
    scene.clips.push(Clip::new("wait", 50.0, 0.5, 2.0));
    scene.clips[0].events.push(event);

    let scratch = Scratch::new();
    scratch.export("out.glb", &scene);
    let back = scratch.import("out.glb");
    assert_eq!(back.nodes, scene.nodes);
    let clip = &back.clips[0];
    assert_eq!((clip.frame_rate, clip.start, clip.duration, &clip.events), (50.0, 0.5, 2.0, &scene.clips[0].events));
}

#[test]
fn inverse_binds_do_not_share_a_buffer_view_with_keys() {
    let scratch = Scratch::new();
    scratch.export("walk.glb", &sample_scene("walk.glb"));
    let out = support::document::json_of_glb(&scratch.read("walk.glb"));
    let view_of = |accessor: &serde_json::Value| &out["accessors"][accessor.as_u64().unwrap() as usize]["bufferView"];
    assert_ne!(
        view_of(&out["skins"][0]["inverseBindMatrices"]),
        view_of(&out["animations"][0]["samplers"][0]["input"])
    );
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_matrix_splits_into_parts_that_make_it_again(
        axis in prop::array::uniform3(-3.0..3.0f64),
        scale in prop::array::uniform3(prop_oneof![Just(0.0), -4.0..4.0f64]),
    ) {
        let matrix = DAffine3::from_scale_rotation_translation(scale.into(), DQuat::from_scaled_axis(axis.into()), DVec3::ONE);
        prop_assert!(Transform::from_daffine(matrix).to_daffine().abs_diff_eq(matrix, 1e-5));
    }
}
