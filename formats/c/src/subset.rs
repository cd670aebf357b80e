use sinew_formats::Subset;

use crate::boundary::{self, guarded, item, makes, non_null, succeeds};
use crate::clip::SinewClip;
use crate::matrices::SinewMatrices;
use crate::pose::{ForRig, SinewPose};
use crate::rig::SinewRig;
use crate::skin::SinewSkin;

/// Some of a rig's joints, with all their ancestors.
pub struct SinewSubset(ForRig<Subset>);

/// These joints and their ancestors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_subset_new(
    rig: Option<&SinewRig>,
    joints: *const usize,
    count: usize,
) -> Option<Box<SinewSubset>> {
    makes(|| {
        // SAFETY: the caller passes that many joints.
        let (joints, rig) = (unsafe { boundary::slice(joints, count) }?, non_null(rig)?);
        joints.iter().try_for_each(|&joint| item(rig.0.joints(), joint, "joint").map(drop))?;
        Ok(SinewSubset(ForRig::new(rig, Subset::new(&rig.0, joints.iter().copied()))))
    })
}

/// A level of detail: the joints that move something of these skins which is at least `metres` away from them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sinew_subset_for_detail(
    rig: Option<&SinewRig>,
    skins: *const *const SinewSkin,
    count: usize,
    metres: f32,
) -> Option<Box<SinewSubset>> {
    makes(|| {
        // SAFETY: the caller passes that many skins.
        let (skins, rig) = (unsafe { boundary::handles(skins, count) }?, non_null(rig)?);
        skins.iter().try_for_each(|skin| ForRig::new(rig, ()).on(skin.0.rig()).map(drop))?;
        Ok(SinewSubset(ForRig::new(rig, Subset::for_detail(&rig.0, skins.iter().map(|skin| &skin.0), metres))))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sinew_subset_free(subset: Option<Box<SinewSubset>>) {
    drop(subset);
}

/// The number of its joints.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_subset_joint_count(subset: Option<&SinewSubset>) -> usize {
    guarded(|| Ok(non_null(subset)?.0.value.joints().len()))
}

/// Samples its joints, and puts the others at rest.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_subset_sample(
    subset: Option<&SinewSubset>,
    clip: Option<&SinewClip>,
    seconds: f64,
    pose: Option<&mut SinewPose>,
) -> bool {
    succeeds(|| {
        let ForRig { rig, value: subset } = &non_null(subset)?.0;
        non_null(clip)?.0.on(*rig)?.sample_subset(seconds, subset, non_null(pose)?.on_mut(*rig)?);
        Ok(())
    })
}

/// Composes its joints. The matrices of the others stay as they were.
#[unsafe(no_mangle)]
pub extern "C" fn sinew_subset_compose(
    subset: Option<&SinewSubset>,
    pose: Option<&SinewPose>,
    matrices: Option<&mut SinewMatrices>,
) -> bool {
    succeeds(|| {
        let (rig, joint_to_model) = &mut non_null(matrices)?.0.value;
        non_null(subset)?.0.on(rig.id())?.local_to_model(non_null(pose)?.on(rig.id())?, joint_to_model);
        Ok(())
    })
}
