use sinew_core::Scene;
use sinew_core::glam::DVec3;
use sinew_core::model::MorphClass;
use sinew_dress::shape::{ShapeOptions, Sliders};
use support::tubes::{pillar, with_swell};
use support::{largest_gap, position_of, vertices_of};

use super::{avatar, dressed};

fn with_value(slider: &str, value: f32) -> ShapeOptions {
    let mut options = ShapeOptions::default();
    options.values.insert(slider.to_owned(), value);
    options
}

fn baked(mut scene: Scene, options: &ShapeOptions) -> Scene {
    Sliders::new(&scene, options).unwrap().bake(&mut scene);
    scene.validate().unwrap();
    scene
}

fn with_thick_arm(value: f32) -> Scene {
    let mut options = with_value("arm", value);
    let bones = &mut options.sliders.entry("arm".to_owned()).or_default().bones;
    bones.entry("upperarm_l".to_owned()).or_default().scale = Some([1.2, 2.0, 1.5]);
    baked(dressed(), &options)
}

/// The vertices of the body that only this bone moves, in the bone's own space and partway through the clip.
fn rigid_vertices(scene: &Scene, bone: &str) -> Vec<DVec3> {
    let (pose, bone) = (scene.pose_at(&scene.clips[0], 0.4), scene.node_named(bone).unwrap());
    let influences =
        scene.meshes[0].primitives.iter().flat_map(|p| (0..p.positions.len()).map(|vertex| p.influences.of(vertex)));
    let own = vertices_of(scene, "Body", &pose).into_iter().zip(influences);
    let own = own.filter(|(_, row)| row.len() == 1 && scene.skins[0].joints[row[0].joint as usize] == bone);
    let bone_to_world = scene.node_to_world(&pose)[bone];
    // A rotation and a translation only, so that any size or shear in the bone would show in the vertices.
    let (_, rotation, origin) = bone_to_world.to_scale_rotation_translation();
    own.map(|(vertex, _)| rotation.inverse() * (vertex - origin)).collect()
}

#[test]
fn a_scaled_bone_leaves_its_children_their_size_and_shape() {
    let (plain, shaped) = (with_thick_arm(0.0), with_thick_arm(1.0));
    let scaled: Vec<_> =
        rigid_vertices(&plain, "upperarm_l").iter().map(|vertex| vertex * DVec3::new(1.2, 2.0, 1.5)).collect();
    assert!(largest_gap(&rigid_vertices(&shaped, "upperarm_l"), &scaled) < 1e-5);
    for bone in ["lowerarm_l", "index_03_l", "upperarm_r", "head"] {
        assert!(largest_gap(&rigid_vertices(&shaped, bone), &rigid_vertices(&plain, bone)) < 1e-5, "{bone}");
    }
    let [before, after] = [&plain, &shaped].map(|scene| {
        let pose = scene.pose_at(&scene.clips[0], 0.4);
        position_of(scene, "upperarm_l", &pose).distance(position_of(scene, "lowerarm_l", &pose))
    });
    assert!((after / before - 1.2).abs() < 1e-4, "the elbow moves out with the bone");
}

#[test]
fn a_baked_target_keeps_its_slot_if_carried_data_refers_to_it() {
    let (before, after) = (avatar(), baked(avatar(), &with_value("stout", 1.0)));
    assert_eq!(after.meshes[0].morphs, before.meshes[0].morphs);
    let slot = before.meshes[0].morphs.iter().position(|morph| morph.name == "stout").unwrap();
    let mut stout = before.rest_pose();
    stout.morph_weights[before.node_named("Body").unwrap()][slot] = 1.0;
    // The shape is in the vertices, and the emptied target adds nothing to it.
    for pose in [&after.rest_pose(), &stout] {
        assert!(largest_gap(&vertices_of(&after, "Body", pose), &vertices_of(&before, "Body", &stout)) < 1e-6);
    }
}

#[test]
fn a_slider_does_not_drive_targets_that_have_no_name() {
    let scene = with_swell(pillar(), "", 0.02, MorphClass::Slider);
    assert_eq!(Sliders::new(&scene, &with_value("_", 1.0)).unwrap_err().diagnostic().code, "unknown-slider");
}
