//! The rest of a frame: blending, root motion and skinning.

use std::f32::consts::FRAC_PI_2;

use sinew_core::glam::{Affine3A, Quat, Vec3};
use sinew_core::model::Property;
use sinew_formats::skin::{Skinner, Skinning};
use sinew_formats::{Clip, Mask, Pose, Rig, RootMotion, Skin, Transform, Travel};
use support::packing::*;

fn posed(rig: &Rig, transform: Transform, morph: f32) -> Pose {
    let mut pose = Pose::new(rig);
    pose.joint_to_parent_mut().fill(transform);
    pose.morph_weights_mut().fill(morph);
    pose
}

#[track_caller]
fn assert_same(found: Transform, wanted: Transform) {
    assert!(found.to_affine().abs_diff_eq(wanted.to_affine(), 2e-3), "{found:?} and {wanted:?}");
}

#[test]
fn a_blend_takes_the_short_way_and_reaches_only_the_masked_branch() {
    let rig = rig_of(&pack(&character()));
    let rotated = |angle, x, size| Transform {
        rotation: Quat::from_rotation_z(angle),
        translation: Vec3::X * x,
        scale: Vec3::splat(size),
    };
    let mut mask = Mask::new(&rig, 0.0);
    mask.set_branch(&rig, 2, 1.0);
    mask.set_branch(&rig, 4, 0.0);
    mask.morph_slots_mut()[0] = 0.5;
    let mut pose = posed(&rig, rotated(3.0, 1.0, 1.0), 0.0);
    pose.blend(&posed(&rig, rotated(-3.0, 3.0, 2.0), 1.0), 0.5, Some(&mask));
    for (joint, &found) in pose.joint_to_parent().iter().enumerate() {
        assert_same(
            found,
            if [2, 3].contains(&joint) { rotated(2.0 * FRAC_PI_2, 2.0, 1.5) } else { rotated(3.0, 1.0, 1.0) },
        );
    }
    assert_eq!(pose.morph_weights(), [0.25]);
}

#[test]
fn an_additive_layer_adds_its_difference_from_the_reference() {
    let rig = rig_of(&pack(&character()));
    let (tilt, bent) = (Quat::from_rotation_x(0.7), Quat::from_rotation_y(1.0));
    let reference = posed(&rig, Transform { rotation: tilt, translation: Vec3::X, scale: Vec3::splat(2.0) }, 0.25);
    let nod =
        Transform { rotation: tilt * Quat::from_rotation_z(0.6), translation: Vec3::ONE, scale: Vec3::splat(4.0) };
    let mut pose = posed(&rig, Transform { rotation: bent, translation: Vec3::ZERO, scale: Vec3::splat(3.0) }, 0.5);
    pose.add(&posed(&rig, nod, 0.75), &reference, 0.5, None);
    let wanted = Transform {
        rotation: bent * Quat::from_rotation_z(0.3),
        translation: Vec3::new(0.0, 0.5, 0.5),
        scale: Vec3::splat(4.5),
    };
    assert_same(pose.joint_to_parent()[3], wanted);
    assert_eq!(pose.morph_weights(), [0.75]);
}

