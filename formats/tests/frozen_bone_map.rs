//! A `.bonemap` of format version 1, from the sample walk's rig to the sample body's, must play the same for ever.

use sinew_formats::glam::Affine3A;
use sinew_formats::retarget::{BoneMap, Workspace};
use sinew_formats::{Clip, Pose, Rig};

macro_rules! frozen {
    ($name:literal) => {
        include_bytes!(concat!("../../tests/frozen/version-1/bonemap/", $name))
    };
}

#[test]
fn it_plays_the_walk_as_retargeting_without_ik_baked_it() {
    let (source, target) = (Rig::parse(frozen!("source.rig")).unwrap(), Rig::parse(frozen!("target.rig")).unwrap());
    let walk = Clip::parse(frozen!("source.clip"), &source).unwrap();
    let baked = Clip::parse(frozen!("baked.clip"), &target).unwrap();
    let map = BoneMap::parse(frozen!("walk.bonemap"), &source, &target).unwrap();
    let (mut from, mut played, mut expected) = (Pose::new(&source), Pose::new(&target), Pose::new(&target));
    for seconds in (0..=32).map(|frame| f64::from(frame) / 30.0) {
        walk.sample(seconds, &mut from);
        map.apply(&from, &mut played, &mut Workspace::new(&map));
        baked.sample(seconds, &mut expected);
        let [played, expected] = [&played, &expected].map(|pose| {
            let mut joint_to_model = vec![Affine3A::IDENTITY; target.joints().len()];
            target.local_to_model(pose, &mut joint_to_model);
            joint_to_model
        });
        for (played, expected) in played.iter().zip(expected) {
            let is_near = played.translation.distance(expected.translation) < 5e-4;
            assert!(is_near && played.matrix3.abs_diff_eq(expected.matrix3, 1e-2), "at {seconds} s");
        }
    }
}
