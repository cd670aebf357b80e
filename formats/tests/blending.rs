//! Transforms, matrices, blends and transitions, against plain arithmetic.

use proptest::prelude::*;
use sinew_formats::glam::{Affine3A, Quat, Vec3};
use sinew_formats::locomotion::{Crossfade, Inertializer};
use sinew_formats::{Axes, Mask, Pose, Transform};

use crate::figures::*;

fn matrices(pose: &Pose) -> Vec<Affine3A> {
    pose.joint_to_parent().iter().map(|it| it.to_affine()).collect()
}

proptest! {
    #![proptest_config(support::seeded(64))]

    #[test]
    fn transforms_multiply_and_invert_as_their_matrices_do(a in similarity(), b in similarity(), stretch in vector(2.0)) {
        let b = Transform { scale: stretch, ..b };
        assert_same(&[(a * b).to_affine(), a.inverse().to_affine()], &[a.to_affine() * b.to_affine(), a.to_affine().inverse()]);
    }

    #[test]
    fn other_axes_move_their_points_alike(transform in similarity(), stretch in vector(2.0), point in vector(1.0)) {
        let transform = Transform { scale: stretch, ..transform };
        for (axes, up, handedness) in [
            (Axes::YUpRightHanded, Vec3::Y, 1.0),
            (Axes::YUpLeftHanded, Vec3::Y, -1.0),
            (Axes::ZUpRightHanded, Vec3::Z, 1.0),
            (Axes::ZUpLeftHanded, Vec3::Z, -1.0),
        ] {
            assert_eq!((axes.point(Vec3::Y), axes.from_native().matrix3.determinant()), (up, handedness));
            let (wanted, point) = (axes.point(transform.transform_point(point)), axes.point(point));
            let by_rows = axes.rows(transform.to_affine()).map(|row| point.extend(1.0).dot(row.into()));
            assert!(axes.transform(transform).transform_point(point).distance(wanted) < 1e-5 && wanted.distance(by_rows.into()) < 1e-5);
        }
    }

    #[test]
    fn any_hierarchy_composes_whole_or_by_branch((rig, [mut pose, other]) in posed_tree(), top in 0..30_usize) {
        let (mut joint_to_model, top) = (vec![Affine3A::ZERO; rig.joints().len()], top % rig.joints().len());
        rig.local_to_model(&pose, &mut joint_to_model);
        assert_same(&joint_to_model, &composed(&rig, &pose));
        pose.joint_to_parent_mut()[top] = other.joint_to_parent()[top];
        rig.branch_to_model(top, &pose, &mut joint_to_model);
        assert_same(&joint_to_model, &composed(&rig, &pose));
    }

    #[test]
    fn a_blend_of_any_length_is_a_lerp_of_each_joint((rig, [from, to]) in posed_tree(), weight in 0.0..1.0_f32, is_masked: bool) {
        let (mut mask, mut pose, mut mean) = (Mask::new(&rig, 1.0), from.clone(), to.clone());
        let share = |joint: usize| if is_masked { [0.0, 0.5, 1.0, f32::NAN][joint % 4] } else { 1.0 };
        mask.joints_mut().iter_mut().enumerate().for_each(|(joint, own)| *own = share(joint));
        pose.blend(&to, weight, is_masked.then_some(&mask));
        for (joint, (a, b)) in from.joint_to_parent().iter().zip(to.joint_to_parent()).enumerate() {
            let (found, weight) = (pose.joint_to_parent()[joint], weight * share(joint));
            if weight > 0.0 {
                let wanted = Affine3A::from_scale_rotation_translation(a.scale.lerp(b.scale, weight), a.rotation.lerp(b.rotation, weight), a.translation.lerp(b.translation, weight));
                assert_same(&[found.to_affine()], &[wanted]);
            } else {
                assert_eq!(found, *a);
            }
        }
        mean.blend_all([(&to, weight), (&from, 3.0 * (1.0 - weight)), (&to, 2.0 * weight), (&to, f32::NAN)]);
        pose.copy_from(&from);
        pose.blend(&to, weight, None);
        assert_same(&matrices(&mean), &matrices(&pose));
    }

    #[test]
    fn a_layer_in_model_space_points_as_it_does_alone((rig, [mut pose, layer]) in posed_tree(), top in 0..30_usize) {
        let (mut mask, before) = (Mask::new(&rig, 0.0), composed(&rig, &pose));
        mask.set_branch(&rig, top % rig.joints().len(), 1.0);
        pose.blend_in_model_space(&rig, &layer, 1.0, Some(&mask));
        for (joint, (found, alone)) in composed(&rig, &pose).into_iter().zip(composed(&rig, &layer)).enumerate() {
            let wanted = if mask.joints_mut()[joint] > 0.0 { alone } else { before[joint] };
            assert!((0..3).all(|axis| found.matrix3.col(axis).normalize().distance(wanted.matrix3.col(axis).normalize()) < 1e-4));
        }
    }
}

#[test]
fn a_crossfade_eases_and_ends() {
    let mut fade = Crossfade::new(2.0);
    assert_eq!([0.0, 0.5, 0.5, f32::NAN, 9.0].map(|seconds| fade.advance(seconds)), [0.0, 0.15625, 0.5, 0.5, 1.0]);
    assert!(fade.has_ended() && Crossfade::new(0.0).advance(0.0) == 1.0);
}

#[test]
fn inertialisation_hides_cuts_in_position_and_velocity_even_during_another() {
    const FRAME: f32 = 1.0 / 240.0;
    let rig = chain(&[Transform::IDENTITY]);
    let (mut inertializer, mut pose, mut path) = (Inertializer::new(&rig), Pose::new(&rig), Vec::new());
    for frame in 0..400_u16 {
        if [100, 130].contains(&frame) {
            inertializer.start(0.5);
        }
        let value = match frame {
            ..100 => 2.0 * f32::from(frame) * FRAME,
            100..130 => 0.2,
            _ => 1.0,
        };
        pose.joint_to_parent_mut()[0] =
            Transform { translation: Vec3::X * value, rotation: Quat::from_rotation_z(value), scale: Vec3::ONE };
        inertializer.apply(&mut pose, FRAME);
        let shown = pose.joint_to_parent()[0];
        path.push([shown.translation.x, shown.rotation.to_scaled_axis().z]);
    }
    // The cuts alone would change the velocity by 150 a second, and a fade from a frozen pose by 2.
    let velocity_jump =
        |three: &[[f32; 2]], own: usize| (three[0][own] - 2.0 * three[1][own] + three[2][own]).abs() / FRAME;
    assert!(path.windows(3).all(|three| velocity_jump(three, 0).max(velocity_jump(three, 1)) < 0.25));
    assert!(path[251..].iter().flatten().all(|value| (value - 1.0).abs() < 1e-5));
}
