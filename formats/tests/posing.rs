//! IK and aiming, against geometry.

use proptest::prelude::*;
use sinew_formats::glam::{Affine3A, Quat, Vec3};
use sinew_formats::posing::{Aim, Limb, Poser, Reach};
use sinew_formats::{Pose, Rig, Transform};

use crate::figures::*;

/// Joint 0 carries the limb, and joint 2 is a twist bone in it.
const JOINTS: [usize; 3] = [1, 3, 4];

/// The matrices after a change to the rest pose, which have to be what the changed pose composes to.
fn posed(rig: &Rig, change: impl FnOnce(&mut Poser)) -> Vec<Affine3A> {
    let mut pose = Pose::new(rig);
    let mut joint_to_model = composed(rig, &pose);
    change(&mut Poser::new(rig, &mut pose, &mut joint_to_model));
    assert_same(&joint_to_model, &composed(rig, &pose));
    joint_to_model
}

fn reached(rig: &Rig, reach: &Reach) -> [Vec3; 3] {
    let joint_to_model = posed(rig, |poser| _ = Limb::new(rig, JOINTS, Vec3::Z).unwrap().reach(poser, reach));
    JOINTS.map(|joint| joint_to_model[joint].translation.into())
}

fn hanging(lengths: [f32; 2]) -> Rig {
    let down = |length: f32| Transform { translation: Vec3::NEG_Y * length, ..Transform::IDENTITY };
    chain(&[0.0, 0.0, lengths[0] / 2.0, lengths[0] / 2.0, lengths[1]].map(down))
}

proptest! {
    #![proptest_config(support::seeded(256))]

    #[test]
    fn a_limb_ends_as_near_its_target_as_it_can(transforms in prop::array::uniform6(similarity()), offset in vector(0.7), pole in prop::option::of(vector(1.0))) {
        let rig = chain(&transforms);
        let [root, middle, end] = reached(&rig, &Reach::to(Vec3::NAN));
        let (lengths, mut reach) = ([root.distance(middle), middle.distance(end)], Reach::to(root + offset));
        reach.pole = pole;
        let [new_root, new_middle, new_end] = reached(&rig, &reach);
        let nearest = root + offset.clamp_length((lengths[0] - lengths[1]).abs(), lengths[0] + lengths[1]);
        assert!(new_root == root && new_end.distance(nearest) < 2e-4, "{new_end} {nearest}");
        assert!((new_root.distance(new_middle) - lengths[0]).abs() < 1e-5 && (new_middle.distance(new_end) - lengths[1]).abs() < 1e-5);

        // With no pole, the knee goes round with the shortest swing.
        let swung = Quat::from_rotation_arc((end - root).normalize(), offset.normalize()) * (middle - root);
        let [knee, wanted] = [new_middle - root, pole.unwrap_or(swung)].map(|it| it.reject_from(offset));
        if knee.length().min(wanted.length()) > 0.05 {
            assert!(knee.normalize().distance(wanted.normalize()) < 2e-3);
        }
        let [before, after] = [Reach::to(Vec3::NAN), reach].map(|reach| posed(&rig, |poser| _ = Limb::new(&rig, JOINTS, Vec3::Z).unwrap().reach(poser, &reach))[5].matrix3);
        assert!(before.abs_diff_eq(after, 1e-4));
    }

    #[test]
    fn a_limb_that_is_on_its_target_stays_and_a_weight_goes_part_of_the_way(transforms in prop::array::uniform6(similarity()), softening in 0.0..0.5_f32) {
        let rig = chain(&transforms);
        let before @ [root, _, end] = reached(&rig, &Reach::to(Vec3::NAN));
        let mut reach = Reach::to(end);
        reach.softening = softening;
        assert!(reached(&rig, &reach).iter().zip(before).all(|(a, b)| a.distance(b) < 1e-3));
        (reach.target, reach.softening, reach.weight) = (root + (end - root).any_orthonormal_vector() * end.distance(root), 0.0, 0.01);
        assert!(reached(&rig, &reach)[2].distance(end.lerp(reach.target, 0.01)) < 0.011 * end.distance(root));
    }

    #[test]
    fn a_chain_aims_its_last_joint(transforms in prop::array::uniform4(similarity()), forward in vector(1.0), direction in vector(1.0)) {
        let (rig, target) = (chain(&transforms), direction.normalize() * 6.0);
        let aim = Aim::new(&rig, &[(0, 1.0), (2, 3.0), (3, 2.0)], forward).unwrap();
        let [before, after] = [0.0, 1.0].map(|weight| posed(&rig, |poser| aim.at(poser, target, weight))[3]);
        let pointing = (after * before.inverse()).transform_vector3(forward).normalize();
        assert!(pointing.distance((target - Vec3::from(after.translation)).normalize()) < 1e-3);
    }

    #[test]
    fn nothing_that_is_asked_gives_a_pose_that_is_not_finite(numbers in prop::array::uniform8(prop::sample::select(vec![0.0, 1.0, -0.5, 1e-30, 1e30, f32::MAX, f32::INFINITY, f32::NAN])), lengths in prop::array::uniform2(prop::sample::select(vec![0.0, 1e-25, 0.5]))) {
        let (rig, mut reach) = (hanging(lengths), Reach::to(Vec3::from_slice(&numbers)));
        (reach.pole, reach.softening, reach.weight) = (Some(Vec3::from_slice(&numbers[3..])), numbers[6], numbers[7]);
        assert!(reached(&rig, &reach).iter().all(|at| at.length() <= 1.001));
        let aim = Aim::new(&rig, &[(1, 1.0), (4, 1.0)], Vec3::Y).unwrap().with_limits(numbers[3], numbers[4]);
        assert!(posed(&rig, |poser| aim.at(poser, reach.target, numbers[7])).iter().all(Affine3A::is_finite));
    }
}

