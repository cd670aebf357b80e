//! Clips and checks for the passes over motion.

use std::f64::consts::TAU;

use sinew_anim::motion::{self, MotionOptions, Travel};
use sinew_core::Scene;
use sinew_core::glam::{DQuat, DVec3, dvec3};

use crate::rigs::{self, Rig};

/// Options as a manifest has them.
pub fn options(text: &str) -> MotionOptions {
    toml::from_str(text).unwrap()
}

pub fn changed(scene: &Scene, text: &str) -> (Scene, Vec<Travel>) {
    let mut scene = scene.clone();
    let travel = motion::apply(&mut scene, &options(text)).unwrap().value;
    scene.validate().unwrap();
    (scene, travel)
}

/// With the joint's children on its parent.
pub fn without(mut rig: Rig, name: &str) -> Rig {
    let parent = rig.joints.remove(rig.index(name)).parent;
    rig.joints.iter_mut().filter(|it| it.parent.as_deref() == Some(name)).for_each(|it| it.parent = parent.clone());
    rig
}

/// With all but the root rotated about the vertical, and then shifted.
pub fn carried(mut rig: Rig, yaw: f64, by: DVec3) -> Rig {
    for joint in rig.joints.iter_mut().filter(|joint| joint.name != "root") {
        let rotation = DQuat::from_rotation_y(yaw);
        (joint.at, joint.axes) = (rotation * joint.at + by, rotation * joint.axes);
    }
    rig
}

/// One second in which every joint below the root rotates differently, while the body travels.
pub fn flailing(rig: &Rig, seed: u64) -> Scene {
    let pose = |frame: usize| {
        let time = frame as f64 / rigs::RATE;
        let bent = rig.joints.iter().filter(|joint| joint.name != "root").fold(rig.clone(), |pose, joint| {
            let swing = |axis| 0.25 * (5.0 * time + (rigs::noise(seed + axis, &joint.name) % 628) as f64 / 100.0).sin();
            pose.bent(&joint.name, DQuat::from_scaled_axis(dvec3(swing(0), swing(1), swing(2))))
        });
        carried(bent, time, dvec3(time * time, 0.1 * time, 2.0 * time))
    };
    rig.playing(&(0..=30).map(pose).collect::<Vec<_>>())
}

/// The most that the world matrices of the named nodes differ on any frame of the first clips.
pub fn world_gap<'a>(a: &Scene, b: &Scene, names: impl IntoIterator<Item = &'a str>) -> f64 {
    let mut gap = 0.0_f64;
    for name in names {
        for frame in 0..a.clips[0].frame_times().len() {
            let [a, b] = [a, b].map(|scene| rigs::world(scene, frame, name).to_cols_array());
            gap = a.iter().zip(b).fold(gap, |gap, (a, b)| gap.max((a - b).abs()));
        }
    }
    gap
}

pub fn body_names(rig: &Rig) -> impl Iterator<Item = &str> {
    rig.joints.iter().map(|joint| joint.name.as_str()).filter(|&name| name != "root")
}

pub fn playing(rig: &Rig, pose: impl Fn(f64) -> Rig) -> Scene {
    rig.playing(&(0..=30).map(|frame| pose(f64::from(frame) / 30.0)).collect::<Vec<_>>())
}

/// 1.5 m along +Z in a second, with hips that sway, bob and swing.
pub fn stroll(rig: &Rig) -> Scene {
    playing(rig, |time| {
        let sway = (TAU * time).sin();
        carried(rig.clone(), 0.2 * sway, dvec3(0.04 * sway, 0.02 * sway, 1.5 * time))
    })
}