#[test]
fn root_motion_carries_a_character_round_a_circle_lap_after_lap() {
    // Under a parent that is rotated and scaled, the joint walks a quarter of a circle round (2, 0, 0), and climbs.
    let (mut scene, tilt) = (chain(3), Quat::from_rotation_x(-FRAC_PI_2));
    scene.nodes[0].rest = Transform { rotation: tilt, translation: Vec3::ZERO, scale: Vec3::splat(2.0) };
    let heading = |t: f32| Quat::from_rotation_y(t * FRAC_PI_2);
    let position = |t: f32| Vec3::X * 2.0 + heading(t) * Vec3::NEG_X + Vec3::Y * t;
    let path = track(1, Property::Translation, &frames(31), |t| (tilt.inverse() * position(t) / 2.0).into());
    let rotation = track(1, Property::Rotation, &frames(31), |t| (tilt.inverse() * heading(t)).to_array());
    scene.clips.push(clip("Arc", vec![path, rotation]));
    let packed = pack_with(&scene, "loops = ['Arc']").unwrap().value;
    let rig = rig_of(&packed);
    let (clip, mut pose) = (Clip::parse(file(&packed, ".clip"), &rig).unwrap(), Pose::new(&rig));

    for (travel, climb) in [(Travel::GroundAndTurn, 0.0), (Travel::Whole, 1.0)] {
        let motion = RootMotion::new(&rig, &clip, 1, travel);
        let (mut model_to_world, mut joint_to_model, mut from) = (Affine3A::IDENTITY, [Affine3A::IDENTITY; 3], 0.0);
        for to in [0.3, 0.9, 1.2, 6.5, 2.1, -0.4] {
            model_to_world *= motion.advance(&clip, from, to, &mut pose).to_affine();
            rig.local_to_model(&pose, &mut joint_to_model);
            let bob = Vec3::Y * (1.0 - climb) * (to as f32).rem_euclid(1.0);
            assert!(joint_to_model[1].abs_diff_eq(
                Affine3A::from_translation(position(0.0) + bob) * Affine3A::from_scale(Vec3::splat(2.0)),
                0.01
            ));
            let wanted = position(to as f32).with_y(climb * to as f32) + bob;
            assert!(
                Vec3::from((model_to_world * joint_to_model[1]).translation).distance(wanted) < 0.02,
                "{travel:?} at {to}"
            );
            from = to;
        }
    }
    let slide = RootMotion::new(&rig, &clip, 1, Travel::Ground).advance(&clip, 0.0, 2.0, &mut pose);
    assert_same(slide, at(Vec3::new(2.0, 0.0, 2.0)));
}

#[test]
fn the_skinner_agrees_with_the_source() {
    let scene = character();
    let packed = pack(&scene);
    let wanted = scene.pose_at(&scene.clips[0], 0.7);
    let node_to_world = scene.node_to_world(&wanted);
    let exact = scene.skins[0].skinning_matrices(&node_to_world);
    let mesh_to_model: Vec<_> = exact.iter().map(|matrix| matrix.as_affine3a()).collect();
    let mut skinner = Skinner::new(&Skin::parse(file(&packed, "Body.skin"), &rig_of(&packed)).unwrap());
    skinner.pose(Skinning::DualQuaternion, &mesh_to_model, [9.0]);
    let found = &skinner.pose(Skinning::Linear, &mesh_to_model, wanted.morph_weights[5].clone())[0];

    let source = &scene.meshes[0].primitives[0];
    for (vertex, position) in scene.posed_vertices(5, &wanted, &node_to_world).into_iter().enumerate() {
        let linear = source.influences.blend(vertex, &exact).matrix3.as_mat3();
        assert!(position.distance(found.positions[vertex].into()) < 2.0 * BOUND);
        assert!(
            found.normals[vertex]
                .abs_diff_eq((linear.inverse().transpose() * source.normals[vertex]).normalize(), 1e-3)
        );
        assert!(found.tangents[vertex].abs_diff_eq(linear.x_axis.normalize().extend(-1.0), 1e-3));
    }
}

#[test]
fn dual_quaternions_keep_a_twisted_limb_round_at_any_scale_and_mirrored() {
    let mut scene = character();
    add_mesh(&mut scene, "Sheet", vec![sheet(2)]);
    let packed = pack(&scene);
    let mut skinner = Skinner::new(&Skin::parse(file(&packed, "Sheet.skin"), &rig_of(&packed)).unwrap());
    for size in [1.0, 0.01, -3.0] {
        let whole = Affine3A::from_scale_rotation_translation(Vec3::splat(size), Quat::from_rotation_z(1.0), Vec3::ONE);
        let mut mesh_to_model = [whole; 2];
        mesh_to_model[1] *= Affine3A::from_rotation_y(2.4);
        // This vertex is shared equally by the sheet's two joints.
        let (rest, halfway) = (sheet(2).positions[3], whole * Affine3A::from_rotation_y(1.2));
        let found = &skinner.pose(Skinning::DualQuaternion, &mesh_to_model, [])[0];
        assert!(found.positions[3].distance(halfway.transform_point3(rest)) < 1e-3 * size.abs());
        assert!(found.normals[3].abs_diff_eq(halfway.transform_vector3(Vec3::Z).normalize(), 1e-3));
        let pinched = skinner.pose(Skinning::Linear, &mesh_to_model, [])[0].positions[3];
        assert!(pinched.distance(halfway.transform_point3(rest)) > 0.3 * size.abs());
    }
}