#[test]
fn a_straight_leg_bends_its_own_way_and_softening_keeps_its_knee_from_snapping() {
    let rig = hanging([0.5, 0.5]);
    assert!(reached(&rig, &Reach::to(Vec3::NEG_Y * 0.6))[1].distance(Vec3::new(0.0, -0.3, 0.4)) < 1e-5);
    assert!(Limb::new(&rig, [3, 1, 4], Vec3::Z).is_none() && Limb::new(&rig, [1, 3, 9], Vec3::Z).is_none());

    let mut transforms: Vec<_> = rig.joints().iter().map(|joint| joint.rest).collect();
    transforms[3].rotation = Quat::from_rotation_x(1.5);
    let fastest_knee = |softening: f32| {
        let knee = |step: u16| {
            let mut reach = Reach::to(Vec3::NEG_Y * (0.8 + f32::from(step) * 1e-3));
            reach.softening = softening;
            reached(&chain(&transforms), &reach)[1]
        };
        (0..400).map(|step| knee(step).distance(knee(step + 1))).fold(0.0, f32::max) / 1e-3
    };
    assert!(fastest_knee(0.0) > 15.0 && fastest_knee(0.05) < 2.0);
}

#[test]
fn a_head_stays_upright_and_within_its_limits_as_a_target_circles_it() {
    let rig = chain(&[Transform { translation: Vec3::Y * 0.3, ..Transform::IDENTITY }; 3]);
    let aim = Aim::new(&rig, &[(0, 1.0), (1, 1.0), (2, 1.0)], Vec3::Z).unwrap().with_limits(1.2, 0.5);
    let head = |degrees: u16| {
        let target = Quat::from_rotation_y(f32::from(degrees).to_radians()) * Vec3::new(0.0, 90.0, 90.0);
        posed(&rig, |poser| aim.at(poser, target, 1.0))[2].matrix3
    };
    for degrees in 0..360 {
        let (now, next) = (head(degrees), head(degrees + 1));
        assert!(
            now.z_axis.x.atan2(now.z_axis.z).abs() < 1.201 && now.z_axis.y.asin() < 0.501 && now.x_axis.y.abs() < 1e-4
        );
        assert!(now.z_axis.distance(next.z_axis) < 0.03);
    }
    assert!((head(30).z_axis.x.atan2(head(30).z_axis.z).to_degrees() - 30.0).abs() < 0.2);
}
