//! Packs what the retargeter does without IK into a `.bonemap` file, for a game to do at run time.
//!
//! The file is the retargeter's own plan, so it follows whatever map and options that was given.

use std::fmt;

use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Result, Warned, printable};
use sinew_core::model::{Clip, Scene};
use sinew_formats::retarget::{BoneMap, Workspace};
use sinew_formats::{Pose, Rig};

use crate::retarget::{RetargetOptions, Retargeter};

/// What went into a `.bonemap` file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BoneMapReport {
    /// How many joints the target has.
    pub joints: usize,
    /// How many of them the source moves.
    pub driven: usize,
    /// The file's size.
    pub bytes: usize,
    /// How the map plays each clip that was given.
    pub clips: Vec<Agreement>,
}

/// One clip played through a bone map, against the same clip retargeted without IK.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// The clip's name.
    pub name: String,
    /// The farthest apart that the two put a joint on any frame, in metres.
    pub largest_gap: f64,
}

impl fmt::Display for BoneMapReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "the map drives {} of {} joints, in {} bytes", self.driven, self.joints, self.bytes)?;
        self.clips.iter().try_for_each(|Agreement { name, largest_gap }| {
            writeln!(out, "clip `{}` plays within {:.2} mm of its baked form", printable(name), largest_gap * 1e3)
        })
    }
}

/// A rig, and the scene that was unpacked from it, whose first nodes are its joints.
#[doc(hidden)]
pub struct Unpacked {
    pub rig: Rig,
    pub scene: Scene,
}

/// The source's first clip, if it has any, shows where its floor is and how its feet lie.
#[doc(hidden)]
pub fn pack(
    source: &Unpacked,
    target: &Unpacked,
    options: &RetargetOptions,
) -> Result<Warned<(Vec<u8>, BoneMapReport)>> {
    let options = RetargetOptions { no_ik: true, ..options.clone() };
    let (scenes, counts) =
        ([&source.scene, &target.scene], [source, target].map(|unpacked| unpacked.rig.joints().len()));
    let retargeter = Retargeter::new(scenes[0], scenes[1], options.given_map()?, &options)?;
    let Warned { value: baked, mut warnings } = retargeter.run()?;
    if scenes[0].clips.is_empty() && scenes[0].skins.is_empty() {
        let message = "the source's floor is guessed from its rest pose, so the target may float or sink";
        warnings.push(
            Diagnostic::new("floor-guessed", message)
                .help("also name the source's `.skin`, or a `.clip` of it walking"),
        );
    }

    let file = retargeter.to_bone_map(counts)?;
    let bytes = file.to_bytes(&source.rig, &target.rig)?;
    let map = BoneMap::parse(&bytes, &source.rig, &target.rig)?;
    let clips = scenes[0].clips.iter().zip(&baked.clips).map(|(clip, baked)| Agreement {
        name: clip.name.clone(),
        largest_gap: largest_gap(&map, (source, clip), (target, baked)),
    });
    let driven = file.steps.iter().filter(|step| step.rotation.is_some() || step.position.is_some()).count();
    let report = BoneMapReport { joints: counts[1], driven, bytes: bytes.len(), clips: clips.collect() };
    Ok(Warned { value: (bytes, report), warnings })
}

fn largest_gap(map: &BoneMap, (source, clip): (&Unpacked, &Clip), (target, baked): (&Unpacked, &Clip)) -> f64 {
    let (mut from, mut to, mut workspace) = (Pose::new(&source.rig), Pose::new(&target.rig), Workspace::new(map));
    let gaps = clip.frame_times().into_iter().map(|seconds| {
        let sampled = source.scene.pose_at(clip, seconds).node_to_parent;
        from.joint_to_parent_mut().copy_from_slice(&sampled[..source.rig.joints().len()]);
        map.apply(&from, &mut to, &mut workspace);
        let mut pose = target.scene.pose_at(baked, seconds);
        let expected = target.scene.node_to_world(&pose);
        pose.node_to_parent[..target.rig.joints().len()].copy_from_slice(to.joint_to_parent());
        let played = target.scene.node_to_world(&pose).into_iter().take(target.rig.joints().len());
        played.zip(expected).map(|(a, b)| a.translation.distance(b.translation)).fold(0.0, f64::max)
    });
    gaps.fold(0.0, f64::max)
}
