//! The rest of a frame: crowds against a few characters, and skinning against its plain reference.

use std::hint::black_box;

use glam::{Affine3A, Vec3};
use sinew_formats::skin::{Primitive, Skinner, Skinning};
use sinew_formats::{Clip, Outfit, Pose, Rig, Skin};

use super::{nanoseconds, random_times};
use crate::Result;

pub(super) fn run(rig: &Rig, clip: &Clip, skin: &Skin) -> Result<()> {
    let mut outfit = Outfit::new(rig);
    outfit.put_on(skin)?;
    let (times, mut joint_to_model) = (random_times(clip, 16_000), vec![Affine3A::IDENTITY; rig.joints().len()]);
    let mut among_few = None;
    for size in [10, 100, 1000] {
        let mut crowd = vec![(Pose::new(rig), outfit.clone()); size];
        let each = nanoseconds(&times, |index, seconds| {
            let (pose, outfit) = &mut crowd[index % size];
            clip.sample(seconds, pose);
            rig.local_to_model(pose, &mut joint_to_model);
            black_box(outfit).update(&joint_to_model);
        });
        let ratio = each / *among_few.get_or_insert(each);
        println!(
            "{size:5} characters of {} joints: {each:.0} ns each, {ratio:.2} times that of 10",
            rig.joints().len()
        );
    }
    outfit.update(&joint_to_model);
    skinning(skin, outfit.parts()[0].mesh_to_model());
    Ok(())
}

fn skinning(skin: &Skin, mesh_to_model: &[Affine3A]) {
    let vertices: usize = skin.primitives.iter().map(Primitive::vertex_count).sum();
    let (mut positions, mut skinner) = (vec![Vec3::ZERO; vertices], Skinner::new(skin));
    let plain = nanoseconds(&[0.0; 8], |_, _| {
        skin.primitives.iter().for_each(|it| it.pose_vertices([], mesh_to_model, black_box(&mut positions)));
    });
    for method in [Skinning::Linear, Skinning::DualQuaternion] {
        let time = nanoseconds(&[0.0; 8], |_, _| _ = black_box(skinner.pose(method, mesh_to_model, [])));
        let (each, ratio) = (time / vertices as f64, time / plain);
        println!("skinning, {method:?}: {each:.1} ns a vertex with its normal, {ratio:.2} times plain positions alone");
    }
}
