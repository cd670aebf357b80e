use std::ffi::c_void;

use sinew_formats::retarget::{BoneMap, SharedSkeleton, TranslationMode, Workspace};
use sinew_formats::rig::RigId;

use crate::boundary::{self, item, makes, non_null, succeeds};
use crate::pose::SinewPose;
use crate::rig::SinewRig;

/// Converts the poses of one rig to another. It serves any number of characters, on one thread at a time.
pub struct SinewRetargeter {
    /// The source's, then the target's.
    rigs: [RigId; 2],
    target_joints: usize,
    method: Method,
}

enum Method {
    Map(BoneMap, Workspace),
    Shared(SharedSkeleton),
}

/// Where a joint's translation comes from on a shared skeleton. formats/bonemap.md gives the arithmetic.
#[repr(C)]
pub enum SinewTranslationMode {
    Animation,
    Skeleton,
    AnimationScaled,
    AnimationRelative,
    OrientAndScale,
}

fn between(source: &SinewRig, target: &SinewRig, method: Method) -> SinewRetargeter {
    SinewRetargeter { rigs: [source.0.id(), target.0.id()], target_joints: target.0.joints().len(), method }
}

/// Loads a .bonemap file, for rigs with different hierarchies. The bytes are not needed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_retargeter_load(
    bytes: *const c_void,
    length: usize,
    source: Option<&SinewRig>,
    target: Option<&SinewRig>,
) -> Option<Box<SinewRetargeter>> {
    makes(|| {
        let (source, target) = (non_null(source)?, non_null(target)?);
        // SAFETY: the caller passes that many bytes.
        let map = BoneMap::parse(unsafe { boundary::slice(bytes.cast(), length) }?, &source.0, &target.0)?;
        let workspace = Workspace::new(&map);
        Ok(between(source, target, Method::Map(map, workspace)))
    })
}

/// For rigs that share their joints' names and parents, but not their proportions.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_retargeter_new(
    source: Option<&SinewRig>,
    target: Option<&SinewRig>,
) -> Option<Box<SinewRetargeter>> {
    makes(|| {
        let (source, target) = (non_null(source)?, non_null(target)?);
        Ok(between(source, target, Method::Shared(SharedSkeleton::new(&source.0, &target.0)?)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_retargeter_free(retargeter: Option<Box<SinewRetargeter>>) {
    drop(retargeter);
}

/// On a shared skeleton, sets the SinewTranslationMode of one of the target's joints, or of its whole branch.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_retargeter_set_mode(
    retargeter: Option<&mut SinewRetargeter>,
    joint: usize,
    mode: u32,
    whole_branch: bool,
) -> bool {
    const MODES: [(SinewTranslationMode, TranslationMode); 5] = [
        (SinewTranslationMode::Animation, TranslationMode::Animation),
        (SinewTranslationMode::Skeleton, TranslationMode::Skeleton),
        (SinewTranslationMode::AnimationScaled, TranslationMode::AnimationScaled),
        (SinewTranslationMode::AnimationRelative, TranslationMode::AnimationRelative),
        (SinewTranslationMode::OrientAndScale, TranslationMode::OrientAndScale),
    ];
    succeeds(|| {
        let (SinewRetargeter { target_joints, method, .. }, mode) =
            (non_null(retargeter)?, item(&MODES, mode as usize, "mode")?.1);
        match method {
            Method::Map(..) => return Err("a bone map has no translation modes".into()),
            _ if joint >= *target_joints => {
                return Err(format!("there is no joint {joint}: there are {target_joints}").into());
            }
            Method::Shared(shared) if whole_branch => shared.set_branch_mode(joint, mode),
            Method::Shared(shared) => shared.set_mode(joint, mode),
        }
        Ok(())
    })
}

/// Overwrites all of a pose of the target with the one that stands for a pose of the source.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_retargeter_apply(
    retargeter: Option<&mut SinewRetargeter>,
    source: Option<&SinewPose>,
    target: Option<&mut SinewPose>,
) -> bool {
    succeeds(|| {
        let SinewRetargeter { rigs, method, .. } = non_null(retargeter)?;
        let (source, target) = (non_null(source)?.on(rigs[0])?, non_null(target)?.on_mut(rigs[1])?);
        match method {
            Method::Map(map, workspace) => map.apply(source, target, workspace),
            Method::Shared(shared) => shared.apply(source, target),
        }
        Ok(())
    })
}
