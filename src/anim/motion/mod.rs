//! What can be done to clips besides matching one rig to another: translation modes on a shared
//! hierarchy, denoising, loops, mirroring, root motion and virtual bones.

#[doc(hidden)]
pub mod bone_map;
pub(crate) mod bones;
mod cycle;
mod cycle_search;
mod denoise;
mod mirror;
mod modes;
mod options;
mod path;
mod root;
mod sides;

mod virtual_bones;

use std::ops::Range;

pub use bone_map::{Agreement, BoneMapReport};
pub use modes::{BoneMode, SharedClips, share_clips};
pub use options::{ModeRule, MotionOptions, RootMotion, VirtualBone};
use root::RootRig;
pub use root::Travel;
pub(crate) use root::root_to_world;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::Scene;
use sinew_core::parallel::Parallel;

/// Denoises a scene's clips, makes them loop, mirrors them, moves their root motion and bakes virtual bones into them, in that order.
///
/// Extracting root motion adds a root bone if there is none, which renumbers the nodes. Translation modes need
/// two rigs, so they are left to [`share_clips`]. Returns each clip's travel, unless its root motion is kept.
pub fn apply(scene: &mut Scene, options: &MotionOptions) -> Result<Warned<Vec<Travel>>> {
    let all = 0..scene.clips.len();
    Ok(apply_to_groups(scene, &[(all, options)])?.map(|travels| travels.concat()))
}

/// [`apply`], with other options for each range of clips. Every virtual bone goes into every clip of the scene.
#[doc(hidden)]
pub fn apply_to_groups(
    scene: &mut Scene,
    groups: &[(Range<usize>, &MotionOptions)],
) -> Result<Warned<Vec<Vec<Travel>>>> {
    let mut warnings = Vec::new();
    for (clips, _) in groups.iter().filter(|(_, options)| options.denoise) {
        warnings.extend(scene.clips[clips.clone()].iter_mut().filter_map(denoise::apply));
    }
    for (clips, _) in groups.iter().filter(|(_, options)| options.make_loop) {
        let loop_maker = cycle::LoopMaker::of(scene)?;
        let looped = Warned::gather(scene.clips[clips.clone()].iter().par_map(|clip| loop_maker.apply(clip)))?;
        scene.clips.splice(clips.clone(), looped.drain_into(&mut warnings));
    }
    for (clips, _) in groups.iter().filter(|(_, options)| options.mirror) {
        let mirrored = mirror::mirror(scene, &scene.clips[clips.clone()])?.drain_into(&mut warnings);
        scene.clips.splice(clips.clone(), mirrored);
    }
    if groups.iter().any(|(_, options)| options.root_motion == RootMotion::Extract) {
        warnings.extend(root::ensure_root(scene)?);
    }
    let mut travels = vec![Vec::new(); groups.len()];
    for ((clips, options), travels) in groups.iter().zip(&mut travels) {
        if options.root_motion != RootMotion::Keep {
            let root_rig = RootRig::of(scene)?;
            let moved =
                scene.clips[clips.clone()].iter().par_map(|clip| root_rig.apply(scene, clip, options.root_motion));
            for (clip, moved) in clips.clone().zip(moved) {
                let (moved, travel) = moved?;
                scene.clips[clip] = moved;
                travels.push(travel);
            }
        }
    }
    virtual_bones::add(scene, groups.iter().flat_map(|(_, options)| &options.virtual_bones))?;
    Ok(Warned { value: travels, warnings })
}
