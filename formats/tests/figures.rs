//! Rigs and poses for the property tests.

use proptest::prelude::*;
use sinew_formats::glam::{Affine3A, Quat, Vec3};
use sinew_formats::rig::Joint;
use sinew_formats::{Pose, Rig, Transform};

pub fn vector(size: f32) -> impl Strategy<Value = Vec3> {
    prop::array::uniform3(-size..size).prop_map(Vec3::from)
}

pub fn rotation() -> impl Strategy<Value = Quat> {
    vector(3.0).prop_map(Quat::from_scaled_axis)
}

/// With a scale of one size, which may mirror any axes.
pub fn similarity() -> impl Strategy<Value = Transform> {
    (vector(0.5), rotation(), 0.8..1.25_f32, vector(1.0)).prop_map(|(translation, rotation, size, signs)| Transform {
        translation,
        rotation,
        scale: signs.signum() * size,
    })
}

pub fn rig_of(joints: impl IntoIterator<Item = (Option<usize>, Transform)>) -> Rig {
    let joint = |(parent, rest)| {
        let mut joint = Joint::default();
        (joint.parent, joint.rest) = (parent, rest);
        joint
    };
    Rig::new(joints.into_iter().map(joint).collect(), Vec::new(), String::new()).unwrap()
}

pub fn chain(transforms: &[Transform]) -> Rig {
    rig_of(transforms.iter().enumerate().map(|(joint, &rest)| (joint.checked_sub(1), rest)))
}

/// Any forest of up to 30 joints, in an order that is not depth first, with two poses.
pub fn posed_tree() -> impl Strategy<Value = (Rig, [Pose; 2])> {
    prop::collection::vec((0..100_usize, similarity(), similarity()), 1..30).prop_map(|joints| {
        let rig = rig_of(joints.iter().enumerate().map(|(joint, it)| ((it.0 % (joint + 1)).checked_sub(1), it.1)));
        let mut other = Pose::new(&rig);
        // A blend between a mirrored joint and one that is not has no meaning.
        for (own, (_, first, second)) in other.joint_to_parent_mut().iter_mut().zip(joints) {
            *own = Transform { scale: second.scale.copysign(first.scale), ..second };
        }
        let poses = [Pose::new(&rig), other];
        (rig, poses)
    })
}

/// By plain products, one joint at a time.
pub fn composed(rig: &Rig, pose: &Pose) -> Vec<Affine3A> {
    let mut joint_to_model = Vec::<Affine3A>::new();
    for (joint, local) in rig.joints().iter().zip(pose.joint_to_parent()) {
        joint_to_model
            .push(joint.parent.map_or(Affine3A::IDENTITY, |parent| joint_to_model[parent]) * local.to_affine());
    }
    joint_to_model
}

#[track_caller]
pub fn assert_same(found: &[Affine3A], wanted: &[Affine3A]) {
    assert!(
        found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| a.abs_diff_eq(*b, 5e-4)),
        "{found:?} {wanted:?}"
    );
}
